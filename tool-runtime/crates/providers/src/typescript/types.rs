//! JSON Schema as TypeScript types. What a type cannot say, such as a bound, is left to the runtime.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use serde_json::{Map, Value, json};

/// JavaScript's `Number.MAX_SAFE_INTEGER`.
const LARGEST_EXACT: f64 = 9_007_199_254_740_991.0;

/// Whether a type describes what a tool takes or what it gives.
#[derive(Clone, Copy, Default)]
pub(super) enum Direction {
    #[default]
    Input,
    Output,
}

/// Writes types, and keeps the aliases that recursive ones need.
#[derive(Default)]
pub(super) struct Types {
    aliases: String,
    alias_count: usize,
    direction: Direction,
    /// The alias of each reference in the schema at hand.
    named: BTreeMap<String, String>,
    /// Aliases yet to be written, and their targets' pointers. A chain of references can be
    /// longer than the stack is deep.
    unwritten: Vec<(String, String)>,
}

impl Types {
    /// The type of a whole schema, for a line that is indented `depth` levels.
    pub(super) fn of(&mut self, root: &Value, direction: Direction, depth: usize) -> String {
        self.named.clear();
        self.direction = direction;
        let written = self.write(root, root, depth);
        while let Some((name, pointer)) = self.unwritten.pop() {
            let body = self.write(root.pointer(&pointer).unwrap_or(&Value::Null), root, 0);
            let _ = write!(self.aliases, "\ntype {name} = {body};\n");
        }
        written
    }

    pub(super) fn into_aliases(self) -> String {
        self.aliases
    }

    fn write(&mut self, schema: &Value, root: &Value, depth: usize) -> String {
        let Value::Object(keywords) = schema else {
            return if *schema == false { "never" } else { "unknown" }.into();
        };
        let mut each = |name| {
            let schemas = keywords.get(name)?.as_array()?;
            Some(
                schemas
                    .iter()
                    .map(|schema| self.write(schema, root, depth))
                    .collect::<Vec<_>>(),
            )
        };
        let mut parts = each("allOf").unwrap_or_default();
        parts.extend(["anyOf", "oneOf"].into_iter().filter_map(each).map(union));
        parts.extend(
            schema["$ref"]
                .as_str()
                .map(|reference| self.alias(reference, root)),
        );
        parts.extend(self.own_type(keywords, root, depth));
        parts.retain(|part| part != "unknown");
        match parts.len() {
            0 => "unknown".into(),
            1 => parts.remove(0),
            _ => format!("({})", parts.join(") & (")),
        }
    }

    fn own_type(
        &mut self,
        keywords: &Map<String, Value>,
        root: &Value,
        depth: usize,
    ) -> Option<String> {
        if let Some(only) = keywords.get("const") {
            return Some(only.to_string());
        }
        if let Some(Value::Array(values)) = keywords.get("enum") {
            return Some(union(values.iter().map(Value::to_string).collect()));
        }
        let names = match keywords.get("type")? {
            Value::Array(names) => names.as_slice(),
            name => std::slice::from_ref(name),
        };
        let mut seen = HashSet::new();
        let types = names
            .iter()
            .filter(|name| seen.insert(name.as_str()))
            .map(|name| match name.as_str().unwrap_or_default() {
                "object" => self.object(keywords, root, depth),
                "array" => self.array(keywords, root, depth),
                "integer" | "number" => self.number(keywords).into(),
                same @ ("string" | "boolean" | "null") => same.into(),
                _ => "unknown".into(),
            });
        Some(union(types.collect()))
    }

