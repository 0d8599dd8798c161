//! A tool's input schema, from its parameter table.

use serde_json::map::Entry;
use serde_json::{Map, Value, json};

use super::flattened::{self, Fields};
use super::parameter::{Parameter, Rule};
use crate::json::Decimal;
use crate::schema::generate::Generator;

pub(super) struct InputSchema {
    pub(super) schema: Value,
    /// For each parameter, its fields if it is flattened.
    pub(super) fields: Vec<Option<Fields>>,
}

/// Builds the schema, or says which parameter has an option that its type cannot take.
pub(super) fn build(parameters: &[Parameter]) -> Result<InputSchema, String> {
    let mut generator = Generator::for_input();
    let mut schemas: Vec<Value> = parameters
        .iter()
        .map(|parameter| (parameter.ty.schema)(generator.schemars()).into())
        .collect();
    // Finished side by side, they share one `$defs`, and an enum shows its type to the rules.
    let (definitions, _) = generator.finish_all(&mut schemas);
    let mut object = Object::default();
    let mut fields = Vec::new();
    for (parameter, schema) in parameters.iter().zip(schemas) {
        let added = match parameter.is_flattened() {
            true => object.add_fields(schema, definitions.as_ref()).map(Some),
            false => object.add_parameter(parameter, schema).map(|()| None),
        };
        fields.push(added.map_err(|fault| format!("parameter `{}`: {fault}", parameter.name))?);
    }
    // Not `json!`, which would copy the properties.
    let mut schema = Map::with_capacity(4);
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), object.properties.into());
    schema.insert("additionalProperties".into(), false.into());
    if !object.required.is_empty() {
        object.required.shrink_to_fit();
        schema.insert("required".into(), object.required.into());
    }
    schema.extend(definitions.map(|definitions| ("$defs".into(), definitions)));
    let schema = schema.into();
    Ok(InputSchema { schema, fields })
}

#[derive(Default)]
struct Object {
    properties: Map<String, Value>,
    required: Vec<Value>,
}

impl Object {
    fn add_parameter(&mut self, parameter: &Parameter, mut schema: Value) -> Result<(), String> {
        for rule in parameter.rules {
            apply(*rule, &mut schema)?;
        }
        if let Some(json) = parameter.default().filter(|json| json != "null") {
            schema["default"] =
                serde_json::from_str(&json).map_err(|error| format!("its default: {error}"))?;
        }
        describe(&mut schema, parameter.description.trim());
        if parameter.is_required() {
            self.required.push(parameter.name.into());
        }
        // A map that has grown is half empty, and this one is kept for the life of the program.
        if let Value::Object(keywords) = schema {
            schema = keywords.into_iter().collect();
        }
        self.insert(parameter.name.to_owned(), schema)
    }

    fn add_fields(&mut self, schema: Value, definitions: Option<&Value>) -> Result<Fields, String> {
        let (fields, properties, required) = flattened::read(schema, definitions)?;
        self.required.extend(required);
        for (name, property) in properties {
            self.insert(name, property)?;
        }
        Ok(fields)
    }

    fn insert(&mut self, name: String, schema: Value) -> Result<(), String> {
        match self.properties.entry(name) {
            Entry::Vacant(free) => {
                free.insert(schema);
                Ok(())
            }
            Entry::Occupied(taken) => Err(format!(
                "another parameter is already sent as `{}`; rename one of them",
                taken.key()
            )),
        }
    }
}

/// The parameter's own words come first. Its type's follow, as they may explain units or variants.
fn describe(schema: &mut Value, own: &str) {
    if own.is_empty() {
        return;
    }
    let description = &mut schema["description"];
    *description = match description.as_str() {
        Some(of_type) if of_type != own => format!("{own}\n{of_type}").into(),
        _ => own.into(),
    };
}

/// The keyword that an option stands for in each JSON type that it suits, and what it is for.
struct Constraint(&'static [(&'static str, &'static str)], &'static str);

