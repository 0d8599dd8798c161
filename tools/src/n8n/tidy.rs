//! Workflows hold whatever their authors typed and their runs received: keys, and whole documents.

use serde_json::Value;

use crate::net::clip;

const MAX_TEXT_BYTES: usize = 4000;
const MAX_LIST_ITEMS: usize = 100;
const SECRET_ENDINGS: [&str; 9] = [
    "accesskey",
    "apikey",
    "authorization",
    "cookie",
    "passphrase",
    "password",
    "privatekey",
    "secret",
    "token",
];

/// Hides values whose names mark them as secrets, and shortens long texts and lists.
pub(super) fn tidy(value: &mut Value, redact: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = clip(redact(text), MAX_TEXT_BYTES),
        Value::Array(items) => {
            let omitted = items.len().saturating_sub(MAX_LIST_ITEMS);
            items.truncate(MAX_LIST_ITEMS);
            items.iter_mut().for_each(|item| tidy(item, redact));
            items.extend((omitted > 0).then(|| format!("… [{omitted} more]").into()));
        }
        Value::Object(members) => {
            // n8n writes headers and query parameters as `{name, value}` pairs.
            let is_secret_pair = members
                .get("name")
                .and_then(Value::as_str)
                .is_some_and(is_secret);
            for (name, member) in members {
                if member.is_string() && (is_secret(name) || (is_secret_pair && name == "value")) {
                    *member = "[redacted]".into();
                } else {
                    tidy(member, redact);
                }
            }
        }
        _ => {}
    }
}

fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_', ' '], "");
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
