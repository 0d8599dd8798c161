//! The resources and prompts that the conformance suite expects, and a few more for our own tests.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_runtime::{BuildError, Content, Definition, PromptMessage, Tool, ToolError};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

#[derive(Deserialize, JsonSchema)]
struct Record {
    #[schemars(range(min = 1))]
    id: u32,
}

#[derive(Deserialize, JsonSchema)]
struct Pair {
    /// The first.
    arg1: String,
    arg2: String,
    polite: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Embedded {
    resource_uri: String,
}

#[derive(Deserialize, JsonSchema)]
struct UserContext {
    context: String,
}

#[derive(Deserialize, JsonSchema)]
struct Touched {
    uri: String,
}

/// Something that always gives `value`.
fn constant<T>(definition: Definition, value: T) -> Result<Tool, BuildError>
where
    T: Serialize + Clone + Send + Sync + 'static,
{
    Tool::from_fn(definition, move |_: Value| {
        std::future::ready(Ok::<_, ToolError>(value.clone()))
    })
}

/// Resources, prompts, a completion, and the tool `touch`, which announces an update.
pub fn all() -> impl Iterator<Item = Result<Tool, BuildError>> {
    let touch = Definition::new("touch", "Says that a resource has changed.");
    let touch =
        Tool::from_fn_with_context(touch.with_input::<Touched>(), |Touched { uri }, ctx| {
            ctx.resource_updated(uri);
            Box::pin(async { Ok(()) })
        });
    resources().into_iter().chain(prompts()).chain([touch])
}

fn resources() -> Vec<Result<Tool, BuildError>> {
    let at = |uri| Definition::resource(uri, "sample", "A sample.");
    let records = "test://template/{id}/data";
    let mut private = at("test://private");
    private.scopes = vec!["private:read".into()];
    vec![
        constant(
            at("test://static-text"),
            "This is the content of the static text resource.",
        ),
        constant(
            at("test://static-binary").with_mime_type("image/png"),
            PNG.to_vec(),
        ),
        constant(at("test://watched-resource"), "Watched."),
        constant(private, "Private."),
        Tool::from_fn(
            at(records).with_input::<Record>(),
            async |Record { id }| match id {
                404 => Err(ToolError::not_found("there is no record 404")),
                500 => Err(ToolError::failed("the record is torn")),
                _ => Ok(json!({ "id": id.to_string() })),
            },
        ),
        constant(
            Definition::completion(records, "id"),
            Vec::from_iter(1..=150),
        ),
        Tool::from_fn_with_context(at("test://vault"), |_: Value, ctx| {
            Box::pin(async { ctx.confirm("Open it?").await.map(|()| "Opened.") })
        }),
    ]
}

fn prompts() -> Vec<Result<Tool, BuildError>> {
    let named = |name| Definition::prompt(name, "A sample.");
    let picture = [
        PromptMessage::user(Content::image(PNG, "image/png")),
        PromptMessage::user("Please analyze the image above."),
    ];
    let mut private = named("test_private_prompt");
    private.scopes = vec!["private:read".into()];
    vec![
        constant(
            named("test_simple_prompt"),
            "This is a simple prompt for testing.",
        ),
        constant(named("test_prompt_with_image"), picture),
        Tool::from_fn(
            named("test_prompt_with_arguments").with_input::<Pair>(),
            async |pair: Pair| {
                let please = if pair.polite == Some(true) {
                    ", please"
                } else {
                    ""
                };
                Ok::<_, ToolError>(format!(
                    "arg1='{}', arg2='{}'{please}",
                    pair.arg1, pair.arg2
                ))
            },
        ),
        Tool::from_fn(
            named("test_prompt_with_embedded_resource").with_input::<Embedded>(),
            async |Embedded { resource_uri }| {
                let embedded = Content::text_resource(resource_uri, "Embedded.", "text/plain");
                Ok::<_, ToolError>([PromptMessage::user(embedded)])
            },
        ),
        Tool::from_fn_with_context(
            named("test_input_required_result_prompt"),
            |_: Value, ctx| {
                Box::pin(async {
                    let UserContext { context } =
                        ctx.ask("What context should the prompt use?").await?;
                    Ok(format!("Bear in mind: {context}"))
                })
            },
        ),
        constant(private.with_input::<Pair>(), "Private."),
    ]
}