const MIN: Constraint = Constraint(
    &[("integer", "minimum"), ("number", "minimum")],
    "`min` bounds a number",
);
const MAX: Constraint = Constraint(
    &[("integer", "maximum"), ("number", "maximum")],
    "`max` bounds a number",
);
const MIN_LEN: Constraint = Constraint(
    &[
        ("string", "minLength"),
        ("array", "minItems"),
        ("object", "minProperties"),
    ],
    "`min_len` bounds text, a list or a map",
);
const MAX_LEN: Constraint = Constraint(
    &[
        ("string", "maxLength"),
        ("array", "maxItems"),
        ("object", "maxProperties"),
    ],
    "`max_len` bounds text, a list or a map",
);
const PATTERN: Constraint = Constraint(&[("string", "pattern")], "`pattern` checks text");
const FORMAT: Constraint = Constraint(&[("string", "format")], "`format` checks text");

fn apply(rule: Rule, schema: &mut Value) -> Result<(), String> {
    let (Constraint(keywords, misuse), value) = match rule {
        Rule::Flatten | Rule::Default(_) | Rule::TypeDefault(_) => return Ok(()),
        Rule::Secret => {
            schema["writeOnly"] = true.into();
            return Ok(());
        }
        Rule::MinOf(constant) => (MIN, bound(&constant.to_string())?),
        Rule::MaxOf(constant) => (MAX, bound(&constant.to_string())?),
        Rule::Min(digits) => (MIN, bound(digits)?),
        Rule::Max(digits) => (MAX, bound(digits)?),
        Rule::MinLen(length) => (MIN_LEN, length.into()),
        Rule::MaxLen(length) => (MAX_LEN, length.into()),
        Rule::Pattern(pattern) => (PATTERN, pattern.into()),
        Rule::Format(format) => (FORMAT, format.into()),
    };
    constrain(schema, keywords, &value).then_some(()).ok_or_else(|| {
        format!("{misuse}, but its type can be something else in JSON, which would go unchecked; remove the option or change the type")
    })
}

fn bound(digits: &str) -> Result<Value, String> {
    let is_exact =
        |value: &Value| !value.is_f64() || Decimal::new(&value.to_string()) == Decimal::new(digits);
    let value = serde_json::from_str(digits).ok().filter(is_exact);
    value.ok_or_else(|| {
        format!("a schema would round the bound {digits}; write one with fewer significant digits")
    })
}

/// Adds the keyword that suits each JSON type that the schema allows. False if one has none.
fn constrain(schema: &mut Value, keywords: &[(&str, &str)], value: &Value) -> bool {
    if let Some(Value::Array(branches)) = schema.get_mut("anyOf") {
        return branches
            .iter_mut()
            .all(|branch| constrain(branch, keywords, value));
    }
    let types = match schema.get("type") {
        Some(Value::Array(types)) => types.as_slice(),
        Some(only) => std::slice::from_ref(only),
        None => return false,
    };
    let keyword = |ty: &Value| Some(keywords.iter().find(|(name, _)| ty == name)?.1);
    let suited = types.iter().filter(|ty| *ty != "null").map(keyword);
    let Some(suited) = suited.collect::<Option<Vec<_>>>() else {
        return false;
    };
    for keyword in suited {
        tighten(schema, keyword, value.clone());
    }
    true
}

/// Sets a keyword without loosening what the type itself asks.
fn tighten(schema: &mut Value, keyword: &str, value: Value) {
    let is_below = |own: &Value| match value.as_i64().zip(own.as_i64()) {
        Some((value, own)) => value < own,
        None => Decimal::new(&value.to_string()) < Decimal::new(&own.to_string()),
    };
    match &mut schema[keyword] {
        own if *own == value => {}
        own if own.is_number() && is_below(own) == keyword.starts_with("min") => {}
        Value::String(_) => match &mut schema["allOf"] {
            Value::Array(parts) => parts.push(json!({ keyword: value })),
            none => *none = json!([{ keyword: value }]),
        },
        own => *own = value,
    }
}
