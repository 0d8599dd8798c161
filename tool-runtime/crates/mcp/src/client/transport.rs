//! Starting a child or an HTTP client, and agreeing on a revision with the server behind it.

use std::error::Error;
use std::path::Path;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{self, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{RoleClient, ServiceError};
use tokio::process::Command;

use super::http::RedactingClient;
use super::server::{Endpoint, Program, Server};

pub(super) type Session = RunningService<RoleClient, ClientConfig>;

/// What a program needs in order to find its interpreter.
const INHERITED: &[&str] = if cfg!(windows) {
    &["PATH", "PATHEXT", "SYSTEMROOT"]
} else {
    &["PATH"]
};

/// Stops a server whose cursors never end.
const MOST_PAGES: usize = 1_000;

/// Connects and lists the server's tools. An error is the reason, with secrets blanked out.
pub(super) async fn start(server: &Server) -> Result<(Session, Vec<model::Tool>), String> {
    let starting = async {
        let mut session = connect(server.endpoint.as_ref()?).await?;
        match session.list_all_tools_with_max_pages(MOST_PAGES).await {
            Ok(listed) => Ok((session, listed.items)),
            Err(error) => {
                let _ = session.close().await;
                Err(format!("it did not list its tools: {}", root_cause(&error)))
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
    let us = Implementation::new("tool-runtime", env!("CARGO_PKG_VERSION"));
    let client = ClientConfig::new(Default::default(), us)
        .with_protocol_version(ProtocolVersion::V_2025_11_25);
    Ok(match endpoint {
        Endpoint::Stdio(program) => {
            client
                .serve_with_lifecycle(child(program)?, lifecycle)
                .await
        }
        Endpoint::Http { url, headers } => {
            client
                .serve_with_lifecycle(http(url, headers)?, lifecycle)
                .await
        }
    })
}

fn child(program: &Program) -> Result<TokioChildProcess, String> {
    let mut command = Command::new(&program.path);
    let inherited = INHERITED
        .iter()
        .filter_map(|name| Some((name, std::env::var_os(name)?)));
    command
        .env_clear()
        .envs(inherited)
        .envs(program.env.iter().cloned());
    command.args(&program.args).kill_on_drop(true);
    if let Some(directory) = &program.directory {
        if !directory.is_dir() {
            return Err(format!("there is no directory {}", directory.display()));
        }
        command.current_dir(directory);
    }
    TokioChildProcess::new(command).map_err(|error| not_started(&program.path, &error))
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

fn http(
    url: &str,
    headers: &[(String, String)],
) -> Result<StreamableHttpClientTransport<RedactingClient>, String> {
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
        RedactingClient(client),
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

/// Whether a request failed before the server could have had all of it.
pub(super) fn was_never_sent(error: &ServiceError) -> bool {
    let ServiceError::TransportSend(failure) = error else {
        return false;
    };
    // A bare I/O error comes from writing to a child's input.
    failure.error.is::<std::io::Error>()
        || causes(&*failure.error)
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
