//! The HTTP client that imported servers and the shipped tools start from.

use std::error::Error;
use std::sync::Arc;

use reqwest::{Client, ClientBuilder, Response, redirect};
use rustls::ClientConfig;
use rustls::crypto::{CryptoProvider, ring};
use rustls_platform_verifier::BuilderVerifierExt;

use crate::error::ToolError;

/// A client that trusts the system's certificates and follows no redirects, as `configure` leaves it.
///
/// It uses the program's rustls provider if there is one, and does not install one if there is not.
///
/// # Errors
/// When the certificates cannot be loaded, or `configure` sets something unusable.
pub fn build(configure: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Result<Client, ToolError> {
    let failure = |error: &(dyn Error + 'static)| {
        ToolError::failed(format!("cannot set up HTTP: {}", root_cause(error)))
    };
    #[allow(deprecated, reason = "ring builds without cmake")]
    let provider = (CryptoProvider::get_default().cloned())
        .unwrap_or_else(|| Arc::new(ring::default_provider()));
    let tls = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .and_then(BuilderVerifierExt::with_platform_verifier)
        .map_err(|error| failure(&error))?;
    let builder = Client::builder()
        .tls_backend_preconfigured(tls.with_no_client_auth())
        .user_agent(concat!("tool-runtime/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none());
    configure(builder).build().map_err(|error| failure(&error))
}

/// The whole body, or `None` as soon as it is longer than `max_bytes`.
///
/// # Errors
/// When the connection fails.
pub async fn read_body(
    mut response: Response,
    max_bytes: usize,
) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > max_bytes {
            return Ok(None);
        }
    }
    Ok(Some(body))
}

/// An error and then its causes.
pub fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    crate::error::links(error)
}

/// The text of the innermost cause. reqwest's own message holds the URL, which may hold a secret.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let innermost = causes(error).last().unwrap_or(error);
    match innermost.is::<reqwest::Error>() {
        true => "no cause given".into(),
        false => innermost.to_string(),
    }
}
