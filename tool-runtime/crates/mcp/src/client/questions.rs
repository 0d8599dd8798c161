//! What a server asks in the middle of a call. A yes or no goes to the caller's approver.

use rmcp::model::{InputRequest, InputRequests, InputResponses};
use serde_json::{Map, Value, json};
use tool_runtime_core::{ToolContext, ToolError};

/// How the one tick box of a confirmation form is named. Any other box is a choice, which an
/// approver's yes does not make.
const CONFIRMING: &[&str] = &["accept", "approv", "confirm", "consent", "proceed"];

pub(super) async fn answer(
    questions: InputRequests,
    server: &str,
    context: &ToolContext,
) -> Result<InputResponses, ToolError> {
    let mut answers = InputResponses::new();
    for (key, question) in questions {
        let Some((message, ticked)) = confirmation(&question) else {
            return Err(ToolError::failed(format!(
                "the MCP server {server:?} asks for more than a yes or no, which cannot be given here"
            )));
        };
        context
            .confirm(format!("The MCP server {server:?} asks: {message}"))
            .await?;
        answers.insert(key, json!({ "action": "accept", "content": ticked }));
    }
    Ok(answers)
}

/// The question's text and the form that says yes to it, if that is all it asks.
fn confirmation(question: &InputRequest) -> Option<(String, Map<String, Value>)> {
    let question = json!(question);
    let params = &question["params"];
    let fields = params["requestedSchema"]["properties"].as_object()?;
    let confirms = |(name, field): (&String, &Value)| {
        field["type"] == "boolean" && CONFIRMING.iter().any(|start| name.starts_with(start))
    };
    let ticked = fields
        .keys()
        .map(|name| (name.clone(), true.into()))
        .collect();
    let message = params["message"].as_str()?.to_owned();
    (fields.len() <= 1 && fields.iter().all(confirms)).then_some((message, ticked))
}
