//! Everything that a tool says about itself.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use tool_runtime_rules::{Hints, Policy, icon_fault, name_fault, scope_fault};

use super::address::Address;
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
    /// The name that people see.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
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
    /// The tool may do what cannot be undone. This implies consent, unless
    /// [`without_confirm`](Self::without_confirm) waives it.
    pub destructive: bool,
    /// Whether it reaches things outside a closed domain, if it says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_world: Option<bool>,
    /// A caller needs every one of these to see or use it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
    /// The `https:` or `data:` URI of an image that hosts show beside it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub icon: Option<String>,
    /// Anything else for hosts to read: MCP's `_meta`.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub meta: Map<String, Value>,
    /// Nothing here implements it, so its calls are handed to the client.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub client_only: bool,
    /// Whether it is a tool, a resource or a prompt.
    #[serde(skip)]
    pub address: Address,
    /// How calls are run.
    #[serde(skip)]
    pub policy: Policy,
    /// For an imported tool, the parts of its schemas that only its own server checks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
    /// Tells a hint that was stated as false from one that was left out.
    #[serde(skip)]
    stated: Hints,
    #[serde(skip)]
    waives_confirm: bool,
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
        let no_arguments =
            json!({ "type": "object", "properties": {}, "additionalProperties": false });
        Self::taking(name.into(), description.into(), no_arguments)
    }

    pub(crate) fn taking(name: String, description: String, input_schema: Value) -> Self {
        Self {
            name,
            title: None,
            description,
            input_schema,
            output_schema: None,
            tags: Vec::new(),
            similes: Vec::new(),
            examples: Vec::new(),
            read_only: false,
            idempotent: false,
            destructive: false,
            open_world: None,
            scopes: Vec::new(),
            icon: None,
            meta: Map::new(),
            client_only: false,
            address: Address::Tool,
            policy: Policy::default(),
            unchecked: Vec::new(),
            stated: Hints::NONE,
            waives_confirm: false,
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

    /// Sets the name that people see.
    #[must_use]
    pub fn with_title(mut self, title: impl Into<String>) -> Self {
        self.title = Some(title.into());
        self
    }

    /// Sets the `https:` or `data:` URI of its icon.
    #[must_use]
    pub fn with_icon(mut self, uri: impl Into<String>) -> Self {
        self.icon = Some(uri.into());
        self
    }

    /// Adds an entry to what hosts get as `_meta`.
    #[must_use]
    pub fn with_meta(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.meta.insert(key.into(), value.into());
        self
    }

    /// Adds scopes that a caller needs.
    #[must_use]
    pub fn with_scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    /// States hints either way. Those that are `None` stay as they were.
    #[must_use]
    pub fn with_hints(mut self, hints: Hints) -> Self {
        let earlier = self.hints();
        self.stated = Hints {
            read_only: hints.read_only.or(earlier.read_only),
            idempotent: hints.idempotent.or(earlier.idempotent),
            destructive: hints.destructive.or(earlier.destructive),
            open_world: None,
        };
        self.read_only = self.stated.read_only == Some(true);
        self.idempotent = self.stated.idempotent == Some(true);
        self.destructive = self.stated.destructive == Some(true);
        self.open_world = hints.open_world.or(earlier.open_world);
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

    /// Asks for no consent, even if the tool is destructive. Hosts still get the hint.
    #[must_use]
    pub fn without_confirm(mut self) -> Self {
        self.policy.confirm = false;
        self.waives_confirm = true;
        self
    }

    /// The hints that the tool states, either way.
    pub fn hints(&self) -> Hints {
        let hint = |holds: bool, stated: Option<bool>| (holds || stated.is_some()).then_some(holds);
        Hints {
            read_only: hint(self.read_only, self.stated.read_only),
            idempotent: hint(self.idempotent, self.stated.idempotent),
            destructive: hint(self.destructive, self.stated.destructive),
            open_world: self.open_world,
        }
    }

    /// Whether the hints call for consent, whatever the policy says.
    pub(crate) fn implies_confirm(&self) -> bool {
        self.destructive && !self.waives_confirm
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
        let conflicts = self.policy.conflicts(self.hints());
        let faults = [
            (
                self.name.is_empty()
                    || (self.address == Address::Tool && name_fault(&self.name).is_some()),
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
            .chain(self.scopes.iter().find_map(|scope| scope_fault(scope)))
            .chain(self.icon.as_deref().and_then(icon_fault))
            .chain(conflicts.map(|conflict| conflict.rule))
    }
}

fn published<T: JsonSchema>(generator: Generator) -> Value {
    let mut schema = generator.root::<T>().schema;
    hide_wide_ranges(&mut schema);
    schema
}
