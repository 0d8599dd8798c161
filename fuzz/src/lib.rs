//! What the fuzz targets share.

mod mutate;
mod order;

use std::sync::LazyLock;

use serde::de::IgnoredAny;
use tokio::runtime::{Builder, Runtime};

pub use mutate::mutate_json;
pub use order::REGISTRY;

/// Runs a future to its end on this thread.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());
    RUNTIME.block_on(future)
}

/// Whether `text` follows JSON's grammar, whatever the size of its numbers.
pub fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Panics unless `text` is JSON that could stand on a line of its own.
#[track_caller]
pub fn assert_json_line(text: &str) {
    assert!(is_json(text), "not JSON: {text}");
    assert!(!text.contains(['\n', '\r']), "not one line: {text}");
}
