//! Seeded property tests that hold the checker to `jsonschema`, and the parser to `serde_json`.

pub mod generate;

use fastrand::Rng;
use serde_json::{Value, json};
use tool_runtime::{Reading, Schema};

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
