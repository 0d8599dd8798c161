//! Refusing a request before its message is read.

use axum::http::header::{HeaderName, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;

use super::response;
use crate::doors::mcp::server::{Fault, Reply};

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
        let mut response =
            response::json(&Reply::Fault(None, Fault::invalid_request(self.message)));
        *response.status_mut() = self.status;
        response.headers_mut().extend(self.header);
        response
    }
}
