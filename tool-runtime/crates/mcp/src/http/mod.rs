//! MCP over Streamable HTTP.

mod auth;
mod body;
mod connections;
mod cors;
mod endpoint;
mod headers;
mod listen;
#[cfg(feature = "oauth")]
mod oauth;
mod origin;
mod pools;
mod rejection;
mod repoll;
mod response;
mod session;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::routing::any;

pub use auth::{Authenticator, BearerTokens, InvalidToken};
#[cfg(feature = "oauth")]
pub use oauth::{Claims, OAuth};
pub use rejection::Rejection;

use super::server::{Dispatcher, Server};
use auth::ErasedAuthenticator;
use origin::Origins;
use pools::Pools;

const PATH: &str = "/mcp";

/// A [`Server`] on Streamable HTTP, at `/mcp`.
///
/// It keeps nothing about a client between requests, so replicas that share a store need no sticky
/// sessions. [`serve`](Self::serve) it, or mount its [`router`](Self::router) in your own app.
///
/// ```no_run
/// use tool_runtime::mcp::{BearerTokens, Http, Server, stop_signal};
///
/// # async fn serve(registry: tool_runtime::Registry) -> Result<(), Box<dyn std::error::Error>> {
/// let tokens: BearerTokens = std::env::var("TOKENS")?.parse()?;
/// let listener = tokio::net::TcpListener::bind("0.0.0.0:8080").await?;
/// Http::new(Server::new(registry), tokens)
///     .public_host("tools.example.com")
///     .serve(listener, stop_signal()?)
///     .await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Http {
    dispatcher: Arc<Dispatcher>,
    authenticator: Option<Arc<dyn ErasedAuthenticator>>,
    #[cfg(feature = "oauth")]
    protected: Option<Arc<oauth::ProtectedResource>>,
    origins: Origins,
    pools: Arc<Pools>,
    client_timeout: Duration,
}

impl Http {
    /// An endpoint for the users that `authenticator` recognises.
    pub fn new(server: Server, authenticator: impl Authenticator) -> Self {
        Self {
            authenticator: Some(Arc::new(authenticator)),
            ..Self::local(server)
        }
    }

    /// An endpoint without authentication, for programs on this machine only.
    pub fn local(server: Server) -> Self {
        let dispatcher = Dispatcher::new(server, true);
        Self {
            pools: Pools::new(dispatcher.registry().limits()),
            dispatcher,
            authenticator: None,
            #[cfg(feature = "oauth")]
            protected: None,
            origins: Origins::default(),
            client_timeout: Duration::from_secs(30),
        }
    }

    /// Accepts requests for this host name, on any port. Others are refused, against DNS
    /// rebinding; `localhost` needs no naming, nor does an IP address when there is authentication.
    pub fn public_host(mut self, name: &str) -> Self {
        self.origins.add_host(name);
        self
    }

    /// Accepts requests from web pages at this origin, such as `https://app.example.com`, and
    /// sends the CORS headers that their browsers need.
    pub fn allow_origin(mut self, origin: &str) -> Self {
        self.origins.add_origin(origin);
        self
    }

    /// Sets how long a client may take to send a body. Under [`serve`](Self::serve) this also
    /// bounds sending headers, staying idle, and leaving a response unread. 30 seconds by default.
    pub fn client_timeout(mut self, timeout: Duration) -> Self {
        self.client_timeout = timeout;
        self
    }

    /// A router with the route `/mcp`, to merge or nest in an app. With OAuth it also has the
    /// metadata's routes, which belong at the app's root: merge it.
    ///
    /// Call [`drain`](Self::drain) when the app shuts down, or open streams will hold it up.
    pub fn router<S: Clone + Send + Sync + 'static>(&self) -> Router<S> {
        let http = Arc::new(self.clone());
        let router = Router::new().route(
            PATH,
            any(move |request: Request| async move { http.respond(request, None).await }),
        );
        #[cfg(feature = "oauth")]
        if let Some(protected) = self.protected.clone() {
            let paths = protected.metadata_paths();
            let metadata = any(move |request: Request| async move {
                protected.metadata(&request.into_parts().0)
            });
            return (paths.iter())
                .fold(router, |router, path| router.route(path, metadata.clone()));
        }
        router
    }

    /// Refuses new requests, ends open streams, and waits for running calls. Those that outlast
    /// the [drain time](Server::drain_time) are cancelled.
    pub async fn drain(&self) {
        self.dispatcher.drain().await;
    }
}
