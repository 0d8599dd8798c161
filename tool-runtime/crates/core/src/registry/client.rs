//! Tools that only a client implements: the server hands it the call, and checks its answer.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Call, Catalog, Registry};
use crate::context::Caller;
use crate::error::PendingCall;
use crate::error::{ErrorKind, ToolError};
use crate::json::{Document, MAX_NESTING};
use crate::limits::Limits;
use crate::output::{Content, Output};

impl Registry {
    /// This registry's tools together with those that only a client implements, for a loop that
    /// has a client to ask. Like [`only`](Self::only), it does not follow later changes.
    ///
    /// A call to such a tool is checked, consented to and counted like any other. It then ends
    /// with an error that holds a [`PendingCall`], whose answer goes to [`resume`](Self::resume).
    #[must_use]
    pub fn with_client_tools(&self) -> Self {
        let catalog = self.catalog();
        let mut offered = Catalog::of(catalog.all().cloned().collect());
        offered.library.adopt_completions(&catalog.library);
        offered.unavailable = catalog.unavailable.clone();
        self.having(offered)
    }

    /// Turns a client's answer into the pending call's result.
    ///
    /// The answer is JSON text: `{"output": ..}`, or `{"error": {"kind": .., "message": ..}}`.
    ///
    /// # Errors
    /// The client's own error, or [`ErrorKind::InvalidResult`] for an answer that is malformed or
    /// breaks the output schema.
    pub async fn resume(
        &self,
        pending: &PendingCall,
        caller: &Caller,
        answer: &str,
    ) -> Result<Output, ToolError> {
        let name = pending.name();
        let found = self.catalog().find_on_either_side(name).ok().cloned();
        let entry = (found.filter(|entry| self.permits(caller, entry.tool.definition())))
            .ok_or_else(|| self.absent(name, caller))?;
        if !entry.tool.definition().client_only {
            let message = format!("the tool `{name}` does not run on the client");
            return Err(ToolError::new(ErrorKind::UnknownTool, message));
        }
        let mut call = Call::new(name, pending.arguments()).caller(caller.clone());
        call.0.id = pending.id().map(str::to_owned);
        call.0.client_result = Some(Box::new(read_answer(answer, self.limits())));
        let offered = Self::with(Catalog::of(vec![entry]), self.runtime.clone());
        offered.run(call).await
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Answer<'a> {
    #[serde(
        borrow,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "even_null"
    )]
    output: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    content: Vec<Content>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ToolError>,
}

fn even_null<'de, D: serde::Deserializer<'de>>(
    value: D,
) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(value).map(Some)
}

/// A result in the form that [`Registry::resume`] takes, for a client written in Rust.
#[must_use]
pub fn client_answer(result: &Result<Output, ToolError>) -> String {
    let answer = match result {
        Ok(output) => Answer {
            output: output
                .structured()
                .and_then(|json| serde_json::from_str(json).ok()),
            content: output.blocks().to_vec(),
            error: None,
        },
        Err(error) => Answer {
            error: Some(error.clone()),
            ..Answer::default()
        },
    };
    serde_json::to_string(&answer).expect("an answer has only text keys")
}

fn read_answer(text: &str, limits: &Limits) -> Result<Output, ToolError> {
    // The limit is on the result, which `check_result` measures without what is around it.
    const ENVELOPE: usize = 1024;
    if text.len() > limits.result_bytes.saturating_add(ENVELOPE) {
        return Err(ToolError::limit_exceeded(
            "the client's answer is too long",
            "result_bytes",
            limits.result_bytes,
        ));
    }
    let malformed = |reason: &dyn std::fmt::Display| {
        let reason = crate::error::excerpt(&reason.to_string(), 200);
        let message = format!(
            "the client's answer is malformed, so the tool may or may not have run: {reason}"
        );
        ToolError::new(ErrorKind::InvalidResult, message)
    };
    let Answer {
        output,
        content,
        error,
    } = serde_json::from_str(text).map_err(|error| malformed(&error))?;
    match (output, content.is_empty(), error) {
        (None, true, Some(error)) if error.kind() != ErrorKind::Pending => Err(error),
        (None, false, None) => Ok(Output::content(content)),
        (Some(json), no_blocks, None) => {
            let document =
                Document::parse(json.get(), MAX_NESTING).map_err(|error| malformed(&error))?;
            let output = Output::from_json(document.root().to_string());
            Ok(if no_blocks {
                output
            } else {
                output.with_blocks(content)
            })
        }
        _ => Err(malformed(&"it needs either an `output` or a final `error`")),
    }
}
