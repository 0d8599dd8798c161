//! Says in a description what a schema may not say in keywords.

use serde_json::Value;

use super::Schema;

/// Keywords that constrain nothing and tell the model nothing it needs.
pub(super) fn is_noise(keyword: &str, value: &Value) -> bool {
    let neutral = match keyword {
        "title" | "readOnly" | "writeOnly" | "definitions" => true,
        "default" => value.is_null(),
        "uniqueItems" | "deprecated" => *value == false,
        "minLength" | "minItems" | "minProperties" => *value == 0,
        _ => false,
    };
    neutral || keyword.starts_with('$') && keyword != "$ref" || keyword.starts_with("x-")
}

/// Keywords worth telling the model, though no call is refused over them.
pub(super) fn is_hint(keyword: &str) -> bool {
    matches!(keyword, "default" | "examples" | "deprecated")
}

pub(super) fn sentence(keyword: &str, value: &Value) -> String {
    let text = value.as_str().unwrap_or_default();
    match keyword {
        "minimum" => format!("At least {value}."),
        "maximum" => format!("At most {value}."),
        "exclusiveMinimum" => format!("Greater than {value}."),
        "exclusiveMaximum" => format!("Less than {value}."),
        "multipleOf" => format!("A multiple of {value}."),
        "minLength" => format!("Length at least {value}."),
        "maxLength" => format!("Length at most {value}."),
        "minItems" => format!("At least {value} item(s)."),
        "maxItems" => format!("At most {value} item(s)."),
        "uniqueItems" => "No duplicates.".to_owned(),
        "pattern" => format!("Must match the regular expression `{text}`."),
        "format" => format!("Format: {text}."),
        "enum" => format!("One of {value}."),
        "const" => format!("Exactly {value}."),
        "prefixItems" => format!("The items, in order: {value}."),
        "default" => format!("Default: {value}."),
        "examples" => format!("Examples: {value}."),
        "deprecated" => "Deprecated.".to_owned(),
        _ => format!(
            "Must satisfy the JSON Schema {{{}:{value}}}.",
            Value::from(keyword)
        ),
    }
}

pub(super) fn append(schema: &mut Schema, sentence: &str) {
    let mut description = match schema.get_mut("description") {
        Some(Value::String(before)) => std::mem::take(before),
        _ => String::new(),
    };
    description.truncate(description.trim_end().len());
    match description.chars().next_back() {
        None => {}
        Some('.' | '!' | '?') => description.push(' '),
        Some(_) => description.push('\n'),
    }
    description.push_str(sentence);
    schema.insert("description".into(), description.into());
}
