//! One session with a server, as calls use it.

use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CancelledNotificationParam, ClientCapabilities,
    ClientRequest, CustomResult, ElicitationCapability, InputResponses, ProtocolVersion, RequestId,
    RequestMetaObject, ServerResult,
};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::sync::Notify;
use tool_runtime_core::json::{Json, write_string};

use super::message::{self, Parsed};
use super::pipe::Pipe;
use super::transport::{identity, is_refused_connection, root_cause};

pub(super) struct Link {
    pub peer: Peer<RoleClient>,
    /// For a child.
    pub pipe: Option<Arc<Pipe>>,
    /// Whether it speaks revision 2026-07-28.
    pub is_modern: bool,
    pub list_changed: Arc<Notify>,
}

/// One round of a call.
pub(super) struct Request<'a> {
    pub tool: &'a str,
    pub arguments: Json<'a>,
    pub answers: Option<InputResponses>,
    pub state: Option<String>,
}

/// Why a round of a call has no result.
pub(super) enum LinkError {
    /// The server never had the request, for this reason.
    NotSent(String),
    Sent(ServiceError),
    Unreadable,
}

/// Only in revision 2026-07-28 does a server's question say which call it is about, and so whom to
/// ask. Hence the capability goes with each call, and not in the handshake.
fn modern_meta() -> RequestMetaObject {
    let mut capabilities = ClientCapabilities::default();
    capabilities.elicitation = Some(ElicitationCapability::new());
    let mut meta = RequestMetaObject::new();
    meta.set_protocol_version(ProtocolVersion::V_2026_07_28);
    meta.set_client_info(identity());
    meta.set_client_capabilities(capabilities);
    meta
}

impl Link {
    pub(super) fn is_open(&self) -> bool {
        !self.peer.is_transport_closed() && self.pipe.as_ref().is_none_or(|pipe| pipe.is_open())
    }

    /// Dropping the future tells the server to cancel the call.
    pub(super) async fn call(&self, request: &Request<'_>) -> Result<Parsed, LinkError> {
        match &self.pipe {
            Some(pipe) => pipe.call(&self.params_text(request)).await,
            // Boxed, so that a call to a child does not carry room for it.
            None => Box::pin(self.call_through_rmcp(request)).await,
        }
    }

    fn params_text(&self, request: &Request<'_>) -> String {
        static META: LazyLock<String> = LazyLock::new(|| json!(modern_meta()).to_string());
        let mut text = String::with_capacity(512);
        text += r#"{"name":"#;
        write_string(request.tool, |part| text += part);
        let _ = write!(text, r#","arguments":{}"#, request.arguments);
        if let Some(answers) = &request.answers {
            let _ = write!(text, r#","inputResponses":{}"#, json!(answers));
        }
        if let Some(state) = &request.state {
            let _ = write!(text, r#","requestState":{}"#, json!(state));
        }
        if self.is_modern {
            text.extend([r#","_meta":"#, &META]);
        }
        text + "}"
    }

    async fn call_through_rmcp(&self, request: &Request<'_>) -> Result<Parsed, LinkError> {
        let mut params = CallToolRequestParams::new(request.tool.to_owned());
        if let Ok(Value::Object(arguments)) = request.arguments.to_exact_value() {
            params.arguments = Some(arguments);
        }
        params.input_responses.clone_from(&request.answers);
        params.request_state.clone_from(&request.state);
        let mut options = PeerRequestOptions::no_options();
        options.meta = self.is_modern.then(modern_meta);
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
        let failure = |error| match is_refused_connection(&error) {
            true => LinkError::NotSent(root_cause(&error)),
            false => LinkError::Sent(error),
        };
        let sent = self.peer.send_request_with_option(request, options).await;
        let sent = sent.map_err(failure)?;
        let mut unanswered = CancelOnDrop(&self.peer, Some(sent.id.clone()));
        let answer = sent.await_response().await;
        unanswered.1 = None;
        let text = match answer.map_err(failure)? {
            // Our HTTP client passes a result through rmcp as its text.
            ServerResult::CustomResult(CustomResult(Value::String(text))) => text,
            typed => json!(typed).to_string(),
        };
        message::parse(text.into()).map_err(|_| LinkError::Unreadable)
    }
}

struct CancelOnDrop<'a>(&'a Peer<RoleClient>, Option<RequestId>);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.1.take(), tokio::runtime::Handle::try_current()) {
            let (peer, notice) = (
                self.0.clone(),
                CancelledNotificationParam::new(Some(id), None),
            );
            runtime.spawn(async move { peer.notify_cancelled(notice).await });
        }
    }
}
