//! One live session with a server.

use rmcp::model::{
    self, CallToolRequest, CallToolRequestParams, CallToolResponse, CancelledNotificationParam,
    ClientRequest, ElicitationCapability, ProtocolVersion, RequestId, RequestMetaObject,
    ServerResult,
};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::sync::Mutex;

use super::server::Server;
use super::transport::{Session, connect, root_cause};

/// Stops a server whose cursors never end.
const MOST_PAGES: usize = 1_000;

pub(super) struct Connection {
    pub server: Server,
    peer: Peer<RoleClient>,
    session: Mutex<Session>,
}

impl Connection {
    /// Connects and lists the server's tools. An error is the reason, with secrets blanked out.
    pub(super) async fn open(server: Server) -> Result<(Self, Vec<model::Tool>), String> {
        let opening = async {
            let mut session = connect(server.endpoint.as_ref()?).await?;
            match session.list_all_tools_with_max_pages(MOST_PAGES).await {
                Ok(listed) => Ok((session, listed.items)),
                Err(error) => {
                    let _ = session.close().await;
                    Err(format!("it did not list its tools: {}", root_cause(&error)))
                }
            }
        };
        match tokio::time::timeout(server.start_timeout, opening).await {
            Ok(Ok((session, tools))) => Ok((
                Self {
                    server,
                    peer: session.peer().clone(),
                    session: Mutex::new(session),
                },
                tools,
            )),
            Ok(Err(reason)) => Err(server.redact(reason)),
            Err(_) => Err(format!(
                "it did not list its tools within {:?}",
                server.start_timeout
            )),
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.peer.is_transport_closed()
    }

    /// One round of a call. Dropping the future tells the server to cancel it.
    pub(super) async fn call(
        &self,
        params: CallToolRequestParams,
    ) -> Result<CallToolResponse, ServiceError> {
        let revision = self
            .peer
            .peer_info()
            .map(|info| info.protocol_version.clone());
        if revision != Some(ProtocolVersion::V_2026_07_28) {
            return self.peer.call_tool_once(params).await;
        }
        // Only in this revision does a server's question say which call it is about, and so whom
        // to ask. Hence the capability goes with each call, and not in the handshake.
        let mut capabilities = model::ClientCapabilities::default();
        capabilities.elicitation = Some(ElicitationCapability::new());
        let mut meta = RequestMetaObject::new();
        meta.set_client_capabilities(capabilities);
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
        let options = PeerRequestOptions::no_options().with_meta(meta);
        let sent = self.peer.send_request_with_option(request, options).await?;
        let mut unanswered = CancelOnDrop(&self.peer, Some(sent.id.clone()));
        let answer = sent.await_response().await;
        unanswered.1 = None;
        match answer? {
            ServerResult::CallToolResult(result) => Ok(CallToolResponse::Complete(result)),
            ServerResult::InputRequiredResult(asked) => Ok(CallToolResponse::InputRequired(asked)),
            _ => Err(ServiceError::UnexpectedResponse),
        }
    }

    /// Fails the calls under way and waits until a child and its own children are gone.
    pub(super) async fn close(&self) {
        let _ = self.session.lock().await.close().await;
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
