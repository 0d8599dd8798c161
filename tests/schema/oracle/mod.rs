//! Seeded property tests that hold the checker to `jsonschema`, and JSON text to `serde_json`.

pub mod generate;

use fastrand::Rng;
use serde_json::{Value, json};
use tool_runtime::json::write_string;
use tool_runtime::{Reading, Schema};

use generate::{pick, text};

#[test]
fn the_checker_agrees_with_jsonschema() {
    let (mut accepted, mut refused, mut converted) = (0, 0, 0);
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let schema = generate::schema(rng);
        let ours = Schema::new(&schema).unwrap();
        let oracle = jsonschema::draft202012::new(&schema).unwrap();
        for _ in 0..20 {
            let value = json!({ "x": generate::value(rng, 3) });
            let text = value.to_string();
            let case = format!("seed {seed}: {text} against {schema}");
            let exact = ours.check(&text, Reading::Exact);
            let tolerant = ours.check(&text, Reading::Tolerant);
            assert_eq!(exact.is_ok(), oracle.is_valid(&value), "{case}");
            match (exact, tolerant) {
                (Ok(exact), tolerant) => {
                    assert_eq!(tolerant.ok(), Some(exact), "reinterpreted, {case}");
                    accepted += 1;
                }
                (Err(_), Ok(clean)) => {
                    let clean = serde_json::from_str(&clean).unwrap();
                    assert!(oracle.is_valid(&clean), "converted to {clean}, {case}");
                    converted += 1;
                }
                (Err(exact), Err(tolerant)) => {
                    assert!(
                        !exact.issues().is_empty() && !tolerant.issues().is_empty(),
                        "{case}"
                    );
                    refused += 1;
                }
            }
        }
    }
    assert!(
        accepted > 3000 && refused > 3000 && converted > 300,
        "{accepted} {refused} {converted}"
    );
}

/// Items and members take short cuts that depend on how near a value is to its bounds.
#[test]
fn the_checker_agrees_with_jsonschema_beside_bounds() {
    const BOUNDS: [&str; 4] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
    let mut accepted = 0;
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let centre = pick(rng, &[0, 0, 3, 1 << 40, 10_i64.pow(18), i64::MAX, i64::MIN]);
        let number = |rng: &mut Rng| match centre.saturating_add(rng.i64(-3..4)) {
            near if near.unsigned_abs() < 1 << 50 && rng.bool() => json!(near as f64 + 0.5),
            near => json!(near),
        };
        let mut rule = json!({
            "type": [pick(rng, &["integer", "number"]), pick(rng, &["string", "boolean"])],
            pick(rng, &BOUNDS): number(rng),
            pick(rng, &BOUNDS): number(rng),
            pick(rng, &["minLength", "maxLength"]): rng.u8(..5),
        });
        if centre.unsigned_abs() < 1 << 50 && rng.u8(..4) == 0 {
            rule["multipleOf"] = json!(pick(rng, &[1, 2]));
        }
        let schema = json!({ "properties": { "x": rule, "list": { "items": rule } } });
        let ours = Schema::new(&schema).unwrap();
        let oracle = jsonschema::draft202012::new(&schema).unwrap();
        for _ in 0..20 {
            let value = match rng.u8(..5) {
                0 => json!(true),
                1 | 2 => number(rng),
                _ => json!(text(rng, 6, &['a', 'é', '€', '😀', '😀'])),
            };
            for value in [json!({ "x": value }), json!({ "list": [value] })] {
                let is_valid = ours.check(value.to_string(), Reading::Exact).is_ok();
                assert_eq!(is_valid, oracle.is_valid(&value), "{value} against {rule}");
                accepted += usize::from(is_valid);
            }
        }
    }
    assert!((10_000..30_000).contains(&accepted), "{accepted}");
}

#[test]
fn strings_are_written_as_serde_json_writes_them() {
    const ESCAPED: [char; 9] = ['"', '\\', '\n', '\r', '\t', '\x08', '\x0c', '\0', '\x1f'];
    // The last two end in a quote's and a backslash's byte, but for the top bit.
    const PLAIN: [char; 8] = ['a', ' ', '\x7f', 'é', '€', '😀', '¢', '\u{71c}'];
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let alphabet = [PLAIN.repeat(rng.usize(..30)), ESCAPED.into()].concat();
        let (text, mut written) = (text(rng, 200, &alphabet), String::new());
        write_string(&text, |part| written.push_str(part));
        assert_eq!(written, json!(text).to_string());
    }
}

#[test]
fn the_parser_agrees_with_serde_json() {
    const NOISE: [&str; 18] = [
        "\"",
        "\\",
        "{",
        "]",
        ",",
        ":",
        "-",
        "0",
        ".",
        "e",
        " ",
        "\n",
        "\0",
        "é",
        "\\u00e9",
        "\\ud83d",
        "\\ud83d\\ude00",
        "null",
    ];
    let anything = Schema::new(&json!({})).unwrap();
    let mut valid = 0;
    for seed in 0..30_000 {
        let rng = &mut Rng::with_seed(seed);
        let mut text = generate::value(rng, 3).to_string();
        for _ in 0..rng.usize(..3) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.ceil_char_boundary(start + rng.usize(..2));
            text.replace_range(start..end, NOISE[rng.usize(..NOISE.len())]);
        }
        match (
            anything.check(&text, Reading::Exact),
            serde_json::from_str::<Value>(&text),
        ) {
            (Ok(ours), Ok(theirs)) => {
                assert_eq!(
                    serde_json::from_str::<Value>(&ours).unwrap(),
                    theirs,
                    "{text}"
                );
                valid += 1;
            }
            (Err(_), Err(_)) => {}
            // The two differences that are meant.
            (Err(ours), Ok(_)) => assert!(ours.to_string().contains("given twice"), "{text}"),
            (Ok(_), Err(theirs)) => assert!(theirs.to_string().contains("out of range"), "{text}"),
        }
    }
    assert!((10_000..25_000).contains(&valid), "{valid}");
}
