//! Writing a JSON string.

use super::parse::end_of_plain_text;

/// Gives `write` the parts of `text` as a JSON string, spelled as `serde_json` would. It is several
/// times faster on long text.
#[inline]
pub fn write_string(text: &str, mut write: impl FnMut(&str)) {
    write("\"");
    let mut start = 0;
    loop {
        let end = end_of_plain_text(text.as_bytes(), start);
        write(&text[start..end]);
        match text.as_bytes().get(end) {
            None => return write("\""),
            Some(b'"') => write("\\\""),
            Some(b'\\') => write("\\\\"),
            Some(b'\n') => write("\\n"),
            Some(b'\r') => write("\\r"),
            Some(b'\t') => write("\\t"),
            Some(0x08) => write("\\b"),
            Some(0x0c) => write("\\f"),
            Some(control) => write(&format!("\\u{control:04x}")),
        }
        start = end + 1;
    }
}
