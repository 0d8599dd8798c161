//! Writing JSON straight into a transport's buffer.

use serde::Serialize;
use tool_runtime_core::json::write_string;

pub(super) fn put(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    serde_json::to_writer(out, value)
        .expect("the protocol's types have text keys, and a Vec takes any write");
}

/// As [`put`], but faster.
pub(super) fn put_text(out: &mut Vec<u8>, text: &str) {
    write_string(text, |part| out.extend_from_slice(part.as_bytes()));
}
