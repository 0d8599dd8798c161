//! Schemas from Rust types, in the form that every client takes: references only for recursion,
//! flat enums, `anyOf`, closed objects, no boolean schemas and no Rust-only formats.

mod compose;
mod portable;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value};

use super::subschemas_mut;
use portable::Portable;

/// Builds one tool's input or output schema.
pub struct Generator(SchemaGenerator);

/// A portable schema in which every integer still has its type's range.
pub struct Generated {
    /// The schema.
    pub schema: Value,
    /// Whether it says anything that the Rust types do not already guarantee.
    pub has_constraints: bool,
}

impl Generator {
    /// For what a type is read from.
    pub fn for_input() -> Self {
        Self::with(SchemaSettings::draft2020_12().for_deserialize())
    }

    /// For what a type is written as.
    pub fn for_output() -> Self {
        Self::with(SchemaSettings::draft2020_12().for_serialize())
    }

    fn with(mut settings: SchemaSettings) -> Self {
        settings.inline_subschemas = true;
        Self(settings.into_generator())
    }

    /// The generator to take parameters' schemas from, so that they share one `$defs`.
    pub fn schemars(&mut self) -> &mut SchemaGenerator {
        &mut self.0
    }

    /// The whole schema of one type.
    pub fn root<T: JsonSchema + ?Sized>(mut self) -> Generated {
        let schema = self.0.subschema_for::<T>();
        self.finish(schema.into())
    }

    /// Makes `root` portable and adds the definitions that it refers to.
    pub fn finish(self, mut root: Value) -> Generated {
        let mut portable = Portable {
            definitions: self.0.definitions(),
            close_objects: self.0.contract().is_deserialize(),
            referenced: Vec::new(),
            has_constraints: false,
        };
        portable.rewrite(&mut root, 0);
        let mut used = Map::new();
        while let Some((name, definition)) = portable.referenced.pop() {
            if !used.contains_key(name) {
                let mut definition = definition.clone();
                portable.rewrite(&mut definition, 0);
                used.insert(name.clone(), definition);
            }
        }
        if !used.is_empty() {
            used.sort_keys();
            root["$defs"] = used.into();
        }
        Generated {
            schema: root,
            has_constraints: portable.has_constraints,
        }
    }
}

/// Removes the limits of 64-bit types, which JavaScript clients would round.
pub fn hide_wide_ranges(schema: &mut Value) {
    let Value::Object(keywords) = schema else {
        return;
    };
    keywords.retain(|name, value| match name.as_str() {
        "minimum" => *value != i64::MIN,
        "maximum" => *value != i64::MAX && *value != u64::MAX,
        _ => true,
    });
    subschemas_mut(keywords).for_each(|(_, child)| hide_wide_ranges(child));
}

/// Whether `type` is, or includes, `name`.
fn has_type(keywords: &Map<String, Value>, name: &str) -> bool {
    match keywords.get("type") {
        Some(Value::Array(names)) => names.iter().any(|each| each == name),
        single => single.is_some_and(|single| single == name),
    }
}
