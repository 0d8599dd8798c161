//! A user's own rules, before and after every call.

use std::fmt;
use std::sync::Arc;

use crate::arguments::Arguments;
use crate::context::Caller;
use crate::error::ToolError;
use crate::output::Output;
use crate::platform::{BoxFuture, MaybeSend};
use crate::secrets::SecretArguments;
use crate::tool::Definition;

/// A call whose arguments have passed their schema, as a [`Hook`] sees it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct CallInfo<'a> {
    /// The tool.
    pub tool: &'a Definition,
    /// The checked arguments, secret ones included.
    pub arguments: Arguments<'a>,
    /// Who the call is made for.
    pub caller: &'a Caller,
    /// The id that the model or client gave the call.
    pub id: Option<&'a str>,
    pub(crate) secrets: Option<&'a Arc<SecretArguments>>,
}

impl CallInfo<'_> {
    /// The arguments for a log: JSON with sorted keys, and `[redacted]` for each secret.
    pub fn redacted_arguments(&self) -> String {
        match self.secrets {
            Some(secrets) => secrets.masked().to_owned(),
            None => self.arguments.json().canonical(),
        }
    }
}

impl fmt::Debug for CallInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallInfo")
            .field("tool", self.tool)
            .field("arguments", &format_args!("{}", self.redacted_arguments()))
            .field("caller", self.caller)
            .field("id", &self.id)
            .finish()
    }
}

/// Your own rule for every call. Give it to [`RegistryBuilder::hook`](crate::RegistryBuilder::hook).
pub trait Hook: Send + Sync + 'static {
    /// Runs ahead of consent, caches and replays. An error refuses the call.
    fn before(
        &self,
        call: CallInfo<'_>,
    ) -> impl Future<Output = Result<(), ToolError>> + MaybeSend {
        let _ = call;
        async { Ok(()) }
    }

    /// Sees every result, and may replace it. What the call committed stays committed.
    fn after(
        &self,
        call: CallInfo<'_>,
        result: Result<Output, ToolError>,
    ) -> impl Future<Output = Result<Output, ToolError>> + MaybeSend {
        let _ = call;
        async { result }
    }
}

pub(crate) trait ErasedHook: Send + Sync {
    fn before<'a>(&'a self, call: CallInfo<'a>) -> BoxFuture<'a, Result<(), ToolError>>;
    fn after<'a>(
        &'a self,
        call: CallInfo<'a>,
        result: Result<Output, ToolError>,
    ) -> BoxFuture<'a, Result<Output, ToolError>>;
}

impl<H: Hook> ErasedHook for H {
    fn before<'a>(&'a self, call: CallInfo<'a>) -> BoxFuture<'a, Result<(), ToolError>> {
        Box::pin(Hook::before(self, call))
    }

    fn after<'a>(
        &'a self,
        call: CallInfo<'a>,
        result: Result<Output, ToolError>,
    ) -> BoxFuture<'a, Result<Output, ToolError>> {
        Box::pin(Hook::after(self, call, result))
    }
}
