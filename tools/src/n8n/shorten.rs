//! Workflows hold whatever their authors typed and their runs received, whole documents included.

use serde_json::Value;

use crate::net::clip;

const MAX_TEXT_BYTES: usize = 4000;
const MAX_LIST_ITEMS: usize = 100;

/// Cuts long texts and lists, saying so.
pub(super) fn shorten(value: &mut Value) {
    match value {
        Value::String(text) => *text = clip(std::mem::take(text), MAX_TEXT_BYTES),
        Value::Array(items) => {
            let omitted = items.len().saturating_sub(MAX_LIST_ITEMS);
            items.truncate(MAX_LIST_ITEMS);
            items.iter_mut().for_each(shorten);
            items.extend((omitted > 0).then(|| format!("… [{omitted} more]").into()));
        }
        Value::Object(members) => members.values_mut().for_each(shorten),
        _ => {}
    }
}
