//! The one HTTP layer under `http_request`, Figma, n8n and CoinGecko.
//!
//! [`Client`] sends one request with a deadline, a bounded body and retries. [`Service`] adds
//! what a JSON API needs: a base URL, a key, and errors that a model can act on.

// Each pack uses only part of this layer.
#![cfg_attr(
    not(all(
        feature = "figma",
        feature = "http",
        feature = "n8n",
        feature = "prices"
    )),
    allow(dead_code, unused_imports)
)]

mod client;
mod headers;
mod json;
mod method;
mod service;

pub(crate) use client::{Client, RawResponse, Request, Safety};
pub use headers::Headers;
pub use json::Json;
pub use method::Method;
pub(crate) use service::Service;
pub use service::SettingError;
