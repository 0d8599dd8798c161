//! A research assistant's tools: memory, an artifact cache, documents, exit and transfer.
//!
//! `main` plays the agent loop, with the calls that a model would make.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_runtime::{Artifact, Call, Caller, ToolContext, ToolError, discover, tool};

#[derive(Serialize, JsonSchema)]
struct Research {
    findings: Vec<String>,
    cached: bool,
}

/// Gathers what is known about a topic, and keeps it for the user's other sessions.
#[tool]
async fn research_topic(
    #[arg(max_len = 200)] topic: &str,
    ctx: &mut ToolContext,
) -> Result<Research, ToolError> {
    let cache = format!("user:research/{topic}.json");
    ctx.state_mut().set("last_topic", topic)?;
    if let Some(file) = ctx.artifacts().load(&cache).await? {
        ctx.state_mut()
            .update("app:cache_hits", |hits: u64| hits + 1)?;
        let findings = serde_json::from_slice(&file.bytes).map_err(ToolError::from_error)?;
        return Ok(Research {
            findings,
            cached: true,
        });
    }
    let memories = ctx.memory().search(topic, 5).await?;
    let findings = Vec::from_iter(memories.into_iter().map(|memory| memory.text));
    let json = serde_json::to_vec(&findings).map_err(ToolError::from_error)?;
    ctx.artifacts_mut()
        .save(&cache, Artifact::new(json, "application/json"))?;
    Ok(Research {
        findings,
        cached: false,
    })
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Operation {
    Summarize,
    Analyze,
    Compare,
}

/// Goes through the session's text documents, and saves a report.
#[tool]
async fn process_documents(
    operation: Operation,
    ctx: &mut ToolContext,
) -> Result<Vec<String>, ToolError> {
    let mut report = Vec::new();
    for name in ctx.artifacts().list().await? {
        let file = ctx.artifacts().load(&name).await?;
        let document = file.as_ref().filter(|file| file.mime_type == "text/plain");
        let Some(text) = document.and_then(Artifact::as_text) else {
            continue;
        };
        let opening = String::from_iter(text.chars().take(100));
        let finding = match operation {
            Operation::Summarize => opening,
            Operation::Analyze => format!("{} words", text.split_whitespace().count()),
            Operation::Compare => format!(
                "{} related memories",
                ctx.memory().search(&opening, 10).await?.len()
            ),
        };
        report.push(format!("{name}: {finding}"));
    }
    ctx.artifacts_mut().save(
        "report.md",
        Artifact::new(report.join("\n"), "text/markdown"),
    )?;
    Ok(report)
}

/// Ends the loop once the topic has been researched.
#[tool]
async fn exit_when_researched(topic: &str, ctx: &mut ToolContext) -> Result<bool, ToolError> {
    let is_done = ctx
        .state()
        .get::<String>("last_topic")
        .await?
        .is_some_and(|last| last == topic);
    if is_done {
        ctx.escalate();
    }
    Ok(is_done)
}

/// Hands a request to the agent that suits it.
#[tool]
async fn transfer(request: &str, ctx: &mut ToolContext) -> Result<(), ToolError> {
    let agent = if request.contains("code") {
        "code_assistant"
    } else {
        "general_assistant"
    };
    let from = ctx.caller().agent_name().map(str::to_owned);
    ctx.state_mut().set("transferred_from", from)?;
    ctx.transfer_to_agent(agent);
    ctx.skip_summarization();
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let registry = discover!().build()?;
    let caller = Caller::new()
        .user("ada")
        .session("monday")
        .agent("researcher");

    let mut host = ToolContext::on_store(registry.store().clone(), caller.clone());
    host.memory_mut()
        .add("The vault charges a fee of 0.5% on withdrawals.")?;
    host.memory_mut().add("Ada prefers short answers.")?;
    host.artifacts_mut()
        .save("notes.txt", Artifact::text("Fees fell in the spring."))?;
    host.commit().await?;

    for (tool, arguments) in [
        ("exit_when_researched", r#"{"topic":"vault fees"}"#),
        ("research_topic", r#"{"topic":"vault fees"}"#),
        ("research_topic", r#"{"topic":"vault fees"}"#),
        ("process_documents", r#"{"operation":"analyze"}"#),
        ("process_documents", r#"{"operation":"compare"}"#),
        ("exit_when_researched", r#"{"topic":"vault fees"}"#),
        ("transfer", r#"{"request":"review my code"}"#),
    ] {
        let output = registry
            .run(Call::new(tool, arguments).caller(caller.clone()))
            .await?;
        println!("{tool}: {}", output.json());
        let actions = output.actions();
        for (name, version) in &actions.artifact_delta {
            println!("  saved {name}, version {version}");
        }
        if actions.escalate {
            println!("  ends the loop");
        }
        if let Some(agent) = &actions.transfer_to_agent {
            println!("  hands over to {agent}");
        }
    }
    Ok(())
}
