//! An OAuth resource server: it says where to get a token, and checks the ones that it is given.

mod issuer;
mod signatures;
mod token;
mod verified;

use std::net::IpAddr;
use std::sync::Arc;

use axum::http::header::ACCESS_CONTROL_ALLOW_ORIGIN;
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use reqwest::Url;
use serde_json::json;
use tool_runtime_core::frontend::InsufficientScope;
use tool_runtime_core::{Caller, Registry, ToolError};

use super::auth::bearer_token;
use super::origin::is_loopback;
use super::{Authenticator, Http, PATH, Rejection, cors};
use crate::server::Server;
use issuer::Issuer;
pub use token::Claims;
use token::Refusal;

const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

/// Accepts one issuer's JWTs for this server. A token's subject is the user, its `scope` or `scp`
/// has the caller's scopes, and its [`Claims`] are attached to the caller.
///
/// ```no_run
/// use tool_runtime::mcp::{Http, OAuth, Server};
///
/// # fn serve(registry: tool_runtime::Registry) -> Result<(), tool_runtime::ToolError> {
/// let oauth = OAuth::new("https://login.example.com", "https://tools.example.com/mcp")?;
/// let http = Http::oauth(Server::new(registry), oauth);
/// # Ok(()) }
/// ```
#[must_use]
pub struct OAuth {
    issuer: Arc<Issuer>,
    /// The endpoint, as clients reach it.
    resource: Url,
    /// The address as the operator wrote it, which is an audience too.
    public_url: Url,
    requested_scopes: Option<Vec<String>>,
}

impl OAuth {
    /// `public_url` is the endpoint as clients reach it; without a path it stands for `/mcp`. The
    /// issuer is first contacted when a token comes.
    ///
    /// # Errors
    /// When an address is not HTTPS or on loopback, or has a login, a query or a fragment.
    pub fn new(issuer: &str, public_url: &str) -> Result<Self, ToolError> {
        let public_url = identifier("the public URL", public_url)?;
        let mut resource = public_url.clone();
        resource.set_path(match public_url.path().trim_end_matches('/') {
            "" => PATH,
            path => path,
        });
        Ok(Self {
            issuer: Arc::new(Issuer::new(issuer.trim())?),
            resource,
            public_url,
            requested_scopes: None,
        })
    }

    /// Sets the scopes that a client asks for at first. By default they are all that the registry
    /// needs, since a client is not shown what its token does not cover.
    pub fn requested_scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.requested_scopes = Some(scopes.into_iter().map(Into::into).collect());
        self
    }

    fn is_audience(&self, audience: &str) -> bool {
        Url::parse(audience).is_ok_and(|audience| {
            [&self.resource, &self.public_url].iter().any(|own| {
                own.as_str().trim_end_matches('/') == audience.as_str().trim_end_matches('/')
            })
        })
    }
}

/// Parses the address that names an issuer or a server.
fn identifier(what: &str, text: &str) -> Result<Url, ToolError> {
    let is_bare = |url: &Url| {
        let has_login = !url.username().is_empty() || url.password().is_some();
        !has_login && url.query().is_none() && url.fragment().is_none()
    };
    let url = Url::parse(text).ok();
    url.filter(|url| is_secure(url) && is_bare(url)).ok_or_else(|| {
        ToolError::failed(format!(
            "{what} must be an https address (or http on loopback) without a login, a query or a fragment"
        ))
    })
}

/// Whether nobody on the way can read or change what goes to this address.
fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || url.scheme() == "http" && is_local(url)
}

fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(is_loopback)
}

impl Http {
    /// An endpoint for the holders of an issuer's tokens. It also publishes its metadata under
    /// `/.well-known/oauth-protected-resource`, and takes the public URL's host as a public host.
    pub fn oauth(server: Server, oauth: OAuth) -> Self {
        let http = Self::local(server).public_host(oauth.resource.as_str());
        let protected = Arc::new(ProtectedResource {
            oauth,
            registry: http.dispatcher.registry().clone(),
        });
        Self {
            authenticator: Some(protected.clone()),
            protected: Some(protected),
            ..http
        }
    }
}

pub(super) struct ProtectedResource {
    oauth: OAuth,
    registry: Registry,
}

impl ProtectedResource {
    /// Where clients look for the metadata, the place that the challenges name first.
    pub(super) fn metadata_paths(&self) -> Vec<String> {
        let paths = [self.oauth.resource.path(), PATH, ""];
        let mut paths = paths.map(|path| format!("{METADATA_PATH}{path}")).to_vec();
        paths.dedup();
        paths
    }

    /// It is public, so any page may read it.
    pub(super) fn metadata(&self, request: &Parts) -> Response {
        let mut metadata = json!({
            "resource": self.oauth.resource.as_str(),
            "authorization_servers": [self.oauth.issuer.name()],
            "bearer_methods_supported": ["header"],
        });
        let scopes = self.requested_scopes();
        if !scopes.is_empty() {
            metadata["scopes_supported"] = scopes.into();
        }
        let mut response = match request.method {
            Method::GET | Method::HEAD => {
                super::response::json(StatusCode::OK, metadata.to_string().into())
            }
            Method::OPTIONS => cors::preflight(request),
            _ => StatusCode::METHOD_NOT_ALLOWED.into_response(),
        };
        (response.headers_mut()).insert(ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
        response
    }

    /// The `WWW-Authenticate` of a 403.
    pub(super) fn step_up(&self, lack: &InsufficientScope) -> HeaderValue {
        self.challenge(Some("insufficient_scope"), lack.needed())
    }

    fn requested_scopes(&self) -> Vec<String> {
        let requested = self.oauth.requested_scopes.clone();
        requested.unwrap_or_else(|| self.registry.scopes().into_iter().collect())
    }

    fn challenge(&self, error: Option<&str>, scopes: &[String]) -> HeaderValue {
        let resource = &self.oauth.resource;
        let origin = resource.origin().ascii_serialization();
        let metadata = format!("{origin}{METADATA_PATH}{}", resource.path());
        let parameters = [
            error.map(|error| format!("error={error:?}")),
            (!scopes.is_empty()).then(|| format!("scope={:?}", scopes.join(" "))),
            Some(format!("resource_metadata={metadata:?}")),
        ];
        let parameters: Vec<_> = parameters.into_iter().flatten().collect();
        let challenge = format!("Bearer {}", parameters.join(", "));
        challenge
            .try_into()
            .expect("control characters are escaped")
    }
}

impl Authenticator for ProtectedResource {
    async fn authenticate(&self, request: &Parts) -> Result<Caller, Rejection> {
        let challenged = |rejection: Rejection, error| {
            rejection.challenge(self.challenge(error, &self.requested_scopes()))
        };
        let token = bearer_token(request).map_err(|absent| challenged(absent, None))?;
        token::verify(token, &self.oauth)
            .await
            .map_err(|refusal| match refusal {
                Refusal::Invalid(why) => challenged(
                    Rejection::unauthorized(format!("the token {why}")),
                    Some("invalid_token"),
                ),
                // A 401 would make the client throw away a token that may be good.
                Refusal::NoKeys => Rejection::busy("the issuer's keys cannot be fetched"),
            })
    }
}
