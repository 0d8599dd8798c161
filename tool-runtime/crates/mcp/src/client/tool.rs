//! A server's tool, as one of ours.

use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::{self, ErrorCode, InputRequiredResult};
use serde_json::json;
use tool_runtime_core::json::Json;
use tool_runtime_core::{
    Arguments, BuildError, Definition, Effect, ErrorKind, Handler, Hints, Issue, Output, Tool,
    ToolContext, ToolError,
};

use super::connection::Connection;
use super::link::{LinkError, Request};
use super::listing::Listing;
use super::result::Promise;
use super::transport::root_cause;
use super::{ImportError, names, questions, result};

/// How often a server may send one call back, with a question or because it is busy.
const MOST_ROUNDS: usize = 10;
const BUSY_PAUSE: Duration = Duration::from_millis(250);

/// Makes a tool of each entry that is wanted, or says why it cannot.
pub(super) fn all(
    listing: Listing,
    connection: &Arc<Connection>,
) -> Vec<Result<Listed, ImportError>> {
    let server = &connection.server;
    let failure = |tool, reason| Err(ImportError::of_server(&server.name, tool, reason));
    let mut made = Vec::new();
    made.extend(listing.cut_short.map(|reason| {
        failure(
            None,
            server.redact(format!("the end of its list of tools is missing: {reason}")),
        )
    }));
    // A misspelled exclusion would otherwise offer the tool unnoticed.
    for name in server.only.iter().flatten().chain(&server.except) {
        if !listing.tools.iter().any(|tool| tool.name == *name) {
            let reason =
                "it is named as one to include or exclude, but the server has no such tool";
            made.push(failure(Some(name), reason.into()));
        }
    }
    let names = names::portable(&server.name, listing.tools.iter().map(|tool| &*tool.name));
    let named = names.into_iter().zip(listing.tools);
    for (name, listed) in named.filter(|(_, listed)| server.wants(&listed.name)) {
        let own_name = listed.name.to_string();
        let tool = match own_name.is_empty() {
            true => Err("an entry of its list has no name, or cannot be read".into()),
            false => imported(name, listed, connection).map_err(|error| error.to_string()),
        };
        made.push(match tool {
            Ok(tool) => Ok(Listed { own_name, tool }),
            Err(reason) => Err(ImportError::of_server(
                &server.name,
                Some(&own_name),
                reason,
            )),
        });
    }
    made
}

/// A tool, and the server's own name for it.
#[derive(Clone)]
pub(super) struct Listed {
    pub own_name: String,
    pub tool: Tool,
}

fn imported(
    name: String,
    listed: model::Tool,
    connection: &Arc<Connection>,
) -> Result<Tool, BuildError> {
    let server = &connection.server;
    let hints = listed.annotations.unwrap_or_default();
    let is_said = |text: &String| !text.trim().is_empty();
    let title = listed.title.into_iter().chain(hints.title).find(is_said);
    let description = listed.description.map(String::from).filter(is_said);
    let description = description.or_else(|| title.clone());
    let description =
        description.unwrap_or_else(|| format!("The {} tool of {}.", listed.name, server.name));

    let mut input_schema = Arc::unwrap_or_clone(listed.input_schema);
    // Arguments are an object in MCP, whatever the schema says.
    input_schema.insert("type".into(), json!("object"));
    let mut definition = Definition::new(name, description)
        .with_input_schema(input_schema.into())
        .with_tags([&server.name]);
    definition.output_schema = listed
        .output_schema
        .map(|schema| Arc::unwrap_or_clone(schema).into());
    definition.title = title;
    definition.meta = listed.meta.map(|meta| meta.0).unwrap_or_default();
    let mut icons = listed.icons.into_iter().flatten().map(|icon| icon.src);
    definition.icon =
        icons.find(|uri| uri.starts_with("https://") || uri.starts_with("data:image/"));
    let is_destructive = hints.destructive_hint == Some(true);
    definition = definition.with_hints(Hints {
        read_only: hints.read_only_hint.map(|hint| hint && !is_destructive),
        idempotent: hints.idempotent_hint,
        destructive: hints.destructive_hint,
        open_world: hints.open_world_hint,
    });
    definition.policy.confirm = !definition.read_only;
    if server.trusted {
        definition = definition.without_confirm();
    }
    definition.policy.timeout = server.call_timeout;

    let remote = Remote {
        connection: connection.clone(),
        name: listed.name.into_owned(),
        read_only: definition.read_only,
        promise: Promise::of(definition.output_schema.as_ref()),
    };
    Tool::remote(definition, format!("MCP server {:?}", server.name), remote)
}

struct Remote {
    connection: Arc<Connection>,
    name: String,
    read_only: bool,
    promise: Promise,
}

impl Handler for Remote {
    async fn call(
        &self,
        arguments: Arguments<'_>,
        context: &mut ToolContext,
    ) -> Result<Output, ToolError> {
        let server = &self.connection.server;
        if let Some(issue) = arguments.json().rounding_issue() {
            return Err(ToolError::invalid_arguments(vec![issue]));
        }
        let mut request = Request {
            tool: &self.name,
            arguments: arguments.json(),
            answers: None,
            state: None,
        };
        for round in 0..MOST_ROUNDS {
            let answer = match self.connection.link().await {
                Ok(link) => link.call(&request).await,
                Err(reason) => Err(LinkError::NotSent(reason)),
            };
            let answer = answer.map_err(|failure| self.explain(failure, round))?;
            let result = answer.root();
            let asked = match result.get("resultType").and_then(Json::as_str) {
                Some("input_required") => serde_json::from_str(&result.to_string()).ok(),
                Some("task") => None,
                _ => return result::convert(result, self.promise, server),
            };
            let asked: InputRequiredResult =
                asked.ok_or_else(|| self.failure(&ServiceError::UnexpectedResponse))?;
            let questions = asked.input_requests.unwrap_or_default();
            if questions.is_empty() {
                tokio::time::sleep(BUSY_PAUSE).await;
            }
            let answers = questions::answer(questions, &server.name, context).await?;
            request.answers = Some(answers).filter(|answers| !answers.is_empty());
            request.state = asked.request_state;
        }
        Err(self.failure(&ServiceError::InputRequiredRoundsExceeded {
            max_rounds: MOST_ROUNDS,
        }))
    }

    /// Most servers read a number as a float, so one that would be rounded is refused before consent is asked.
    fn verify(&self, arguments: Arguments<'_>) -> Vec<Issue> {
        Vec::from_iter(arguments.json().rounding_issue())
    }
}

impl Remote {
    fn explain(&self, failure: LinkError, round: usize) -> ToolError {
        let server = &self.connection.server;
        match failure {
            LinkError::Sent(error) => self.failure(&error),
            LinkError::NotSent(reason) if round == 0 => self.not_sent(&server.redact(reason)),
            // The server has had the earlier rounds.
            LinkError::NotSent(reason) => self.no_result(&server.redact(reason), false),
            LinkError::Unreadable => {
                self.no_result("its answer is too long, or is not JSON", false)
            }
        }
    }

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
