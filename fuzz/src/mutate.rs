//! Mutations that keep JSON well formed, since changing bytes seldom gets past the parser.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use serde_json::Value;

const EDGE_VALUES: &[&str] = &[
    "null",
    "true",
    "false",
    "0",
    "-1",
    "0.5",
    "1e300",
    "18446744073709551615",
    "-9223372036854775808",
    "\"\"",
    "\"#\"",
    "[]",
    "{}",
];

/// Changes the input's tree if it is JSON, and otherwise (or one time in three) its bytes.
pub fn mutate_json(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    if rng.u8(..3) > 0
        && let Ok(mut root) = serde_json::from_slice::<Value>(&data[..size])
    {
        let donor = pick(&mut root, &mut rng).clone();
        graft(pick(&mut root, &mut rng), donor, &mut rng);
        let text = root.to_string();
        if text.len() <= max_size {
            data[..text.len()].copy_from_slice(text.as_bytes());
            return text.len();
        }
    }
    fuzzer_mutate(data, size, max_size)
}

fn pick<'a>(value: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let size = match &*value {
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    };
    if size == 0 || rng.u8(..5) == 0 {
        return value;
    }
    let index = rng.usize(..size);
    match value {
        Value::Object(members) => pick(members.values_mut().nth(index).unwrap(), rng),
        items => pick(&mut items[index], rng),
    }
}

fn graft(target: &mut Value, donor: Value, rng: &mut Rng) {
    match (rng.u8(..8), target, donor) {
        (0, target, _) => *target = target.to_string().into(),
        (1, target, _) => *target = rng.choice(EDGE_VALUES).unwrap().parse().unwrap(),
        (2, Value::Object(members), _) => members.retain(|_, _| rng.bool()),
        (3..=5, Value::Object(members), Value::Object(more)) => members.extend(rng.choice(more)),
        (3..=5, Value::Array(items), donor) => items.push(donor),
        (_, target, donor) => *target = donor,
    }
}
