//! Calls to a server, over whichever session with it is live.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    self, CallToolRequest, CallToolRequestParams, CallToolResponse, CancelledNotificationParam,
    ClientRequest, ElicitationCapability, ProtocolVersion, RequestId, RequestMetaObject,
    ServerResult,
};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::sync::{SetOnce, watch};

use super::server::Server;
use super::supervisor::{Status, supervise};
use super::transport::{root_cause, start, was_never_sent};

/// How long a call waits for a server that is being started again.
const RESTART_WAIT: Duration = Duration::from_secs(10);

pub(super) struct Connection {
    pub server: Server,
    status: watch::Receiver<Status>,
    stop: Arc<SetOnce<()>>,
}

/// Why a round of a call has no answer.
pub(super) enum Failure {
    /// The server never had the request, for this reason.
    NotSent(String),
    Sent(ServiceError),
}

impl Connection {
    /// Connects and lists the server's tools. An error is the reason, with secrets blanked out.
    pub(super) async fn open(server: Server) -> Result<(Self, Vec<model::Tool>), String> {
        let (session, tools) = start(&server).await?;
        let (reporter, status) = watch::channel(Status::Started(session.peer().clone()));
        let stop = Arc::new(SetOnce::new());
        tokio::spawn(supervise(server.clone(), session, reporter, stop.clone()));
        Ok((
            Self {
                server,
                status,
                stop,
            },
            tools,
        ))
    }

    /// One round of a call. Dropping the future tells the server to cancel it.
    pub(super) async fn call(
        &self,
        params: CallToolRequestParams,
    ) -> Result<CallToolResponse, Failure> {
        let peer = self.live_peer().await.map_err(Failure::NotSent)?;
        send(&peer, params)
            .await
            .map_err(|error| match was_never_sent(&error) {
                true => Failure::NotSent(self.server.redact(root_cause(&error))),
                false => Failure::Sent(error),
            })
    }

    async fn live_peer(&self) -> Result<Peer<RoleClient>, String> {
        let mut status = self.status.clone();
        let settled = status.wait_for(|status| match status {
            Status::Started(peer) => !peer.is_transport_closed(),
            Status::Failed(_) => true,
        });
        // A call that times out cannot say that it was never sent, so this gives up first.
        let patience = self
            .server
            .call_timeout
            .map_or(RESTART_WAIT, |time| RESTART_WAIT.min(time / 2));
        match tokio::time::timeout(patience, settled).await {
            Ok(Ok(status)) => match &*status {
                Status::Started(peer) => Ok(peer.clone()),
                Status::Failed(reason) => {
                    Err(format!("it stopped, and did not start again: {reason}"))
                }
            },
            Ok(Err(_)) => Err("it has been closed".into()),
            Err(_) => Err("it stopped, and is being started again".into()),
        }
    }

    /// Fails the calls under way and waits until a child and its own children are gone.
    pub(super) async fn close(&self) {
        let _ = self.stop.set(());
        // The supervisor holds the sender until it has finished.
        let _ = self.status.clone().wait_for(|_| false).await;
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = self.stop.set(());
    }
}

async fn send(
    peer: &Peer<RoleClient>,
    params: CallToolRequestParams,
) -> Result<CallToolResponse, ServiceError> {
    let revision = peer.peer_info().map(|info| info.protocol_version.clone());
    if revision != Some(ProtocolVersion::V_2026_07_28) {
        return peer.call_tool_once(params).await;
    }
    // Only in this revision does a server's question say which call it is about, and so whom
    // to ask. Hence the capability goes with each call, and not in the handshake.
    let mut capabilities = model::ClientCapabilities::default();
    capabilities.elicitation = Some(ElicitationCapability::new());
    let mut meta = RequestMetaObject::new();
    meta.set_client_capabilities(capabilities);
    let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
    let options = PeerRequestOptions::no_options().with_meta(meta);
    let sent = peer.send_request_with_option(request, options).await?;
    let mut unanswered = CancelOnDrop(peer, Some(sent.id.clone()));
    let answer = sent.await_response().await;
    unanswered.1 = None;
    match answer? {
        ServerResult::CallToolResult(result) => Ok(CallToolResponse::Complete(result)),
        ServerResult::InputRequiredResult(asked) => Ok(CallToolResponse::InputRequired(asked)),
        _ => Err(ServiceError::UnexpectedResponse),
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
