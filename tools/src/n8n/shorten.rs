//! Workflows hold whatever their authors typed and their runs received, whole documents included.

use serde_json::Value;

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

/// Fits a text into a budget of bytes, and says how long it was.
pub(super) fn clip(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        let whole = text.len();
        text.truncate(text.floor_char_boundary(max_bytes));
        text.push_str(&format!("… [cut from {whole} bytes]"));
    }
    text
}
