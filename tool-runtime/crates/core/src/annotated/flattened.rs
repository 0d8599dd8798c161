//! A struct whose fields are offered as parameters.
//!
//! One that holds a flattened enum is a union of objects, which providers refuse at the root. The
//! root then offers every variant's fields, and each call is held to the union as well.

use serde_json::{Map, Value, json};

use crate::arguments::Arguments;
use crate::error::Issue;
use crate::json::{Document, Node};
use crate::limits::Limits;
use crate::schema::{Checker, Reading};

const NOT_A_STRUCT: &str = "only a struct or a tagged enum with a fixed set of fields can be flattened, since providers want a plain object at the root; remove `flatten`";

/// The arguments that belong to a flattened parameter.
pub(super) struct Fields {
    names: Vec<String>,
    union: Option<Union>,
}

struct Union {
    checker: Checker,
    /// The fields that no variant requires. A `null` for one says nothing about the variant.
    optional: Vec<String>,
}

impl Fields {
    pub(super) fn is_union(&self) -> bool {
        self.union.is_some()
    }

    /// The arguments with only these fields, as their struct may deny unknown ones.
    pub(super) fn of<'a>(&self, arguments: Arguments<'a>) -> Result<Document<'a>, Issue> {
        let has = |names: &[String], key: &str| names.iter().any(|name| name == key);
        let Some(Union { checker, optional }) = &self.union else {
            return Ok(arguments.narrowed(|key| has(&self.names, key)));
        };
        let is_null = |key: &str| {
            (arguments.json().get(key)).is_some_and(|sent| matches!(sent.node(), Node::Null))
        };
        let mut fields = arguments
            .narrowed(|key| has(&self.names, key) && !(has(optional, key) && is_null(key)));
        let checked = checker.check(&mut fields, Reading::Exact, Limits::default().of_checking());
        match checked.err().and_then(|issues| issues.into_iter().next()) {
            Some(issue) => Err(issue),
            None => Ok(fields),
        }
    }
}

/// A type's fields, with the properties that they add to the root and the names that it requires.
type Flattened = (Fields, Map<String, Value>, Vec<Value>);

pub(super) fn read(mut schema: Value, definitions: Option<&Value>) -> Result<Flattened, String> {
    let variants = match schema.get("anyOf") {
        Some(Value::Array(variants)) => variants.clone(),
        _ => vec![schema.clone()],
    };
    if !variants.iter().all(is_struct) {
        return Err(NOT_A_STRUCT.into());
    }
    let mut properties = Map::new();
    for name in variants.iter().flat_map(names) {
        (properties.entry(name)).or_insert_with(|| property(name, &variants));
    }
    let names: Vec<_> = properties.keys().cloned().collect();
    let requirers = |name: &str| variants.iter().filter(|own| requires(own, name)).count();
    let required = names
        .iter()
        .filter(|name| requirers(name) == variants.len());
    let required = required.map(|name| name.as_str().into()).collect();
    let union = (variants.len() > 1).then(|| {
        if let Some(definitions) = definitions {
            schema["$defs"] = definitions.clone();
        }
        Union {
            // The root has the same keywords, and reports any that cannot be checked.
            checker: Checker::compile(&schema).0,
            optional: names
                .iter()
                .filter(|name| requirers(name) == 0)
                .cloned()
                .collect(),
        }
    });
    Ok((Fields { names, union }, properties, required))
}

fn is_struct(schema: &Value) -> bool {
    schema["type"] == "object"
        && schema["additionalProperties"] == false
        && schema["properties"].is_object()
        && schema.get("patternProperties").is_none()
}

fn names(variant: &Value) -> impl Iterator<Item = &String> {
    variant["properties"]
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
}

fn requires(variant: &Value, name: &str) -> bool {
    (variant["required"].as_array()).is_some_and(|names| names.iter().any(|own| own == name))
}

/// The one string that a variant allows for a field.
fn fixed<'a>(variant: &'a Value, name: &str) -> Option<&'a Value> {
    let field = &variant["properties"][name];
    let only = (field["enum"].as_array()).filter(|values| values.len() == 1);
    (field.get("const").or_else(|| only?.first())).filter(|value| value.is_string())
}

/// The field that tells the variants apart, if there is one.
fn tag(variants: &[Value]) -> Option<&String> {
    let values = |name| {
        variants
            .iter()
            .map(|own| fixed(own, name))
            .collect::<Option<Vec<_>>>()
    };
    names(variants.first()?).find(|name| {
        values(name).is_some_and(|values| values.iter().any(|value| *value != values[0]))
    })
}

/// A schema for whatever any variant takes as `name`, which says in words which variants do.
fn property(name: &str, variants: &[Value]) -> Value {
    let tag = tag(variants);
    if tag.is_some_and(|tag| tag == name) {
        let values: Vec<_> = variants.iter().filter_map(|own| fixed(own, name)).collect();
        let mut property = json!({ "type": "string", "enum": values });
        for (variant, value) in variants.iter().zip(values) {
            if let Some(description) = variant["description"].as_str() {
                add_line(&mut property, format!("- {value}: {description}"));
            }
        }
        return property;
    }
    let mut forms = Vec::new();
    for form in variants
        .iter()
        .filter_map(|own| own["properties"].get(name))
    {
        if !forms.contains(&form) {
            forms.push(form);
        }
    }
    let mut property = match forms[..] {
        [only] => only.clone(),
        _ => json!({ "anyOf": forms }),
    };
    let Some(tag) = tag else {
        return property;
    };
    for (words, is_required) in [("Required", true), ("Optional", false)] {
        let takers = variants.iter().filter(|own| {
            own["properties"].get(name).is_some() && requires(own, name) == is_required
        });
        let values: Vec<_> = takers
            .filter_map(|own| Some(fixed(own, tag)?.to_string()))
            .collect();
        if (1..variants.len()).contains(&values.len()) {
            add_line(
                &mut property,
                format!("{words} when `{tag}` is {}.", values.join(" or ")),
            );
        }
    }
    property
}

fn add_line(schema: &mut Value, line: String) {
    schema["description"] = match schema["description"].as_str() {
        Some(earlier) => format!("{earlier}\n{line}").into(),
        None => line.into(),
    };
}
