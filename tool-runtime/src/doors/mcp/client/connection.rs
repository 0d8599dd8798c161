//! One live session with a server.

use std::error::Error;
use std::path::Path;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{
    self, CallToolRequestParams, CallToolResult, ClientConfig, Implementation, ProtocolVersion,
};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{RoleClient, ServiceError};
use tokio::process::Command;
use tokio::sync::RwLock;

use super::server::{Endpoint, Server};

/// Stops a server whose cursors never end.
const MOST_PAGES: usize = 1_000;

/// What a program needs in order to find its interpreter.
const INHERITED: &[&str] = if cfg!(windows) {
    &["PATH", "PATHEXT", "SYSTEMROOT"]
} else {
    &["PATH"]
};

type Session = RunningService<RoleClient, ClientConfig>;

pub(super) struct Connection {
    pub server: Server,
    /// Calls share it; closing takes it whole.
    session: RwLock<Session>,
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
                    session: RwLock::new(session),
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

    pub(super) async fn is_closed(&self) -> bool {
        let session = self.session.read().await;
        session.is_closed() || session.is_transport_closed()
    }

    /// Dropping the future tells the server to cancel the call.
    pub(super) async fn call(
        &self,
        request: CallToolRequestParams,
    ) -> Result<CallToolResult, ServiceError> {
        self.session.read().await.call_tool(request).await
    }

    /// Fails the calls under way and waits until a child and its own children are gone.
    pub(super) async fn close(&self) {
        self.session.read().await.cancellation_token().cancel();
        let _ = self.session.write().await.close().await;
    }
}

async fn connect(endpoint: &Endpoint) -> Result<Session, String> {
    match endpoint {
        Endpoint::Stdio {
            program,
            args,
            env,
            directory,
        } => {
            let mut command = Command::new(program);
            let inherited = INHERITED
                .iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?)));
            command
                .args(args)
                .env_clear()
                .envs(inherited)
                .envs(env.iter().cloned())
                .kill_on_drop(true);
            if let Some(directory) = directory {
                if !directory.is_dir() {
                    return Err(format!("there is no directory {}", directory.display()));
                }
                command.current_dir(directory);
            }
            let child =
                TokioChildProcess::new(command).map_err(|error| not_started(program, &error))?;
            handshake(child).await
        }
        Endpoint::Http { url, headers } => {
            let is_http = |url: reqwest::Url| matches!(url.scheme(), "http" | "https");
            if !url.parse().is_ok_and(is_http) {
                return Err("its address must be an http:// or https:// URL".into());
            }
            let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
            for (name, value) in headers {
                let invalid = || format!("the header `{name}` holds characters that HTTP forbids");
                let mut value = HeaderValue::try_from(value.trim()).map_err(|_| invalid())?;
                value.set_sensitive(true);
                config
                    .custom_headers
                    .insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
            }
            // An application that has chosen its own provider keeps it.
            #[allow(
                deprecated,
                reason = "the post-quantum provider needs a C toolchain with cmake"
            )]
            let _ = rustls::crypto::ring::default_provider().install_default();
            // A redirect would carry the headers to a host that the operator never named.
            let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
            let client = client.build().map_err(|error| root_cause(&error))?;
            handshake(StreamableHttpClientTransport::with_client(client, config)).await
        }
    }
}

fn not_started(program: &Path, error: &std::io::Error) -> String {
    // What follows a space may be arguments, and a token among them.
    match program.to_string_lossy().split_once(' ') {
        Some((first, _)) => {
            format!("cannot start `{first} …`: {error}; arguments belong in `args`")
        }
        None => format!("cannot start `{}`: {error}", program.display()),
    }
}

async fn handshake<E, A>(transport: impl IntoTransport<RoleClient, E, A>) -> Result<Session, String>
where
    E: Error + Send + Sync + 'static,
{
    let us = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: Some(ProtocolVersion::V_2025_11_25),
    };
    let session =
        ClientConfig::new(Default::default(), us).serve_with_lifecycle(transport, lifecycle);
    session.await.map_err(explain)
}

fn explain(error: ClientInitializeError) -> String {
    match error {
        _ if error.is_authorization_required() => {
            "it wants credentials; send an Authorization header".into()
        }
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => explain(*fallback),
        ClientInitializeError::ConnectionClosed(_) => {
            "it closed the connection without answering".into()
        }
        ClientInitializeError::TransportError { error, .. } => root_cause(&*error.error),
        other => other.to_string(),
    }
}

/// The outer layers name rmcp's types and repeat the address; the innermost says what happened.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&cause| cause.source());
    causes.last().unwrap_or(error).to_string()
}
