//! Starting a child or an HTTP client, and agreeing on a revision with the server behind it.

use std::error::Error;
use std::sync::Arc;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
    RunningService,
};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::{ClientHandler, RoleClient, ServiceError};
use tokio::sync::Notify;

use super::http::HttpClient;
use super::link::Link;
use super::listing::{self, Listing};
use super::pipe::{Pipe, PipeTransport};
use super::server::{Endpoint, Server};

pub(super) type Session = RunningService<RoleClient, Client>;

/// Our side of a session.
#[derive(Default)]
pub(super) struct Client {
    pipe: Option<Arc<Pipe>>,
    list_changed: Arc<Notify>,
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(Default::default(), identity())
            .with_protocol_version(ProtocolVersion::V_2025_11_25)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.list_changed.notify_one();
    }
}

pub(super) fn identity() -> Implementation {
    Implementation::new("tool-runtime", env!("CARGO_PKG_VERSION"))
}

/// Connects and lists the server's tools. An error is the reason, with secrets blanked out.
pub(super) async fn start(server: &Server) -> Result<(Session, Link, Listing), String> {
    let starting = async {
        let mut session = connect(server.endpoint.as_ref()?).await?;
        match listing::list(session.peer()).await {
            Ok(listing) => {
                let link = link(&session);
                Ok((session, link, listing))
            }
            Err(reason) => {
                let _ = session.close().await;
                Err(reason)
            }
        }
    };
    match tokio::time::timeout(server.start_timeout, starting).await {
        Ok(started) => started.map_err(|reason: String| server.redact(reason)),
        Err(_) => Err(format!(
            "it did not list its tools within {:?}",
            server.start_timeout
        )),
    }
}

fn link(session: &Session) -> Link {
    let (peer, client) = (session.peer(), session.service());
    let revision = peer.peer_info().map(|info| info.protocol_version.clone());
    Link {
        peer: peer.clone(),
        pipe: client.pipe.clone(),
        is_modern: revision == Some(ProtocolVersion::V_2026_07_28),
        list_changed: client.list_changed.clone(),
    }
}

async fn connect(endpoint: &Endpoint) -> Result<Session, String> {
    let probe = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: Some(ProtocolVersion::V_2025_11_25),
    };
    match handshake(endpoint, probe).await? {
        Ok(session) => Ok(session),
        Err(error @ ClientInitializeError::NoCompatibleProtocolVersion { .. }) => {
            Err(explain(error))
        }
        // rmcp falls back after an error answer, but some older servers exit at the probe, or
        // answer it with an empty success.
        Err(_) => handshake(endpoint, ClientLifecycleMode::Initialize)
            .await?
            .map_err(explain),
    }
}

/// The outer error is ours, from before anything was sent.
async fn handshake(
    endpoint: &Endpoint,
    lifecycle: ClientLifecycleMode,
) -> Result<Result<Session, ClientInitializeError>, String> {
    let mut client = Client::default();
    Ok(match endpoint {
        Endpoint::Stdio(program) => {
            let transport = PipeTransport::start(program)?;
            client.pipe = Some(transport.pipe.clone());
            client.serve_with_lifecycle(transport, lifecycle).await
        }
        Endpoint::Http { url, headers } => {
            client
                .serve_with_lifecycle(http(url, headers)?, lifecycle)
                .await
        }
    })
}

fn http(
    url: &str,
    headers: &[(String, String)],
) -> Result<StreamableHttpClientTransport<HttpClient>, String> {
    let is_http = |url: reqwest::Url| matches!(url.scheme(), "http" | "https");
    if !url.parse().is_ok_and(is_http) {
        return Err("its address must be an http:// or https:// URL".into());
    }
    let mut config = StreamableHttpClientTransportConfig::with_uri(url);
    for (name, value) in headers {
        let invalid = || format!("the header `{name}` holds characters that HTTP forbids");
        let name = HeaderName::try_from(name).map_err(|_| invalid())?;
        let mut value = HeaderValue::try_from(value.trim()).map_err(|_| invalid())?;
        value.set_sensitive(true);
        config.custom_headers.insert(name, value);
    }
    let client = tool_runtime_core::http_client::build(|builder| builder)
        .map_err(|error| error.to_string())?;
    Ok(StreamableHttpClientTransport::with_client(
        HttpClient(client),
        config,
    ))
}

fn explain(error: ClientInitializeError) -> String {
    const CLOSED: &str = "it closed the connection without answering";
    match error {
        _ if error.is_authorization_required() => {
            "it wants other credentials; check its Authorization header".into()
        }
        ClientInitializeError::ConnectionClosed(_) => CLOSED.into(),
        // A child that exits at once may be gone before the first message is written.
        ClientInitializeError::TransportError { error, .. }
            if error.error.is::<std::io::Error>() =>
        {
            CLOSED.into()
        }
        ClientInitializeError::TransportError { error, .. } => root_cause(&*error.error),
        other => other.to_string(),
    }
}

/// Whether a request failed before the server could have had any of it.
pub(super) fn is_refused_connection(error: &ServiceError) -> bool {
    let ServiceError::TransportSend(failure) = error else {
        return false;
    };
    causes(&*failure.error)
        .any(|cause| cause.downcast_ref().is_some_and(reqwest::Error::is_connect))
}

/// The outer layers name rmcp's types and repeat the address; the innermost says what happened.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&cause| match cause.downcast_ref() {
        // This variant does not give its cause as a source.
        Some(StreamableHttpError::<reqwest::Error>::Client(inner)) => Some(inner as _),
        _ => cause.source(),
    })
}
