//! Any text as a tool's arguments.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use serde_json::{Value, json};
use tool_runtime::{ErrorKind, Reading, Schema};
use tool_runtime_fuzz::{REGISTRY, assert_json_line, block_on, is_json, mutate_json};

static ANYTHING: LazyLock<Schema> = LazyLock::new(|| Schema::new(&json!(true)).unwrap());

fuzz_target!(|text: &str| {
    parses_as_serde_json_does(text);
    match block_on(REGISTRY.call("order", text)) {
        Ok(output) => {
            let clean = output.json();
            assert_json_line(&clean);
            let again = block_on(REGISTRY.call("order", &*clean)).unwrap();
            assert_eq!(again.json(), clean);
        }
        Err(error) => {
            let refusals = [ErrorKind::InvalidArguments, ErrorKind::LimitExceeded];
            assert!(refusals.contains(&error.kind()), "{error}");
            assert!(error.issues().len() <= REGISTRY.limits().issues);
        }
    }
});

fn parses_as_serde_json_does(text: &str) {
    let theirs = serde_json::from_str::<Value>(text).ok();
    match ANYTHING.check(text, Reading::Exact) {
        Ok(ours) => {
            assert!(is_json(text));
            assert_eq!(serde_json::from_str(&ours).ok(), theirs);
        }
        Err(error) => assert!(
            theirs.is_none()
                || error.kind() == ErrorKind::LimitExceeded
                || error.to_string().contains("given twice"),
            "{error}"
        ),
    }
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_json(data, size, max_size, seed)
});
