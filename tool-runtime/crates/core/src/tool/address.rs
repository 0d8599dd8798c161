//! Resources, prompts and completions: read-only tools that are reached by something other than a
//! tool's name.

use serde_json::{Map, Value, json};
use tool_runtime_rules::UriTemplate;

use super::definition::Definition;

/// How a [`Tool`](crate::Tool) is reached. Only those at [`Address::Tool`] are listed, exported,
/// searched and called as tools.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Address {
    /// By a model, under its name.
    #[default]
    Tool,
    /// By reading a URI. The template's variables are its arguments.
    ///
    /// A string that it returns is text, unless it has an output schema. Other values are JSON,
    /// and [`Output::blob`](crate::Output::blob) is bytes.
    Resource {
        /// A URI, or a template with `{x}`, `{+x}` and `{?a,b}`.
        uri: String,
        /// By default `text/plain`, `application/json` or `application/octet-stream`.
        mime_type: Option<String>,
    },
    /// By a user, under its name. It returns a string, which is one message from the user, or
    /// [`PromptMessage`](crate::PromptMessage)s.
    Prompt,
    /// By a user who is typing an argument. It gets the text so far under that argument's name,
    /// with the other arguments that are known and that its schema takes, and returns a list of
    /// strings or numbers, best first.
    Completion {
        /// A prompt's name, or a resource's URI template.
        of: String,
        /// The argument that it completes.
        argument: String,
    },
}

impl Address {
    /// The word for what is at such an address.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource { .. } => "resource",
            Self::Prompt => "prompt",
            Self::Completion { .. } => "completion",
        }
    }

    /// A resource's URI or URI template.
    pub fn uri(&self) -> Option<&str> {
        match self {
            Self::Resource { uri, .. } => Some(uri),
            _ => None,
        }
    }
}

impl Definition {
    /// A resource. Each variable of `uri` is a string, until it is given another input schema.
    ///
    /// ```
    /// use serde_json::Value;
    /// use tool_runtime::{Definition, Registry, Tool, ToolError};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let definition = Definition::resource("echo://{word}", "echo", "The word, as JSON.");
    /// let echo = Tool::from_fn(definition, |words: Value| async { Ok::<_, ToolError>(words) });
    /// let registry = Registry::builder().register(echo).build()?;
    /// let contents = registry.read("echo://hi").await?;
    /// assert_eq!(contents[0].text.as_deref(), Some(r#"{"word":"hi"}"#));
    /// # Ok(())
    /// # }
    /// ```
    pub fn resource(
        uri: impl Into<String>,
        name: impl Into<String>,
        description: impl Into<String>,
    ) -> Self {
        let (uri, mut definition) = (uri.into(), Self::new(name, description));
        // A registry reports a template that is malformed.
        if let Ok(template) = UriTemplate::parse(&uri) {
            let text = |name: &str| (name.to_owned(), json!({ "type": "string" }));
            let properties: Map<_, _> = template.variables().map(text).collect();
            definition.input_schema["properties"] = properties.into();
            definition.input_schema["required"] = template.required_variables().into();
        }
        definition.at(Address::Resource {
            uri,
            mime_type: None,
        })
    }

    /// A prompt. It takes no arguments, until it is given an input schema.
    pub fn prompt(name: impl Into<String>, description: impl Into<String>) -> Self {
        Self::new(name, description).at(Address::Prompt)
    }

    /// What suggests values for one argument of the prompt or URI template `of`.
    pub fn completion(of: impl Into<String>, argument: impl Into<String>) -> Self {
        let (of, argument) = (of.into(), argument.into());
        let description = format!("Suggests values for `{argument}` of `{of}`.");
        Self::new(format!("complete_{argument}"), description)
            .with_input_schema(json!({ "type": "object" }))
            .at(Address::Completion { of, argument })
    }

    /// Moves it to `address`. Anything but a tool becomes read-only.
    #[must_use]
    pub fn at(mut self, address: Address) -> Self {
        self.read_only |= address != Address::Tool;
        self.address = address;
        self
    }

    /// Says what kind of content a resource has, such as `text/csv`. Nothing else has a use for it.
    #[must_use]
    pub fn with_mime_type(mut self, kind: impl Into<String>) -> Self {
        if let Address::Resource { mime_type, .. } = &mut self.address {
            *mime_type = Some(kind.into());
        }
        self
    }

    /// What a list shows it under: a resource's URI or template, and otherwise its name.
    pub fn key(&self) -> &str {
        self.address.uri().unwrap_or(&self.name)
    }

    /// Each argument's name and schema, and whether it is required.
    pub fn arguments(&self) -> impl Iterator<Item = (&str, &Value, bool)> {
        let required = self.input_schema["required"].as_array();
        let properties = self.input_schema["properties"].as_object();
        properties.into_iter().flatten().map(move |(name, schema)| {
            let is_required = required.is_some_and(|names| names.iter().any(|own| own == name));
            (name.as_str(), schema, is_required)
        })
    }
}
