//! A server's tool, as one of ours.

use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::{self, CallToolRequestParams, CallToolResponse, ErrorCode};
use serde_json::{Value, json};
use tool_runtime_core::{
    Arguments, BuildError, Definition, Effect, ErrorKind, Handler, Issue, Output, Tool,
    ToolContext, ToolError,
};

use super::connection::{Connection, Failure};
use super::transport::root_cause;
use super::{questions, result};

/// How often a server may send one call back, with a question or because it is busy.
const MOST_ROUNDS: usize = 10;
const BUSY_PAUSE: Duration = Duration::from_millis(250);

pub(super) fn imported(
    name: String,
    listed: model::Tool,
    connection: &Arc<Connection>,
) -> Result<Tool, BuildError> {
    let server = &connection.server;
    let hints = listed.annotations.unwrap_or_default();
    let described = [
        listed.description.map(String::from),
        listed.title,
        hints.title,
    ];
    let description = described
        .into_iter()
        .flatten()
        .find(|text| !text.trim().is_empty());
    let description =
        description.unwrap_or_else(|| format!("The {} tool of {}.", listed.name, server.name));

    let mut input_schema = Arc::unwrap_or_clone(listed.input_schema);
    input_schema.entry("type").or_insert(json!("object"));
    let mut definition = Definition::new(name, description)
        .with_input_schema(input_schema.into())
        .with_tags([&server.name]);
    definition.output_schema = listed
        .output_schema
        .map(|schema| Arc::unwrap_or_clone(schema).into());
    // Of the server's hints only these two are believed, and neither brings retries or a cache.
    let is_destructive = hints.destructive_hint == Some(true);
    definition.read_only = hints.read_only_hint == Some(true) && !is_destructive;
    // `destructive` would bring back the consent that trust waives.
    definition.destructive = is_destructive && !server.trusted;
    definition.policy.confirm = !definition.read_only && !server.trusted;
    definition.policy.timeout = server.call_timeout;

    let remote = Remote {
        connection: connection.clone(),
        name: listed.name.into_owned(),
        read_only: definition.read_only,
    };
    Tool::remote(definition, format!("MCP server {:?}", server.name), remote)
}

struct Remote {
    connection: Arc<Connection>,
    name: String,
    read_only: bool,
}

impl Handler for Remote {
    async fn call(
        &self,
        arguments: Arguments<'_>,
        context: &mut ToolContext,
    ) -> Result<Output, ToolError> {
        let server = &self.connection.server;
        let mut request = CallToolRequestParams::new(self.name.clone());
        match arguments.json().to_exact_value() {
            Ok(Value::Object(arguments)) => request.arguments = Some(arguments),
            Ok(_) => {}
            Err(issue) => return Err(ToolError::invalid_arguments(vec![issue])),
        }
        for round in 0..MOST_ROUNDS {
            let response = match self.connection.call(request.clone()).await {
                Ok(response) => response,
                Err(Failure::Sent(error)) => return Err(self.failure(&error)),
                Err(Failure::NotSent(reason)) if round == 0 => {
                    return Err(self.not_sent(&reason));
                }
                // The server has had the earlier rounds.
                Err(Failure::NotSent(reason)) => return Err(self.no_result(&reason, false)),
            };
            let asked = match response {
                CallToolResponse::Complete(answer) => return result::convert(answer, server),
                CallToolResponse::InputRequired(asked) => asked,
                _ => return Err(self.failure(&ServiceError::UnexpectedResponse)),
            };
            let questions = asked.input_requests.unwrap_or_default();
            if questions.is_empty() {
                tokio::time::sleep(BUSY_PAUSE).await;
            }
            let answers = questions::answer(questions, &server.name, context).await?;
            request.input_responses = Some(answers).filter(|answers| !answers.is_empty());
            request.request_state = asked.request_state;
        }
        Err(self.failure(&ServiceError::InputRequiredRoundsExceeded {
            max_rounds: MOST_ROUNDS,
        }))
    }

    /// rmcp sends a `Value`, so a number that one would round is refused before consent is asked.
    fn verify(&self, arguments: Arguments<'_>) -> Vec<Issue> {
        arguments
            .json()
            .to_exact_value()
            .err()
            .into_iter()
            .collect()
    }
}

impl Remote {
    fn not_sent(&self, reason: &str) -> ToolError {
        let name = &self.connection.server.name;
        ToolError::failed(format!(
            "the call was not sent to the MCP server {name:?}: {reason}"
        ))
        .with_effect(Effect::Nothing)
        .transient()
    }

    fn failure(&self, error: &ServiceError) -> ToolError {
        let server = &self.connection.server;
        let name = &server.name;
        if let ServiceError::McpError(refusal) = error {
            let kind = match refusal.code {
                ErrorCode::INVALID_PARAMS => ErrorKind::InvalidArguments,
                _ => ErrorKind::Failed,
            };
            let reason = server.redact(&refusal.message);
            return ToolError::new(
                kind,
                format!("the MCP server {name:?} refused the call: {reason}"),
            );
        }
        self.no_result(
            &server.redact(root_cause(error)),
            error.is_authorization_required(),
        )
    }

    fn no_result(&self, reason: &str, was_turned_away: bool) -> ToolError {
        let name = &self.connection.server.name;
        let lost = format!("the MCP server {name:?} gave no result: {reason}");
        match self.read_only || was_turned_away {
            true => ToolError::failed(lost).with_effect(Effect::Nothing),
            false => ToolError::new(
                ErrorKind::OutcomeUnknown,
                format!("{lost}. The call may have taken effect; check before repeating it"),
            ),
        }
    }
}
