//! Everything that a tool says about itself.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use tool_runtime_rules::{Hints, Policy, name_fault};

use crate::schema::generate::{Generator, hide_wide_ranges};

/// A tool's name, description, schemas and policies.
///
/// `#[tool]` writes one from a function's signature. Write one by hand for a tool made at run time:
///
/// ```
/// use serde_json::json;
/// use tool_runtime::Definition;
///
/// let definition = Definition::new("greet", "Greets someone by name.")
///     .with_input_schema(json!({
///         "type": "object",
///         "properties": { "name": { "type": "string" } },
///         "required": ["name"],
///         "additionalProperties": false,
///     }))
///     .read_only();
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Definition {
    /// Up to 64 ASCII letters, digits, `_` and `-`, starting with a letter or `_`.
    pub name: String,
    /// What the tool does and when to use it.
    pub description: String,
    /// The JSON Schema that arguments are held to.
    pub input_schema: Value,
    /// The JSON Schema of the result, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Value>,
    /// Labels for choosing subsets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Other ways to ask for this tool.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub similes: Vec<String>,
    /// Calls to show the model.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Example>,
    /// The tool changes nothing.
    pub read_only: bool,
    /// Repeating a call changes nothing more.
    pub idempotent: bool,
    /// The tool may do what cannot be undone. This implies consent.
    pub destructive: bool,
    /// Nothing here implements it, so its calls are handed to the client.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub client_only: bool,
    /// How calls are run.
    #[serde(skip)]
    pub policy: Policy,
    /// For an imported tool, the parts of its schemas that only its own server checks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
}

/// A call to show the model. It must pass the tool's schemas.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Example {
    /// The arguments.
    pub input: Value,
    /// The result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    /// What the call achieves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<String>,
}

impl Definition {
    /// A tool that takes no arguments, until it is given a schema.
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            input_schema: json!({ "type": "object", "properties": {}, "additionalProperties": false }),
            output_schema: None,
            tags: Vec::new(),
            similes: Vec::new(),
            examples: Vec::new(),
            read_only: false,
            idempotent: false,
            destructive: false,
            client_only: false,
            policy: Policy::default(),
            unchecked: Vec::new(),
        }
    }

    /// Holds arguments to `schema` as it is written: an object stays open unless it says otherwise.
    #[must_use]
    pub fn with_input_schema(mut self, schema: Value) -> Self {
        self.input_schema = schema;
        self
    }

    /// Holds results to `schema`.
    #[must_use]
    pub fn with_output_schema(mut self, schema: Value) -> Self {
        self.output_schema = Some(schema);
        self
    }

    /// Takes the input schema from a struct, as `#[tool]` would.
    #[must_use]
    pub fn with_input<T: JsonSchema>(self) -> Self {
        self.with_input_schema(published::<T>(Generator::for_input()))
    }

    /// Takes the output schema from a type, as `#[tool]` would.
    #[must_use]
    pub fn with_output<T: JsonSchema>(self) -> Self {
        self.with_output_schema(published::<T>(Generator::for_output()))
    }

    /// Adds tags.
    #[must_use]
    pub fn with_tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tags.extend(tags.into_iter().map(Into::into));
        self
    }

    /// Sets the policies.
    #[must_use]
    pub fn with_policy(mut self, policy: Policy) -> Self {
        self.policy = policy;
        self
    }

    /// Declares that the tool changes nothing.
    #[must_use]
    pub fn read_only(mut self) -> Self {
        self.read_only = true;
        self
    }

    /// Declares that repeating a call changes nothing more.
    #[must_use]
    pub fn idempotent(mut self) -> Self {
        self.idempotent = true;
        self
    }

    /// Declares that the tool may do what cannot be undone, so that it needs consent.
    #[must_use]
    pub fn destructive(mut self) -> Self {
        self.destructive = true;
        self
    }

    /// The description as a model sees it, with the similes and examples.
    pub fn model_description(&self) -> String {
        let mut text = self.description.clone();
        if !self.similes.is_empty() {
            let _ = write!(text, "\n\nAlso known as: {}.", self.similes.join(", "));
        }
        for example in &self.examples {
            let _ = write!(text, "\n\nExample: {}", example.input);
            if let Some(output) = &example.output {
                let _ = write!(text, " gives {output}");
            }
            if let Some(explanation) = &example.explanation {
                let _ = write!(text, "\n{explanation}");
            }
        }
        text
    }

    /// What is wrong with the definition, its schemas' keywords aside.
    pub(crate) fn faults(&self) -> impl Iterator<Item = &'static str> {
        let hints = Hints {
            read_only: self.read_only,
            idempotent: self.idempotent,
            destructive: self.destructive,
        };
        let faults = [
            (
                name_fault(&self.name).is_some(),
                "providers take only names of up to 64 ASCII letters, digits, `_` and `-` that start with a letter or `_`",
            ),
            (
                self.description.trim().is_empty(),
                "it needs a description, which is all that a model has to choose it by",
            ),
            (
                self.input_schema["type"] != "object",
                r#"its input schema must say `"type": "object"` at the root"#,
            ),
        ];
        (faults.into_iter())
            .filter_map(|(is_wrong, fault)| is_wrong.then_some(fault))
            .chain(self.policy.conflicts(hints).map(|conflict| conflict.rule))
    }
}

fn published<T: JsonSchema>(generator: Generator) -> Value {
    let mut schema = generator.root::<T>().schema;
    hide_wide_ranges(&mut schema);
    schema
}
