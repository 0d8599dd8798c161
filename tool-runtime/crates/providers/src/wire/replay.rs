//! Mending a model's turn, so that the provider accepts it as history. One entry that it refuses
//! would fail every later request.

use std::borrow::Cow;
use std::fmt::Write;

use tool_runtime_core::json::{Document, Json, Node, quoted, write_string};
use tool_runtime_core::{Input, Limits, Reading};

const MAX_NAME_LENGTH: usize = 64;
const MOST_NESTING: usize = 127;

/// `object` with each of `changes` set to the given JSON, or removed for `None`.
pub(super) fn edited(object: Json<'_>, changes: &[(&str, Option<String>)]) -> String {
    let change = |key: &str| changes.iter().find(|(changed, _)| *changed == key);
    let mut json = String::with_capacity(256);
    fn after_key<'a>(json: &'a mut String, key: &str) -> &'a mut String {
        json.push(if json.is_empty() { '{' } else { ',' });
        write_string(key, |part| json.push_str(part));
        json.push(':');
        json
    }
    for (key, value) in object.members() {
        match change(key) {
            Some((_, Some(replacement))) => after_key(&mut json, key).push_str(replacement),
            Some((_, None)) => {}
            None => _ = write!(after_key(&mut json, key), "{value}"),
        }
    }
    for (key, value) in changes {
        if let (Some(value), None) = (value, object.get(key)) {
            after_key(&mut json, key).push_str(value);
        }
    }
    json.push_str(if json.is_empty() { "{}" } else { "}" });
    json
}

pub(super) fn array(items: &[String]) -> String {
    ["[", &items.join(","), "]"].concat()
}

/// A call's name as a JSON string. A model can make up a name that no request may hold.
pub(super) fn name(name: &str) -> String {
    let allowed = |c: char| match c.is_ascii_alphanumeric() || c == '-' {
        true => c,
        false => '_',
    };
    let name = if name.is_empty() { "_" } else { name };
    let mut json = String::with_capacity(MAX_NAME_LENGTH + 2);
    json.push('"');
    json.extend(name.chars().take(MAX_NAME_LENGTH).map(allowed));
    json + "\""
}

/// A call's arguments as a JSON object. It is empty if they cannot be read as one.
pub(super) fn arguments_object(arguments: Option<Json<'_>>) -> String {
    let object = arguments.and_then(|arguments| match arguments.as_str() {
        Some(text) => {
            let document = Input::from(text).parse(Reading::Tolerant, &Limits::default());
            Some(document.ok()?.root().to_string())
        }
        None => Some(arguments.to_string()),
    });
    object
        .filter(|object| is_object(object))
        .unwrap_or_else(|| "{}".into())
}

/// A call's arguments as a JSON string that holds an object.
pub(super) fn arguments_text(arguments: Option<Json<'_>>) -> String {
    let text = match arguments.and_then(Json::as_str) {
        Some(text) if is_object(text) => Cow::Borrowed(text),
        _ => arguments_object(arguments).into(),
    };
    quoted(&text)
}

/// Servers' parsers, such as `serde_json`, also refuse very deep nesting and numbers beyond a double.
fn is_object(text: &str) -> bool {
    Document::parse(text, MOST_NESTING).is_ok_and(|document| {
        matches!(document.root().node(), Node::Object(_)) && fits_doubles(document.root())
    })
}

fn fits_doubles(value: Json<'_>) -> bool {
    match value.node() {
        Node::Number(_) => value.to_string().parse().is_ok_and(f64::is_finite),
        _ => value.items().all(fits_doubles) && value.members().all(|(_, it)| fits_doubles(it)),
    }
}

pub(super) fn is_blank(text: Option<&str>) -> bool {
    text.is_none_or(|text| text.trim().is_empty())
}