    /// A float holds every whole number only up to 2^53, so past that another type joins it.
    fn number(&self, keywords: &Map<String, Value>) -> &'static str {
        let is_bounded = |names: [&str; 2]| {
            let mut bounds = names
                .iter()
                .filter_map(|name| keywords.get(*name)?.as_f64());
            bounds.any(|bound| bound.abs() <= LARGEST_EXACT)
        };
        let fits = is_bounded(["minimum", "exclusiveMinimum"])
            && is_bounded(["maximum", "exclusiveMaximum"]);
        match self.direction {
            _ if fits => "number",
            Direction::Input => "number | bigint",
            Direction::Output => "number | LongInteger",
        }
    }

    fn object(&mut self, keywords: &Map<String, Value>, root: &Value, depth: usize) -> String {
        let required = keywords.get("required").and_then(Value::as_array);
        let required: HashSet<_> = required.into_iter().flatten().collect();
        let indent = "  ".repeat(depth);
        let mut members = String::new();
        for (name, schema) in keywords
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
        {
            let name = json!(name);
            let mark = if required.contains(&name) { "" } else { "?" };
            let comment = doc_comment(
                schema["description"].as_str().unwrap_or_default(),
                depth + 1,
            );
            let _ = writeln!(
                members,
                "{comment}{indent}  {name}{mark}: {};",
                self.write(schema, root, depth + 1)
            );
        }
        let others = match (keywords.get("additionalProperties"), members.is_empty()) {
            _ if keywords.contains_key("patternProperties") => "unknown".into(),
            (Some(schema), true) => self.write(schema, root, depth + 1),
            // Leaving the index signature out is what makes a misspelled key an error.
            (None | Some(Value::Bool(false)), false) => return format!("{{\n{members}{indent}}}"),
            // An index signature has to admit the declared properties too.
            _ => "unknown".into(),
        };
        format!("{{\n{members}{indent}  [key: string]: {others};\n{indent}}}")
    }

    fn array(&mut self, keywords: &Map<String, Value>, root: &Value, depth: usize) -> String {
        let rest = self.write(keywords.get("items").unwrap_or(&Value::Null), root, depth);
        let Some(Value::Array(prefix)) = keywords.get("prefixItems") else {
            return format!("Array<{rest}>");
        };
        let count = |name| keywords.get(name).and_then(Value::as_u64);
        let mut items: Vec<_> = (0..)
            .zip(prefix)
            .map(|(index, schema)| {
                let item = self.write(schema, root, depth);
                if index < count("minItems").unwrap_or(0) {
                    item
                } else {
                    format!("({item})?")
                }
            })
            .collect();
        if count("maxItems").is_none_or(|max| max > prefix.len() as u64) {
            items.push(format!("...Array<{rest}>"));
        }
        format!("[{}]", items.join(", "))
    }

    fn alias(&mut self, reference: &str, root: &Value) -> String {
        if let Some(name) = self.named.get(reference) {
            return name.clone();
        }
        let pointer = tool_runtime_schema::local_pointer(reference);
        let Some(pointer) = pointer.filter(|pointer| root.pointer(pointer).is_some()) else {
            return "unknown".into();
        };
        // Numbered, since two tools may each have a type of one name.
        self.alias_count += 1;
        let last_segment = reference.rsplit('/').next().unwrap_or_default();
        let letters: String = last_segment
            .chars()
            .filter(char::is_ascii_alphabetic)
            .collect();
        let name = format!("{letters}_{}", self.alias_count);
        self.named.insert(reference.to_owned(), name.clone());
        self.unwritten.push((name.clone(), pointer));
        name
    }
}

fn union(types: Vec<String>) -> String {
    if types.is_empty() {
        "never".into()
    } else {
        types.join(" | ")
    }
}

/// A JSDoc comment on lines of its own, which no text can end early. Empty for no text.
pub(super) fn doc_comment(text: &str, depth: usize) -> String {
    let (indent, text) = ("  ".repeat(depth), text.replace("*/", "*\\/"));
    match text.lines().collect::<Vec<_>>().as_slice() {
        [] => String::new(),
        [line] => format!("{indent}/** {line} */\n"),
        lines => format!(
            "{indent}/**\n{indent} * {}\n{indent} */\n",
            lines.join(&format!("\n{indent} * "))
        ),
    }
}
