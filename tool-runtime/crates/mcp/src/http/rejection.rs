//! Refusing a request before its message is read.

use axum::http::header::{HeaderName, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;

use super::response;
use crate::server::{Fault, Reply};

/// An HTTP error, sent with its message as a JSON-RPC error.
#[derive(Debug)]
pub struct Rejection {
    status: StatusCode,
    message: String,
    header: Option<(HeaderName, HeaderValue)>,
}

impl Rejection {
    /// Any status. The client sees `message`.
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            header: None,
        }
    }

    /// A 401 that asks for a bearer token.
    pub fn unauthorized(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, message).challenge(HeaderValue::from_static("Bearer"))
    }

    /// A 503 for a request that found its user's share of something taken.
    pub(super) fn busy(why: &str) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, format!("{why}; try again"))
            .with_header(RETRY_AFTER, HeaderValue::from_static("1"))
    }

    /// Sets `WWW-Authenticate`, for instance to point an OAuth client at your metadata.
    #[must_use]
    pub fn challenge(self, value: HeaderValue) -> Self {
        self.with_header(WWW_AUTHENTICATE, value)
    }

    pub(super) fn with_header(self, name: HeaderName, value: HeaderValue) -> Self {
        Self {
            header: Some((name, value)),
            ..self
        }
    }

    pub(super) fn into_response(self) -> Response {
        let mut body = Vec::new();
        Reply::Fault(None, Fault::invalid_request(self.message)).write(&mut body);
        let mut response = response::json(self.status, body.into());
        response.headers_mut().extend(self.header);
        response
    }
}
