//! Schemas from Rust types, in the form that every client takes: references only for recursion,
//! flat enums, `anyOf`, closed objects, no boolean schemas and no Rust-only formats.

mod compose;
mod portable;
mod wide_ranges;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value};

use super::subschemas_mut;
use portable::Portable;
pub use wide_ranges::{WideRanges, hide_wide_ranges};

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
        let (definitions, has_constraints) = self.finish_all(std::slice::from_mut(&mut root));
        if let Some(definitions) = definitions {
            root["$defs"] = definitions;
        }
        Generated {
            schema: root,
            has_constraints,
        }
    }

    /// Makes each of `schemas` portable. Gives the `$defs` that they share, if they refer to any, and
    /// whether they [have constraints](Generated::has_constraints).
    pub fn finish_all(self, schemas: &mut [Value]) -> (Option<Value>, bool) {
        let mut portable = Portable {
            definitions: self.0.definitions(),
            close_objects: self.0.contract().is_deserialize(),
            referenced: Vec::new(),
            has_constraints: false,
        };
        for schema in schemas {
            portable.rewrite(schema, 0);
        }
        let mut used = Map::new();
        while let Some((name, definition)) = portable.referenced.pop() {
            if !used.contains_key(name) {
                let mut definition = definition.clone();
                portable.rewrite(&mut definition, 0);
                used.insert(name.clone(), definition);
            }
        }
        used.sort_keys();
        (
            (!used.is_empty()).then(|| used.into()),
            portable.has_constraints,
        )
    }
}

/// Whether `type` is, or includes, `name`.
fn has_type(keywords: &Map<String, Value>, name: &str) -> bool {
    match keywords.get("type") {
        Some(Value::Array(names)) => names.iter().any(|each| each == name),
        single => single.is_some_and(|single| single == name),
    }
}
