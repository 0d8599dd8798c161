//! Simplifies the unions and intersections that enums and `#[serde(flatten)]` produce.

use serde_json::{Map, Value, json};

use super::has_type;

const UNIONS: [&str; 2] = ["oneOf", "anyOf"];

/// Adds the keywords of `other`, so that the result asks for both.
pub(super) fn merge(keywords: &mut Map<String, Value>, other: Value) {
    let Value::Object(other) = other else {
        return;
    };
    for (name, clash) in crate::merge(keywords, other) {
        match (name.as_str(), keywords.get_mut(&name), clash) {
            ("patternProperties", Some(Value::Object(own)), Value::Object(more)) => {
                own.extend(more)
            }
            ("allOf", Some(Value::Array(own)), Value::Array(more)) => own.extend(more),
            ("oneOf" | "anyOf", _, branches) => {
                merge(keywords, json!({ "allOf": [{ name: branches }] }))
            }
            _ => {}
        }
    }
}

/// Turns an object with a flattened enum into a union of whole objects, each of which can be closed.
pub(super) fn distribute(keywords: &mut Map<String, Value>) {
    let take_list = |keywords: &mut Map<_, _>, name| match keywords.remove(name) {
        Some(Value::Array(list)) => Some(list),
        _ => None,
    };
    if !has_type(keywords, "object") {
        return;
    }
    let branches = loop {
        if let Some(branches) = UNIONS
            .into_iter()
            .find_map(|name| take_list(keywords, name))
        {
            break branches;
        }
        let Some(parts) = take_list(keywords, "allOf") else {
            return;
        };
        parts.into_iter().for_each(|part| merge(keywords, part));
    };
    let is_nullable = has_type(keywords, "null");
    let mut shared = std::mem::take(keywords);
    shared.insert("type".into(), "object".into());
    for name in ["title", "description", "default"] {
        keywords.extend(shared.remove_entry(name));
    }
    let whole = branches.into_iter().map(|branch| {
        let mut whole = shared.clone();
        merge(&mut whole, branch);
        Value::Object(whole)
    });
    let null = is_nullable.then(|| json!({ "type": "null" }));
    keywords.insert("anyOf".into(), whole.chain(null).collect());
}

/// Splices nested unions into their parent, and turns a union of strings into one `enum`.
pub(super) fn flatten_union(keywords: &mut Map<String, Value>) {
    let Some(Value::Array(branches)) = keywords.remove("anyOf") else {
        return;
    };
    let mut flat = Vec::new();
    for mut branch in branches {
        let is_bare =
            |branch: &Map<String, Value>| branch.keys().all(|k| k == "anyOf" || k == "description");
        match branch
            .as_object()
            .is_some_and(is_bare)
            .then(|| branch.get_mut("anyOf"))
            .flatten()
        {
            Some(Value::Array(inner)) => flat.append(inner),
            _ => flat.push(branch),
        }
    }
    let values = flat.iter().map(listed_values).collect::<Option<Vec<_>>>();
    let Some(values) = values.filter(|values| values.iter().flatten().any(Value::is_string)) else {
        keywords.insert("anyOf".into(), flat.into());
        return;
    };
    // Each variant's doc comment moves into the enum's description.
    let text = |description: Option<&Value>| description.and_then(Value::as_str).map(str::to_owned);
    let notes = flat.iter().zip(&values).filter_map(|(branch, values)| {
        let description = text(branch.get("description"))?;
        Some(match &values[..] {
            [value] => format!("- {value}: {description}"),
            _ => description,
        })
    });
    let lines: Vec<_> = text(keywords.get("description"))
        .into_iter()
        .chain(notes)
        .collect();
    if !lines.is_empty() {
        keywords.insert("description".into(), lines.join("\n").into());
    }
    if flat.iter().any(crate::secrecy::marks_secret) {
        keywords.insert("writeOnly".into(), true.into());
    }
    let values = values.concat();
    let is_nullable = values.contains(&Value::Null);
    keywords.insert(
        "type".into(),
        if is_nullable {
            json!(["string", "null"])
        } else {
            json!("string")
        },
    );
    keywords.insert("enum".into(), values.into());
}

/// The values of a branch that only lists strings or is `null`.
fn listed_values(branch: &Value) -> Option<Vec<Value>> {
    let values = match (branch.get("enum"), branch.get("const")) {
        (Some(values), _) => values.as_array()?.clone(),
        (None, Some(value)) => vec![value.clone()],
        (None, None) => (branch.get("type")? == "null").then(|| vec![Value::Null])?,
    };
    let is_plain = |value: &Value| value.is_string() || value.is_null();
    values.iter().all(is_plain).then_some(values)
}
