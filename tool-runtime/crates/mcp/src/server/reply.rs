//! Responses, written straight into a transport's buffer.

use serde_json::Value;
use tool_runtime_core::{Actions, BoxFuture, Content, Output, PromptMessage, ToolError};

use super::fault::{Fault, FaultKind};
use super::id::Id;
use super::listing::{NOT_CACHEABLE, Page};
use super::revision::Revision;
use super::write::{put, put_text};

pub(crate) enum Reply {
    Result(Id, Payload),
    /// The id is absent when it could not be read.
    Fault(Option<Id>, Fault),
    Batch(Vec<Reply>),
}

pub(crate) enum Payload {
    Json(Value),
    Page(Page),
    Contents(Revision, Output),
    Messages(Revision, Output),
    Call(Revision, Result<Output, ToolError>),
}

/// The reply to a message, if it gets one.
pub(crate) enum Outcome {
    Now(Option<Reply>),
    Later(BoxFuture<'static, Option<Reply>>),
}

impl Outcome {
    pub(super) fn later(work: impl Future<Output = Option<Reply>> + Send + 'static) -> Self {
        Self::Later(Box::pin(work))
    }

    pub(super) fn fault(id: Option<Id>, fault: Fault) -> Self {
        Self::Now(Some(Reply::Fault(id, fault)))
    }
}

impl Reply {
    pub(super) fn to(id: Id, body: Result<Payload, Fault>) -> Self {
        match body {
            Ok(body) => Self::Result(id, body),
            Err(fault) => Self::Fault(Some(id), fault),
        }
    }

    /// The bytes of the call's result in it, if any.
    pub(super) fn result_bytes(&self) -> usize {
        match self {
            Self::Result(
                _,
                Payload::Call(_, Ok(output))
                | Payload::Contents(_, output)
                | Payload::Messages(_, output),
            ) => output.size(),
            _ => 0,
        }
    }

    /// What is sent in its place when there is no room to hold it.
    pub(crate) fn dropped(&self) -> Self {
        let id = match self {
            Self::Result(id, _) => Some(id.clone()),
            Self::Fault(id, _) => id.clone(),
            Self::Batch(replies) => {
                return Self::Batch(replies.iter().map(Self::dropped).collect());
            }
        };
        let message = "the request was carried out, but its reply was dropped: \
            too many large replies are waiting to be read";
        Self::Fault(id, Fault::new(FaultKind::Internal, message))
    }

