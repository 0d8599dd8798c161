//! What every HTTP client in this crate starts from.

use std::error::Error;

use reqwest::{Client, ClientBuilder, redirect};

/// A client on rustls that follows no redirects.
pub(crate) fn client(
    configure: impl FnOnce(ClientBuilder) -> ClientBuilder,
) -> Result<Client, String> {
    // This fails only when the application has chosen a provider, which then serves us too.
    #[allow(deprecated, reason = "ring builds without cmake")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder()
        .user_agent(concat!("tool-runtime/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none());
    configure(builder)
        .build()
        .map_err(|error| format!("cannot set up HTTP: {}", root_cause(&error)))
}

pub(crate) fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(error.source(), |&cause| cause.source())
}

/// The innermost cause. reqwest's own message holds the URL, which may hold a secret.
pub(crate) fn root_cause(error: &reqwest::Error) -> String {
    causes(error)
        .last()
        .map_or_else(|| "no cause given".into(), ToString::to_string)
}
