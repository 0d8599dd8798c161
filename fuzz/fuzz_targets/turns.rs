//! Any text as a provider's response, in every dialect.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use serde_json::json;
use tool_runtime::ErrorKind;
use tool_runtime::providers::{Dialect, Toolbox, Turn};
use tool_runtime_fuzz::{REGISTRY, assert_json_line, block_on, is_json, mutate_json};

fuzz_target!(|response: &str| {
    for &dialect in Dialect::ALL {
        let plain = Toolbox::new(&REGISTRY, dialect);
        let searching = plain.clone().with_search(&[]);
        if let Ok(turn) = block_on(plain.run(response)) {
            assert!(is_json(response));
            check(&turn);
        }
        if let Ok(parsed) = response.parse()
            && let Ok(turn) = block_on(searching.run_parsed(&parsed))
        {
            check(&turn);
            assert_json_line(&searching.request(&json!({}), &turn.messages()).unwrap());
        }
    }
});

fn check(turn: &Turn) {
    assert_eq!(turn.results().is_empty(), turn.calls().is_empty());
    for message in turn.messages() {
        assert_json_line(&message.to_string());
    }
    for error in turn.calls().iter().filter_map(|call| call.result().err()) {
        assert_ne!(error.kind(), ErrorKind::Panicked);
    }
    let has_run = turn.calls().iter().any(|call| call.result().is_ok());
    assert!(!(has_run && turn.is_final()));
    assert!(!(has_run && turn.is_cut_off()), "a cut-off call ran");
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_json(data, size, max_size, seed)
});
