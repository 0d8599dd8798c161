//! Filling in a form at the terminal, one field at a time.

use std::io::{self, BufRead, Write};

use serde_json::{Map, Value};
use tool_runtime_schema::wording::child_path;

use super::console::printable;
use crate::frontend::{Answer, Form};

/// The end of the input declines.
pub(super) fn fill_in(form: &Form) -> io::Result<Answer> {
    // Locked first, so that two questions take turns.
    let mut lines = io::stdin().lock().lines();
    let mut screen = io::stderr();
    writeln!(screen, "{form}\n(Ctrl-D declines)")?;
    let mut filled = Map::new();
    for (name, field) in form.schema()["properties"]
        .as_object()
        .into_iter()
        .flatten()
    {
        let pointer = child_path("", name);
        loop {
            screen.write_all(printable(&label(name, field)).as_bytes())?;
            let Some(line) = lines.next().transpose()? else {
                writeln!(screen)?;
                return Ok(Answer::Decline);
            };
            match line.trim() {
                "" => filled.remove(name),
                typed => filled.insert(name.clone(), value(field, typed)),
            };
            let issues = form.issues(&Value::from(filled.clone()).to_string());
            let is_own = |path: &str| {
                (path.strip_prefix(&pointer))
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            match issues.iter().find(|issue| is_own(&issue.path)) {
                Some(issue) => writeln!(screen, "{}", printable(&issue.message))?,
                None => break,
            }
        }
    }
    Ok(Answer::Accept(Some(Value::from(filled).to_string())))
}

fn label(name: &str, field: &Value) -> String {
    let description = field["description"].as_str();
    let mut label = description.map_or(String::new(), |text| format!("{text}\n"));
    label += field["title"].as_str().unwrap_or(name);
    match field["type"].as_str() {
        Some("boolean") => label += " (y/n)",
        Some("array") => label += &format!(" (any of {})", choices(&field["items"]).join(", ")),
        _ if choices(field).is_empty() => {}
        _ => label += &format!(" ({})", choices(field).join(", ")),
    }
    if let Some(default) = field.get("default") {
        label += &format!(" [{default}]");
    }
    label + ": "
}

fn choices(field: &Value) -> Vec<String> {
    let lists = ["enum", "oneOf", "anyOf"].map(|keyword| field[keyword].as_array());
    let text = |choice: &Value| match (choice["const"].as_str(), choice["title"].as_str()) {
        (Some(value), Some(title)) if value != title => format!("{value}: {title}"),
        (value, _) => value.or(choice.as_str()).unwrap_or_default().to_owned(),
    };
    lists.into_iter().flatten().flatten().map(text).collect()
}

/// A number stays text, which the form reads without losing a digit.
fn value(field: &Value, typed: &str) -> Value {
    match (field["type"].as_str(), typed.to_lowercase().as_str()) {
        (Some("boolean"), "y" | "yes") => true.into(),
        (Some("boolean"), "n" | "no") => false.into(),
        (Some("array"), _) => typed.split(',').map(str::trim).collect(),
        _ => typed.into(),
    }
}
