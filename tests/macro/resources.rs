//! `#[resource]` and `#[prompt]`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_runtime::frontend::Completable::{self, Prompt, Resource};
use tool_runtime::{
    Address, Caller, Definition, ErrorKind, PromptMessage, Registry, Tool, ToolContext, ToolError,
    discover, prompt, resource, toolset,
};

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
enum Tone {
    Dry,
    Warm,
}

type Bytes = Vec<u8>;

/// Text.
#[resource(
    "shelf://readme",
    title = "Read me",
    mime_type = "text/markdown",
    cache = "1s"
)]
async fn readme() -> &'static str {
    "# Shelf"
}

/// Bytes.
#[resource("shelf://logo")]
async fn logo() -> Bytes {
    vec![1, 2, 3]
}

/// JSON that is a string.
#[resource("shelf://tone")]
async fn tone() -> Tone {
    Tone::Dry
}

/// Greets.
#[prompt(name = "say.hello")]
async fn greet(#[arg(complete = names)] name: &str) -> String {
    format!("Greet {name}.")
}

async fn names(typed: &str, _: &ToolContext) -> Vec<String> {
    vec![format!("{typed}a")]
}

struct Shelf(Vec<&'static str>);

#[toolset]
impl Shelf {
    async fn numbers(&self, typed: &str) -> Result<Vec<usize>, ToolError> {
        Ok((1..=self.0.len())
            .filter(|number| number.to_string().starts_with(typed))
            .collect())
    }

    /// A book's title.
    #[resource("shelf://books/{bookNumber}{?loud}", rename_all = "camelCase")]
    async fn book(
        &self,
        #[arg(min = 1, complete = Self::numbers)] book_number: usize,
        #[arg(default)] loud: bool,
    ) -> Result<String, ToolError> {
        let title = self
            .0
            .get(book_number - 1)
            .ok_or_else(|| ToolError::not_found("no such book"))?;
        Ok(if loud {
            title.to_uppercase()
        } else {
            (*title).into()
        })
    }

    /// A book's cover.
    #[resource("shelf://covers/{number}", mime_type = "image/png")]
    async fn cover(number: u8) -> Result<Vec<u8>, ToolError> {
        Ok(vec![number])
    }

    /// Who has borrowed what.
    #[resource("shelf://loans", scopes("loans"))]
    async fn loans() -> String {
        String::new()
    }

    /// Asks for a review. It shares its name with a tool.
    #[prompt]
    async fn review(&self, tone: Option<Tone>) -> Result<Vec<PromptMessage>, ToolError> {
        let request = format!("Review {} ({tone:?}).", self.0[0]);
        Ok(vec![
            PromptMessage::user(request),
            PromptMessage::assistant("Gladly."),
        ])
    }

    /// Files a review.
    #[tool(name = "review")]
    async fn file_review() {}
}

fn registry() -> Registry {
    let builder = discover!(crate::resources);
    builder.provide(Shelf(vec!["Emma", "Kim"])).build().unwrap()
}

#[tokio::test]
async fn a_results_type_decides_its_form() {
    let registry = registry();
    for (uri, mime_type, text, blob) in [
        ("shelf://readme", "text/markdown", Some("# Shelf"), None),
        ("shelf://books/2", "text/plain", Some("Kim"), None),
        ("shelf://books/2?loud=true", "text/plain", Some("KIM"), None),
        ("shelf://tone", "application/json", Some(r#""Dry""#), None),
        (
            "shelf://logo",
            "application/octet-stream",
            None,
            Some("AQID"),
        ),
        ("shelf://covers/255", "image/png", None, Some("/w==")),
    ] {
        let read = registry.read(uri).await.unwrap().remove(0);
        assert_eq!(read.mime_type.as_deref(), Some(mime_type), "{uri}");
        assert_eq!((read.text.as_deref(), read.blob.as_deref()), (text, blob));
    }
}

#[tokio::test]
async fn a_uri_is_held_to_the_parameters_rules() {
    let registry = registry();
    let kind = async |uri| registry.read(uri).await.unwrap_err().kind();
    assert_eq!(kind("shelf://books/0").await, ErrorKind::InvalidArguments);
    assert_eq!(
        kind("shelf://covers/256").await,
        ErrorKind::InvalidArguments
    );
    assert_eq!(kind("shelf://books/3").await, ErrorKind::NotFound);
}

#[tokio::test]
async fn prompts_give_messages_and_are_not_tools() {
    let registry = registry();
    assert_eq!(registry.list().len(), 1);
    let greeting = registry.prompt("say.hello", r#"{"name": "Ada"}"#).await;
    assert_eq!(greeting.unwrap(), [PromptMessage::user("Greet Ada.")]);
    assert_eq!(
        registry
            .prompt("review", r#"{"tone": "Warm"}"#)
            .await
            .unwrap(),
        [
            PromptMessage::user("Review Emma (Some(Warm))."),
            PromptMessage::assistant("Gladly.")
        ]
    );
}

#[test]
fn options_reach_the_definition() {
    let resources = registry().resources();
    let named = |name| {
        resources
            .iter()
            .find(|own| own.name() == name)
            .unwrap()
            .definition()
    };
    assert_eq!(named("readme").title.as_deref(), Some("Read me"));
    assert_eq!(named("loans").scopes, ["loans"]);
}

async fn complete(
    registry: &Registry,
    of: Completable<'_>,
    argument: &str,
    typed: &str,
) -> Vec<String> {
    let arguments = BTreeMap::from([(argument, typed)]);
    registry
        .complete(of, argument, &arguments, &Caller::new())
        .await
        .unwrap()
}

#[tokio::test]
async fn arguments_are_completed_by_a_function_or_an_enum() {
    let (registry, books) = (registry(), Resource("shelf://books/{bookNumber}{?loud}"));
    assert_eq!(
        complete(&registry, books, "bookNumber", "").await,
        ["1", "2"]
    );
    assert_eq!(complete(&registry, books, "bookNumber", "2").await, ["2"]);
    assert_eq!(
        complete(&registry, Prompt("review"), "tone", "w").await,
        ["Warm"]
    );

    let alone = Registry::builder().register(&GREET_PROMPT).build().unwrap();
    assert_eq!(
        complete(&alone, Prompt("say.hello"), "name", "Ad").await,
        ["Ada"]
    );
}

#[tokio::test]
async fn choices_are_found_behind_a_percent_encoded_reference() {
    let mut definition = Definition::new("bind", "Asks for a binding.").with_input_schema(json!({
        "type": "object",
        "properties": { "size": { "$ref": "#/$defs/Book%20size" } },
        "$defs": { "Book size": { "enum": ["folio", "quarto"] } },
    }));
    definition.address = Address::Prompt;
    let bind = Tool::from_fn(definition.read_only(), async |_: Value| {
        Ok::<_, ToolError>("Bind it.")
    });
    let registry = Registry::builder().register(bind).build().unwrap();
    assert_eq!(
        complete(&registry, Prompt("bind"), "size", "q").await,
        ["quarto"]
    );
}
