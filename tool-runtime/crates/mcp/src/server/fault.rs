//! JSON-RPC errors: faults of the request, as opposed to failures of a tool.

use serde_json::{Value, json};
use tool_runtime_core::frontend::InsufficientScope;
use tool_runtime_core::text::excerpt;
use tool_runtime_core::{ErrorKind, ToolError};

use super::revision::Revision;

const MAX_ECHOED_URI: usize = 2048;

/// Boxed, so that results stay small on the path where nothing fails.
#[derive(Debug)]
pub(crate) struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: FaultKind,
    message: String,
    data: Option<Value>,
    insufficient_scope: Option<InsufficientScope>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    NotJson,
    InvalidRequest,
    UnknownMethod(Revision),
    /// A modern request lacks the `_meta` fields that stand in for a handshake.
    MissingMeta,
    InvalidParams,
    /// A legacy client's read of a URI at which there is nothing.
    ResourceNotFound,
    Internal,
    #[cfg(feature = "http")]
    HeaderMismatch,
    MissingCapability,
    UnsupportedVersion,
}

impl Fault {
    #[cold]
    pub(crate) fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            data: None,
            insufficient_scope: None,
        }))
    }

    pub(crate) fn kind(&self) -> FaultKind {
        self.0.kind
    }

    /// Why what was asked for is hidden. Only OAuth's challenge tells the client.
    #[cfg_attr(
        not(feature = "oauth"),
        expect(dead_code, reason = "only OAuth reads it")
    )]
    pub(crate) fn insufficient_scope(&self) -> Option<&InsufficientScope> {
        self.0.insufficient_scope.as_ref()
    }

    pub(crate) fn invalid_request(message: impl Into<String>) -> Self {
        Self::new(FaultKind::InvalidRequest, message)
    }

    pub(super) fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(FaultKind::InvalidParams, message)
    }

    /// Keeps the cause of the error that this stands for, if that is a lack of scopes.
    pub(super) fn because(mut self, error: &ToolError) -> Self {
        self.0.insufficient_scope = InsufficientScope::behind(error).cloned();
        self
    }

    /// The failure of anything but a tool, since only a tool's result can say that it failed.
    pub(super) fn of_call(error: &ToolError) -> Self {
        let kind = match error.kind() {
            ErrorKind::NotFound | ErrorKind::InvalidArguments => FaultKind::InvalidParams,
            _ => FaultKind::Internal,
        };
        let mut data = json!({ "tool-runtime/error": error });
        if let Some(delay) = error.retry_delay() {
            data["tool-runtime/retryAfterMs"] = (delay.as_micros().div_ceil(1000).try_into())
                .unwrap_or(u64::MAX)
                .into();
        }
        Self::new(kind, error.to_string())
            .with_data(data)
            .because(error)
    }

    pub(super) fn of_read(error: &ToolError, uri: &str, revision: Revision) -> Self {
        let mut fault = Self::of_call(error);
        if error.kind() == ErrorKind::NotFound && !revision.is_modern() {
            fault.0.kind = FaultKind::ResourceNotFound;
        }
        if let Some(data) = &mut fault.0.data {
            data["uri"] = excerpt(uri, MAX_ECHOED_URI).into();
        }
        fault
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

    pub(super) fn with_data(mut self, data: Value) -> Self {
        self.0.data = Some(data);
        self
    }

    pub(super) fn to_json(&self) -> Value {
        let code = match self.kind() {
            FaultKind::NotJson => -32700,
            FaultKind::InvalidRequest => -32600,
            FaultKind::UnknownMethod(_) => -32601,
            FaultKind::MissingMeta | FaultKind::InvalidParams => -32602,
            FaultKind::ResourceNotFound => -32002,
            FaultKind::Internal => -32603,
            #[cfg(feature = "http")]
            FaultKind::HeaderMismatch => -32020,
            FaultKind::MissingCapability => -32021,
            FaultKind::UnsupportedVersion => -32022,
        };
        let Details { message, data, .. } = &*self.0;
        match data {
            Some(data) => json!({ "code": code, "message": message, "data": data }),
            None => json!({ "code": code, "message": message }),
        }
    }
}
