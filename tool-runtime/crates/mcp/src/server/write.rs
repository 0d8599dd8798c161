//! Writing JSON straight into a transport's buffer.

use serde::Serialize;

pub(super) fn put(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    serde_json::to_writer(out, value)
        .expect("the protocol's types have text keys, and a Vec takes any write");
}
