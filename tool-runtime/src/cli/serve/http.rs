//! `serve --http`.

use std::net::SocketAddr;

use tokio::net::{TcpListener, lookup_host};

use super::Serve;
use crate::ToolError;
use crate::cli::console::{CommandError, note};
use crate::cli::{Options, interrupt};
use crate::mcp::{BearerTokens, Http, Server};

const TOKENS_VARIABLE: &str = "TOOL_RUNTIME_TOKENS";
const OPEN_FILES: u64 = 8192;

impl Serve {
    pub(super) async fn http(
        &self,
        address: &str,
        server: Server,
        has_scopes: bool,
        options: &Options,
    ) -> Result<(), CommandError> {
        // The usual soft limit of 1,024 files would allow few connections. Failing only does that.
        let _ = rlimit::increase_nofile_limit(OPEN_FILES);
        let advice =
            format!("give USER=TOKEN entries with `--tokens FILE` or in {TOKENS_VARIABLE}");
        let oauth = self.oauth_issuer.as_deref().zip(self.public_url.as_deref());
        let tokens = self.read_tokens()?;
        let hides_scoped = has_scopes && oauth.is_none() && tokens.is_none();
        let http = match (oauth, tokens, &options.token_needed_because) {
            (Some(_), Some(_), _) => {
                return Err(CommandError::Usage(format!(
                    "give `--oauth-issuer` or tokens (`--tokens`, {TOKENS_VARIABLE}), not both"
                )));
            }
            (Some((issuer, public_url)), None, _) => with_oauth(server, issuer, public_url)?,
            (None, Some(tokens), _) => Http::new(server, tokens),
            (None, None, None) => {
                // Any program on this machine can connect, so it is not taken for the operator.
                Http::local(server.caller(options.caller().scopes([""; 0])))
            }
            (None, None, Some(reason)) => {
                return Err(CommandError::Usage(format!(
                    "HTTP needs authentication because {reason}; {advice}"
                )));
            }
        };
        let http = self
            .public_host
            .iter()
            .fold(http, |http, name| http.public_host(name));
        let is_origin = |origin: &&String| origin.contains("://") && !origin.contains('*');
        if let Some(other) = self.allow_origin.iter().find(|origin| !is_origin(origin)) {
            return Err(CommandError::Usage(format!(
                "`--allow-origin {other}` is not one origin; write each like https://app.example.com"
            )));
        }
        let http = self
            .allow_origin
            .iter()
            .fold(http, |http, origin| http.allow_origin(origin));

        let address = resolve(address).await?;
        http.check_address(address)
            .map_err(|error| CommandError::Usage(format!("{error}; {advice}")))?;
        let listener = TcpListener::bind(address)
            .await
            .map_err(|error| ToolError::failed(format!("cannot listen on {address}: {error}")))?;
        let stop = interrupt::watch()?;
        note(format_args!(
            "Serving MCP at http://{}/mcp",
            listener.local_addr()?
        ));
        if hides_scoped {
            note(format_args!(
                "note: whatever needs a scope is hidden, since nobody has a token; {advice}"
            ));
        }
        Ok(http.serve(listener, stop.cancelled()).await?)
    }

    fn read_tokens(&self) -> Result<Option<BearerTokens>, CommandError> {
        let (source, text) = match (&self.tokens, std::env::var_os(TOKENS_VARIABLE)) {
            // The path is not repeated, in case a token was given in its place.
            (Some(path), _) => ("the `--tokens` file", crate::text_file::read_private(path)),
            (None, Some(text)) => (TOKENS_VARIABLE, Ok(text.to_string_lossy().into())),
            (None, None) => return Ok(None),
        };
        let text =
            text.map_err(|error| CommandError::Usage(format!("cannot read {source}: {error}")))?;
        text.parse()
            .map(Some)
            .map_err(|error| CommandError::Usage(format!("{source}: {error}")))
    }
}

#[cfg(feature = "oauth")]
fn with_oauth(server: Server, issuer: &str, public_url: &str) -> Result<Http, CommandError> {
    let oauth = crate::mcp::OAuth::new(issuer, public_url);
    let oauth = oauth.map_err(|error| CommandError::Usage(error.to_string()))?;
    Ok(Http::oauth(server, oauth))
}

#[cfg(not(feature = "oauth"))]
fn with_oauth(_: Server, _: &str, _: &str) -> Result<Http, CommandError> {
    let message = "this program was built without tool-runtime's `oauth` feature";
    Err(CommandError::Usage(message.into()))
}

async fn resolve(address: &str) -> Result<SocketAddr, CommandError> {
    if let Ok(port) = address.trim_start_matches(':').parse() {
        return Ok(SocketAddr::from(([127, 0, 0, 1], port)));
    }
    let host_and_port = address
        .trim_start_matches("http://")
        .trim_end_matches("/mcp")
        .trim_end_matches('/');
    // Where a name has both, clients that try only one address try IPv4.
    let found = lookup_host(host_and_port)
        .await
        .ok()
        .and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| {
        CommandError::Usage(format!(
            "`--http {address}` is not a PORT or a known HOST:PORT"
        ))
    })
}
