//! From a type's schema to the few kinds of field that every form can show.

use serde_json::{Map, Value, json};

use crate::schema::generate::hide_wide_ranges;
use crate::schema::{descendants, marks_secret};
use crate::secrets::snake_case;

const SHOWN_KEYWORDS: [&str; 10] = [
    "title",
    "description",
    "default",
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
    "minItems",
    "maxItems",
    "enumNames",
];
const SHOWN_FORMATS: [&str; 4] = ["email", "uri", "date", "date-time"];

/// Endings that leave no doubt. A bare `token` or `key` is as often a coin or a column.
const SECRET_NAMES: [&str; 9] = [
    "access_token",
    "api_key",
    "api_token",
    "client_secret",
    "passphrase",
    "password",
    "private_key",
    "secret_key",
    "seed_phrase",
];

/// The form for an object's portable schema, or why there is none. `derived` is the schema before
/// it was made portable, which still has the titles of an enum's variants.
pub(super) fn of(portable: &Value, derived: &Value) -> Result<Value, String> {
    let properties = portable["properties"].as_object();
    let is_map =
        portable["additionalProperties"].is_object() || !portable["patternProperties"].is_null();
    let properties = (properties.filter(|_| !is_map)).ok_or("its fields are not fixed")?;
    let secret = properties.iter().find(|(name, schema)| {
        marks_secret(derived) || is_secret(name, schema, &derived["properties"][name])
    });
    if let Some((name, _)) = secret {
        return Err(format!(
            "`{name}` is a secret, which the client would see; send the user to a page of your own with `ask_to_open`"
        ));
    }
    let fields = properties.iter().map(|(name, schema)| {
        let field = field(schema, &derived["properties"][name]).ok_or_else(|| {
            format!("`{name}` is not text, a number, a boolean, a choice or a list of choices")
        })?;
        Ok((name.clone(), field))
    });
    let fields = fields.collect::<Result<Map<_, _>, String>>()?;
    let mut form = json!({ "type": "object", "properties": fields });
    if let Some(required) = portable.get("required") {
        form["required"] = required.clone();
    }
    hide_wide_ranges(&mut form);
    Ok(form)
}

/// `enumNames` is how older clients get the titles of choices. It is not JSON Schema.
pub(super) fn remove_choice_labels(schema: &mut Value) {
    let properties = schema["properties"].as_object_mut().into_iter().flatten();
    for field in properties.filter_map(|(_, field)| field.as_object_mut()) {
        field.remove("enumNames");
    }
}

fn is_secret(name: &str, portable: &Value, derived: &Value) -> bool {
    let name = snake_case(name);
    let is_free_text = kind(portable) == Some("string") && portable["enum"].is_null();
    (descendants(derived).into_iter()).any(marks_secret)
        || is_free_text && SECRET_NAMES.iter().any(|ending| name.ends_with(ending))
}

pub(super) fn is_optional(schema: &Value) -> bool {
    let has = |keyword: &str, wanted: fn(&Value) -> bool| {
        (schema[keyword].as_array()).is_some_and(|list| list.iter().any(wanted))
    };
    has("type", |name| name == "null") || has("anyOf", |branch| branch["type"] == "null")
}

/// A schema's type, apart from `null`. One that is text or a number, as a decimal is, is typed as text.
fn kind(schema: &Value) -> Option<&str> {
    let Some(names) = schema["type"].as_array() else {
        return schema["type"].as_str();
    };
    let names = names.iter().filter_map(Value::as_str);
    (names.filter(|name| *name != "null")).max_by_key(|name| *name == "string")
}

fn field(schema: &Value, derived: &Value) -> Option<Value> {
    let mut field = match schema["anyOf"].as_array().map(Vec::as_slice) {
        Some([value, null]) if null["type"] == "null" => field(value, derived)?,
        Some(_) => return None,
        None => match kind(schema)? {
            "string" => choices(schema, derived, "oneOf").unwrap_or(json!({ "type": "string" })),
            "array" => {
                json!({ "type": "array", "items": choices(&schema["items"], derived, "anyOf")? })
            }
            kind @ ("integer" | "number" | "boolean") => json!({ "type": kind }),
            _ => return None,
        },
    };
    let has_shown_format = SHOWN_FORMATS.iter().any(|name| schema["format"] == *name);
    for keyword in (SHOWN_KEYWORDS.into_iter()).chain(has_shown_format.then_some("format")) {
        if let Some(value) = schema.get(keyword) {
            field[keyword] = value.clone();
        }
    }
    Some(field)
}

/// An enum's values: a plain list, or a `union` of them with their titles if any has one.
fn choices(schema: &Value, derived: &Value, union: &str) -> Option<Value> {
    let sole = schema.get("const").map(std::slice::from_ref);
    let listed = sole.or(schema["enum"].as_array().map(Vec::as_slice))?;
    let values: Vec<_> = listed.iter().filter_map(Value::as_str).collect();
    let title = |value: &str| {
        let mut variants = descendants(derived).into_iter();
        variants.find(|variant| variant["const"] == value)?["title"].as_str()
    };
    if values.iter().all(|value| title(value).is_none()) {
        return (!values.is_empty()).then(|| json!({ "type": "string", "enum": values }));
    }
    let titled = |value: &&str| json!({ "const": value, "title": title(value).unwrap_or(value) });
    Some(json!({ "type": "string", union: values.iter().map(titled).collect::<Value>() }))
}