    /// Appends the response as one line of JSON, without the line's end.
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Result(id, body) => {
                out.extend_from_slice(br#"{"jsonrpc":"2.0","id":"#);
                put(out, id);
                out.extend_from_slice(br#","result":"#);
                match body {
                    Payload::Json(result) => put(out, result),
                    Payload::Page(page) => page.write(out),
                    Payload::Contents(revision, output) => write_contents(out, *revision, output),
                    Payload::Messages(revision, output) => write_messages(out, *revision, output),
                    Payload::Call(revision, outcome) => write_call(out, *revision, outcome),
                }
                out.push(b'}');
            }
            Self::Fault(id, fault) => {
                out.extend_from_slice(br#"{"jsonrpc":"2.0""#);
                // MCP has no null id, and its SDKs refuse a message with one.
                if let Some(id) = id {
                    out.extend_from_slice(br#","id":"#);
                    put(out, id);
                }
                out.extend_from_slice(br#","error":"#);
                put(out, &fault.to_json());
                out.push(b'}');
            }
            Self::Batch(replies) => {
                for (index, reply) in replies.iter().enumerate() {
                    out.push(if index == 0 { b'[' } else { b',' });
                    reply.write(out);
                }
                out.push(b']');
            }
        }
    }
}

fn write_contents(out: &mut Vec<u8>, revision: Revision, output: &Output) {
    out.extend_from_slice(br#"{"contents":["#);
    for contents in output.resources() {
        let members = [
            (r#"{"uri":"#, Some(&contents.uri)),
            (r#","mimeType":"#, contents.mime_type.as_ref()),
            (r#","text":"#, contents.text.as_ref()),
            (r#","blob":"#, contents.blob.as_ref()),
        ];
        for (key, value) in members {
            if let Some(value) = value {
                out.extend_from_slice(key.as_bytes());
                put_text(out, value);
            }
        }
        out.extend_from_slice(b"},");
    }
    out.pop_if(|last| *last == b',');
    out.push(b']');
    if revision.is_modern() {
        out.extend_from_slice(NOT_CACHEABLE);
    }
    out.push(b'}');
}

fn write_messages(out: &mut Vec<u8>, revision: Revision, output: &Output) {
    out.extend_from_slice(br#"{"messages":"#);
    if !revision.has_audio()
        && let Ok(mut messages) = output.parse::<Vec<PromptMessage>>()
    {
        for message in &mut messages {
            if let Content::Audio { .. } = message.content {
                message.content = Content::text(message.content.to_text());
            }
        }
        put(out, &messages);
    } else {
        out.extend_from_slice(output.json().as_bytes());
    }
    if revision.is_modern() {
        out.extend_from_slice(br#","resultType":"complete""#);
    }
    out.push(b'}');
}

fn write_call(out: &mut Vec<u8>, revision: Revision, outcome: &Result<Output, ToolError>) {
    out.extend_from_slice(br#"{"content":["#);
    match outcome {
        Ok(output) => write_output(out, revision, output),
        Err(error) => write_error(out, error),
    }
    if revision.is_modern() {
        out.extend_from_slice(br#","resultType":"complete""#);
    }
    out.push(b'}');
}

fn write_output(out: &mut Vec<u8>, revision: Revision, output: &Output) {
    let json = output.structured();
    // Many clients show the model nothing but `content`, so the value is repeated there as text.
    if let Some(json) = json {
        out.extend_from_slice(br#"{"type":"text","text":"#);
        if json.starts_with('"') {
            out.extend_from_slice(json.as_bytes());
        } else {
            put_text(out, json);
        }
        out.push(b'}');
    }
    for (index, block) in output.blocks().iter().enumerate() {
        if index > 0 || json.is_some() {
            out.push(b',');
        }
        match block {
            Content::Audio { .. } if !revision.has_audio() => {
                put(out, &Content::text(block.to_text()))
            }
            _ => put(out, block),
        }
    }
    out.push(b']');
    if let Some(json) = json.filter(|json| revision.is_modern() || json.starts_with('{')) {
        out.extend_from_slice(br#","structuredContent":"#);
        out.extend_from_slice(json.as_bytes());
    }
    if !output.actions().is_empty() {
        write_actions(out, output.actions());
    }
}

fn write_actions(out: &mut Vec<u8>, actions: &Actions) {
    out.extend_from_slice(br#","_meta":{"tool-runtime/actions":{"artifactDelta":"#);
    put(out, &actions.artifact_delta);
    out.extend_from_slice(br#","escalate":"#);
    put(out, &actions.escalate);
    out.extend_from_slice(br#","skipSummarization":"#);
    put(out, &actions.skip_summarization);
    out.extend_from_slice(br#","transferToAgent":"#);
    put(out, &actions.transfer_to_agent);
    // Values stay on the server: state is where tools keep what the client must not see.
    let keys = actions.state_delta.keys();
    out.extend_from_slice(br#","stateKeys":["#);
    for key in keys.filter(|key| !key.starts_with("app:")) {
        put_text(out, key);
        out.push(b',');
    }
    out.pop_if(|last| *last == b',');
    out.extend_from_slice(b"]}}");
}

fn write_error(out: &mut Vec<u8>, error: &ToolError) {
    // Some clients drop `isError`, so the text has to say it.
    put(out, &Content::text(format!("Error: {error}")));
    out.extend_from_slice(br#"],"isError":true,"_meta":{"tool-runtime/error":"#);
    put(out, error);
    if let Some(delay) = error.retry_delay() {
        out.extend_from_slice(br#","tool-runtime/retryAfterMs":"#);
        put(out, &delay.as_micros().div_ceil(1000));
    }
    out.push(b'}');
}
