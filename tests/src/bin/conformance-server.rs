//! The tools that the official conformance suite expects, mounted in an axum app.
//!
//! With the argument `stdio` it serves them there, five to a page.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::routing::get;
use serde_json::{Value, json};
use tool_runtime::mcp::{Http, Server, stop_signal};
use tool_runtime::{
    BuildError, Content, Definition, Progress, Registry, Tool, ToolContext, ToolError, tool,
};

type OwnRegistry = Arc<OnceLock<Registry>>;

/// Returns text.
#[tool]
async fn test_simple_text() -> &'static str {
    "This is a simple text response for testing."
}

/// Returns an image.
#[tool]
async fn test_image_content() -> Content {
    Content::image(b"\x89PNG\r\n\x1a\n", "image/png")
}

/// Returns audio.
#[tool]
async fn test_audio_content() -> Content {
    Content::audio(b"RIFF", "audio/wav")
}

/// Returns a resource.
#[tool]
async fn test_embedded_resource() -> Content {
    Content::text_resource("test://embedded-resource", "A resource.", "text/plain")
}

/// Returns text, an image and a resource.
#[tool]
async fn test_multiple_content_types() -> Vec<Content> {
    vec![
        Content::text("Several kinds:"),
        test_image_content().await,
        test_embedded_resource().await,
    ]
}

/// Fails.
#[tool]
async fn test_error_handling() -> Result<(), String> {
    Err("This tool always fails".into())
}

/// Reports progress.
#[tool]
async fn test_tool_with_progress(ctx: &ToolContext) -> &'static str {
    for done in [0, 50, 100] {
        ctx.progress(Progress::new(done).of(100));
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    "done"
}

/// Adds a tool, or takes it away again.
#[tool]
async fn test_trigger_tool_change(#[inject] registry: &OwnRegistry) -> Result<(), BuildError> {
    let registry = registry.get().expect("set before serving");
    match registry.unregister("added") {
        Some(_) => Ok(()),
        None => registry.register(succeeding(Definition::new("added", "Comes and goes."))),
    }
}

/// Adds a prompt, or takes it away again.
#[tool]
async fn test_trigger_prompt_change(#[inject] registry: &OwnRegistry) -> Result<(), BuildError> {
    let registry = registry.get().expect("set before serving");
    match registry.unregister_at("added") {
        Some(_) => Ok(()),
        None => registry.register(succeeding(Definition::prompt("added", "Comes and goes."))),
    }
}

/// Asks twice.
#[tool(confirm)]
async fn test_input_required_result_multi_round(
    ctx: &ToolContext,
) -> Result<&'static str, ToolError> {
    ctx.confirm("Really?").await?;
    Ok("confirmed twice")
}

/// The forms, whose types are spelled as the suite wants them.
mod forms {
    use schemars::JsonSchema;
    use serde::{Deserialize, Serialize};
    use tool_runtime::{ToolContext, ToolError, tool};

    #[derive(Deserialize, JsonSchema)]
    struct UserName {
        name: String,
    }

    /// Asks for a name.
    #[tool]
    async fn test_input_required_result_elicitation(
        ctx: &ToolContext,
    ) -> Result<String, ToolError> {
        let UserName { name } = ctx.ask("What is your name?").await?;
        Ok(format!("Hello, {name}!"))
    }

    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    enum Status {
        Active,
        Inactive,
        Pending,
    }

    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(default)]
    struct Profile {
        name: String,
        age: u32,
        score: f64,
        status: Status,
        verified: bool,
    }

    impl Default for Profile {
        fn default() -> Self {
            Self {
                name: "John Doe".into(),
                age: 30,
                score: 95.5,
                status: Status::Active,
                verified: true,
            }
        }
    }

    /// Has a default of every kind.
    #[tool]
    async fn test_elicitation_sep1034_defaults(ctx: &ToolContext) -> Result<Profile, ToolError> {
        ctx.ask("Who are you?").await
    }

    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    enum Untitled {
        Option1,
        Option2,
    }

    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    enum Titled {
        /// # First
        Value1,
        /// # Second
        Value2,
    }

    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(rename_all = "camelCase")]
    struct Choices {
        untitled_single: Untitled,
        titled_single: Titled,
        #[schemars(extend("enum" = ["opt1", "opt2"], "enumNames" = ["One", "Two"]))]
        legacy_enum: String,
        untitled_multi: Vec<Untitled>,
        titled_multi: Vec<Titled>,
    }

    /// Has a choice of every kind.
    #[tool]
    async fn test_elicitation_sep1330_enums(ctx: &ToolContext) -> Result<String, ToolError> {
        let choices: Choices = ctx.ask("Which?").await?;
        Ok(serde_json::json!(choices).to_string())
    }
}

const ASKING: [&str; 5] = [
    "test_elicitation",
    "test_input_required_result_request_state",
    "test_input_required_result_tampered_state",
    "test_missing_capability",
    "test_streaming_elicitation",
];

fn succeeding(definition: Definition) -> Result<Tool, BuildError> {
    Tool::from_fn(definition, async |_: Value| Ok::<_, ToolError>("state-ok"))
}

fn with_written_schemas() -> [Definition; 2] {
    let every_keyword = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {
            "address": {
                "$anchor": "addressDef",
                "type": "object",
                "properties": { "street": { "type": "string" }, "city": { "type": "string" } },
            },
        },
        "properties": {
            "name": { "type": "string" },
            "address": { "$ref": "#/$defs/address" },
            "contactMethod": { "type": "string", "enum": ["phone", "email"] },
            "phone": { "type": "string" },
            "email": { "type": "string" },
        },
        "allOf": [{ "anyOf": [{ "required": ["phone"] }, { "required": ["email"] }] }],
        "if": { "properties": { "contactMethod": { "const": "phone" } }, "required": ["contactMethod"] },
        "then": { "required": ["phone"] },
        "else": { "required": ["email"] },
        "additionalProperties": false,
    });
    let mirrored = json!({
        "type": "object",
        "properties": { "region": { "type": "string", "x-mcp-header": "Region" } },
    });
    [
        Definition::new("json_schema_2020_12_tool", "Uses much of JSON Schema.")
            .with_input_schema(every_keyword),
        Definition::new(
            "test_mirrored_header",
            "Has a parameter that is mirrored in a header.",
        )
        .with_input_schema(mirrored),
    ]
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let asking = ASKING.map(|name| {
        Definition::new(name, "Needs consent.")
            .with_input_schema(json!({ "type": "object" }))
            .destructive()
    });
    let own = OwnRegistry::default();
    let registry = tool_runtime::discover!()
        .provide(own.clone())
        .register_many(tool_runtime_tests::library::all())
        .register_many(
            asking
                .into_iter()
                .chain(with_written_schemas())
                .map(succeeding),
        )
        .register(succeeding(Definition::new(
            "test_logging_tool",
            "Sends no log messages.",
        )))
        .build()?;
    let server = Server::new(own.get_or_init(|| registry).clone());
    let stop = stop_signal()?;
    if std::env::args().any(|argument| argument == "stdio") {
        return Ok(server.page_size(5).serve_stdio(stop).await?);
    }

    let mcp = Http::local(server);
    let app = axum::Router::new()
        .route("/", get("the app's own page"))
        .merge(mcp.router());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    eprintln!("Serving MCP at http://{}/mcp", listener.local_addr()?);
    let shutdown = async move {
        stop.await;
        mcp.drain().await;
    };
    Ok(axum::serve(listener, app)
        .with_graceful_shutdown(shutdown)
        .await?)
}
