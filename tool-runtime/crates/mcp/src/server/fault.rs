//! JSON-RPC errors: faults of the request, as opposed to failures of a tool.

use serde_json::{Value, json};
use tool_runtime_core::ToolError;
use tool_runtime_core::frontend::InsufficientScope;
use tool_runtime_core::text::excerpt;

use super::revision::Revision;

#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) kind: FaultKind,
    message: String,
    data: Option<Box<Value>>,
    /// Why what was asked for is hidden. Only OAuth's challenge tells the client.
    #[cfg_attr(
        not(feature = "oauth"),
        expect(dead_code, reason = "only OAuth reads it")
    )]
    pub(crate) insufficient_scope: Option<InsufficientScope>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    NotJson,
    InvalidRequest,
    UnknownMethod(Revision),
    /// A modern request lacks the `_meta` fields that stand in for a handshake.
    MissingMeta,
    InvalidParams,
    Internal,
    #[cfg(feature = "http")]
    HeaderMismatch,
    MissingCapability,
    UnsupportedVersion,
}

impl Fault {
    #[cold]
    pub(crate) fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            data: None,
            insufficient_scope: None,
        }
    }

    pub(crate) fn invalid_request(message: impl Into<String>) -> Self {
        Self::new(FaultKind::InvalidRequest, message)
    }

    pub(super) fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(FaultKind::InvalidParams, message)
    }

    /// Keeps the cause of the error that this stands for, if that is a lack of scopes.
    pub(super) fn because(self, error: &ToolError) -> Self {
        Self {
            insufficient_scope: InsufficientScope::behind(error).cloned(),
            ..self
        }
    }

    pub(crate) fn unsupported_version(requested: &str) -> Self {
        let (requested, supported) = (
            excerpt(requested, 40),
            Revision::NEWEST_FIRST.map(Revision::name),
        );
        let message = format!(
            "protocol version {requested:?} is not one of {}",
            supported.join(", ")
        );
        Self::new(FaultKind::UnsupportedVersion, message)
            .with_data(json!({ "supported": supported, "requested": requested }))
    }

    pub(super) fn with_data(self, data: Value) -> Self {
        Self {
            data: Some(Box::new(data)),
            ..self
        }
    }

    pub(super) fn to_json(&self) -> Value {
        let code = match self.kind {
            FaultKind::NotJson => -32700,
            FaultKind::InvalidRequest => -32600,
            FaultKind::UnknownMethod(_) => -32601,
            FaultKind::MissingMeta | FaultKind::InvalidParams => -32602,
            FaultKind::Internal => -32603,
            #[cfg(feature = "http")]
            FaultKind::HeaderMismatch => -32020,
            FaultKind::MissingCapability => -32021,
            FaultKind::UnsupportedVersion => -32022,
        };
        match &self.data {
            Some(data) => json!({ "code": code, "message": self.message, "data": data }),
            None => json!({ "code": code, "message": self.message }),
        }
    }
}
