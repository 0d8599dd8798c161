//! Changing the text inside JSON, without touching its order or its digits.

use crate::json::{Document, Json, MAX_NESTING, Node, quoted};

/// Puts a string in place of each key, string and number that `replace` gives one for.
pub(crate) fn replace_text(json: &str, replace: &dyn Fn(&str) -> Option<String>) -> String {
    let mut written = String::new();
    match Document::parse(json, MAX_NESTING) {
        Ok(document) => write(document.root(), replace, &mut written),
        // Too deep to walk, so it counts as one piece of text.
        Err(_) => written = replace(json).map_or_else(|| json.to_owned(), |text| quoted(&text)),
    }
    written
}

fn write(value: Json<'_>, replace: &dyn Fn(&str) -> Option<String>, out: &mut String) {
    let string = |text: &str| quoted(replace(text).as_deref().unwrap_or(text));
    let comma = |index| if index == 0 { "" } else { "," };
    match value.node() {
        Node::Array(_) => {
            out.push('[');
            for (index, item) in value.items().enumerate() {
                out.push_str(comma(index));
                write(item, replace, out);
            }
            out.push(']');
        }
        Node::Object(_) => {
            out.push('{');
            for (index, (key, value)) in value.members().enumerate() {
                out.extend([comma(index), &string(key), ":"]);
                write(value, replace, out);
            }
            out.push('}');
        }
        Node::Text(_) => out.push_str(&string(value.as_str().unwrap_or_default())),
        Node::Null | Node::True | Node::False => out.push_str(&value.to_string()),
        _ => {
            let digits = value.to_string();
            out.push_str(&replace(&digits).map_or(digits, |text| quoted(&text)));
        }
    }
}
