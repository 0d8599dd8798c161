//! Redacts JSON by editing its text, so that layout, order and long numbers survive.

use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::sensitivity::{Sensitivity, is_secret_header};
use super::{REDACTED, Redactor};

/// Whatever is nested deeper is hidden unread.
const MAX_DEPTH: usize = 128;

/// Redacts text as JSON if it is an object or a list, and as plain text otherwise.
pub(super) fn redact(redactor: &Redactor, text: &str, depth: usize) -> String {
    // Template languages such as n8n's mark an expression with a leading `=`.
    let body = text.strip_prefix('=').unwrap_or(text);
    let is_nested = body.trim_start().starts_with(['{', '[', '"']);
    match is_nested.then(|| redact_document(redactor, body, depth)) {
        Some(Some(redacted)) => text[..text.len() - body.len()].to_owned() + &redacted,
        _ => redactor.redact_plain(text),
    }
}

/// `None` when the text is not JSON.
pub(super) fn redact_document(redactor: &Redactor, text: &str, depth: usize) -> Option<String> {
    let root: &RawValue = serde_json::from_str(text).ok()?;
    let mut editor = Editor {
        redactor,
        rest: text,
        edited: String::new(),
    };
    editor.visit(root.get(), Sensitivity::Plain, depth).ok()?;
    Some(editor.edited + editor.rest)
}

struct Editor<'a> {
    redactor: &'a Redactor,
    /// The part of the document that has not been copied to `edited` yet.
    rest: &'a str,
    edited: String,
}

impl<'a> Editor<'a> {
    fn visit(
        &mut self,
        json: &'a str,
        sensitivity: Sensitivity,
        depth: usize,
    ) -> serde_json::Result<()> {
        match json.as_bytes()[0] {
            _ if depth > MAX_DEPTH => self.replace(json, REDACTED),
            b'{' => self.visit_object(json, sensitivity, depth)?,
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(json)?;
                if let [name, value] = items[..]
                    && serde_json::from_str(name.get()).is_ok_and(is_secret_header)
                {
                    self.visit(name.get(), Sensitivity::Plain, depth + 1)?;
                    return self.visit(value.get(), Sensitivity::Secret, depth + 1);
                }
                for item in items {
                    self.visit(item.get(), sensitivity, depth + 1)?;
                }
            }
            b'"' => {
                let text: String = serde_json::from_str(json)?;
                let redacted = if sensitivity.hides(&text) {
                    REDACTED.to_owned()
                } else {
                    redact(self.redactor, &text, depth + 1)
                };
                if redacted != text {
                    self.replace(json, &redacted);
                }
            }
            b'0'..=b'9' if sensitivity.hides_number(json) || self.redactor.knows(json) => {
                self.replace(json, REDACTED)
            }
            _ => {}
        }
        Ok(())
    }

    fn visit_object(
        &mut self,
        json: &'a str,
        sensitivity: Sensitivity,
        depth: usize,
    ) -> serde_json::Result<()> {
        let members = serde_json::Deserializer::from_str(json).deserialize_map(Members)?;
        // Headers and parameters are often written as `{"name": …, "value": …}`.
        let labelled = members
            .iter()
            .filter(|(key, _)| {
                let key = key.trim_matches('"').to_ascii_lowercase();
                key == "key" || key == "header" || key.ends_with("name") || key == "fieldid"
            })
            .filter_map(|(_, label)| serde_json::from_str::<String>(label).ok())
            .map(|label| Sensitivity::of_parameter(&label))
            .fold(sensitivity, Sensitivity::max);
        for (key, value) in members {
            let name: String = serde_json::from_str(key)?;
            let inherited = if name.to_ascii_lowercase().ends_with("value") {
                labelled
            } else {
                sensitivity.min(Sensitivity::Suspect)
            };
            self.visit(key, Sensitivity::Plain, depth + 1)?;
            self.visit(value, Sensitivity::of(&name).max(inherited), depth + 1)?;
        }
        Ok(())
    }

    /// Puts a string in the place of `json`, which is a slice of `self.rest`.
    fn replace(&mut self, json: &'a str, with: &str) {
        let start = json.as_ptr().addr() - self.rest.as_ptr().addr();
        self.edited += &self.rest[..start];
        self.edited += &Value::from(with).to_string();
        self.rest = &self.rest[start + json.len()..];
    }
}

/// Reads an object's keys and values as JSON text, in order. A map would drop a repeated key.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(&'a str, &'a str)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            members.push((key.get(), value.get()));
        }
        Ok(members)
    }
}
