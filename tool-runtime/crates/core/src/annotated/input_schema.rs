//! A tool's input schema, from its parameter table.

use serde_json::{Map, Value, json};

use super::parameter::{Parameter, Rule};
use crate::json::Decimal;
use crate::schema::generate::Generator;

pub(super) struct InputSchema {
    pub(super) schema: Value,
    /// The keys that each parameter owns: its name, or a flattened struct's fields.
    pub(super) keys: Vec<Vec<String>>,
}

/// Builds the schema, or says which parameter has an option that its type cannot take.
pub(super) fn build(parameters: &[Parameter]) -> Result<InputSchema, String> {
    let mut generator = Generator::for_input();
    let schemas: Vec<Value> = parameters
        .iter()
        .map(|parameter| (parameter.ty.schema)(generator.schemars()).into())
        .collect();
    // Finished side by side, they share one `$defs`, and an enum shows its type to the rules.
    let mut finished = generator.finish(json!({ "prefixItems": schemas })).schema;
    let mut object = Object::default();
    let mut keys = Vec::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let schema = finished["prefixItems"][index].take();
        let added = match parameter.is_flattened() {
            true => object.add_fields(schema),
            false => object.add_parameter(parameter, schema),
        };
        keys.push(added.map_err(|fault| format!("parameter `{}`: {fault}", parameter.name))?);
    }
    let mut schema =
        json!({ "type": "object", "properties": object.properties, "additionalProperties": false });
    if !object.required.is_empty() {
        schema["required"] = object.required.into();
    }
    if let Some(definitions) = finished.get_mut("$defs") {
        schema["$defs"] = definitions.take();
    }
    Ok(InputSchema { schema, keys })
}

#[derive(Default)]
struct Object {
    properties: Map<String, Value>,
    required: Vec<Value>,
}

impl Object {
    fn add_parameter(
        &mut self,
        parameter: &Parameter,
        mut schema: Value,
    ) -> Result<Vec<String>, String> {
        for rule in parameter.rules {
            apply(*rule, &mut schema)?;
        }
        describe(&mut schema, parameter.description.trim());
        if parameter.default().is_none() && !(parameter.ty.is_optional)() {
            self.required.push(parameter.name.into());
        }
        Ok(vec![self.insert(parameter.name.to_owned(), schema)?])
    }

    fn add_fields(&mut self, mut schema: Value) -> Result<Vec<String>, String> {
        let is_struct = schema["type"] == "object"
            && schema["additionalProperties"] == false
            && schema.get("patternProperties").is_none();
        let (true, Value::Object(fields)) = (is_struct, schema["properties"].take()) else {
            return Err(NOT_A_STRUCT.into());
        };
        if let Value::Array(required) = schema["required"].take() {
            self.required.extend(required);
        }
        fields
            .into_iter()
            .map(|(name, field)| self.insert(name, field))
            .collect()
    }

    fn insert(&mut self, name: String, schema: Value) -> Result<String, String> {
        match self.properties.insert(name.clone(), schema) {
            None => Ok(name),
            Some(_) => Err(format!(
                "another parameter is already sent as `{name}`; rename one of them"
            )),
        }
    }
}

const NOT_A_STRUCT: &str = "only a struct with a fixed set of fields can be flattened, since providers want a plain object at the root; remove `flatten`";

/// The parameter's own words come first. Its type's follow, as they may explain units or variants.
fn describe(schema: &mut Value, own: &str) {
    if own.is_empty() {
        return;
    }
    schema["description"] = match schema["description"].as_str() {
        Some(of_type) if of_type != own => format!("{own}\n{of_type}").into(),
        _ => own.into(),
    };
}

fn apply(rule: Rule, schema: &mut Value) -> Result<(), String> {
    let lengths = |side| {
        [
            ("string", format!("{side}Length")),
            ("array", format!("{side}Items")),
            ("object", format!("{side}Properties")),
        ]
        .to_vec()
    };
    let numbers = |keyword: &str| {
        vec![
            ("integer", keyword.to_owned()),
            ("number", keyword.to_owned()),
        ]
    };
    let text = |keyword: &str| vec![("string", keyword.to_owned())];
    let (keywords, value, misuse) = match rule {
        Rule::Flatten => return Ok(()),
        Rule::Secret => {
            schema["writeOnly"] = true.into();
            return Ok(());
        }
        Rule::Default(json) => {
            let default: Value =
                serde_json::from_str(json).map_err(|error| format!("its default: {error}"))?;
            if !default.is_null() {
                schema["default"] = default;
            }
            return Ok(());
        }
        Rule::Min(digits) => (numbers("minimum"), bound(digits)?, "`min` bounds a number"),
        Rule::Max(digits) => (numbers("maximum"), bound(digits)?, "`max` bounds a number"),
        Rule::MinLen(length) => (
            lengths("min"),
            length.into(),
            "`min_len` bounds text, a list or a map",
        ),
        Rule::MaxLen(length) => (
            lengths("max"),
            length.into(),
            "`max_len` bounds text, a list or a map",
        ),
        Rule::Pattern(pattern) => (text("pattern"), pattern.into(), "`pattern` checks text"),
        Rule::Format(format) => (text("format"), format.into(), "`format` checks text"),
    };
    constrain(schema, &keywords, &value).then_some(()).ok_or_else(|| {
        format!("{misuse}, but its type can be something else in JSON, which would go unchecked; remove the option or change the type")
    })
}

fn bound(digits: &str) -> Result<Value, String> {
    let is_exact = |value: &Value| Decimal::new(&value.to_string()) == Decimal::new(digits);
    let value = serde_json::from_str(digits).ok().filter(is_exact);
    value.ok_or_else(|| {
        format!("a schema would round the bound {digits}; write one with fewer significant digits")
    })
}

/// Adds the keyword that suits each JSON type that the schema allows. False if one has none.
fn constrain(schema: &mut Value, keywords: &[(&str, String)], value: &Value) -> bool {
    if let Some(Value::Array(branches)) = schema.get_mut("anyOf") {
        return branches
            .iter_mut()
            .all(|branch| constrain(branch, keywords, value));
    }
    let types = match schema.get("type").cloned() {
        Some(Value::Array(types)) => types,
        Some(only) => vec![only],
        None => return false,
    };
    types.iter().filter(|ty| *ty != "null").all(|ty| {
        let keyword = keywords.iter().find(|(name, _)| ty == name);
        keyword
            .inspect(|(_, keyword)| tighten(schema, keyword, value.clone()))
            .is_some()
    })
}

/// Sets a keyword without loosening what the type itself asks.
fn tighten(schema: &mut Value, keyword: &str, value: Value) {
    let order = |number: &Value| Decimal::new(&number.to_string());
    match schema.get(keyword) {
        Some(own) if *own == value => {}
        Some(own)
            if own.is_number() && (order(&value) < order(own)) == keyword.starts_with("min") => {}
        Some(own) if own.is_string() => match &mut schema["allOf"] {
            Value::Array(parts) => parts.push(json!({ keyword: value })),
            none => *none = json!([{ keyword: value }]),
        },
        _ => schema[keyword] = value,
    }
}
