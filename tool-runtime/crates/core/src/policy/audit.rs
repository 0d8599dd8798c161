//! Which calls go on the audit trail, and with what outcome.

use super::{CallInfo, Environment, RegisteredTool};
use crate::audit::Outcome;
use crate::context::trail::{Draft, Trail};
use crate::error::{Effect, ErrorKind, ToolError};
use crate::output::Output;
use crate::platform::BoxFuture;

impl RegisteredTool {
    /// Whether an error puts a call on record that was not on it yet.
    pub(super) fn audits(&self, error: &ToolError) -> bool {
        self.policy().audit
            || error.kind() == ErrorKind::Denied
            || error.kind() == ErrorKind::RateLimited && self.may_write()
    }

    /// Records how a call ended. Its caller gets the result even if this fails, since the tool has run.
    #[inline(never)]
    pub(crate) fn record_end<'a>(
        &'a self,
        call: CallInfo<'a>,
        trail: Option<&'a Trail>,
        result: Result<&'a Output, &'a ToolError>,
        environment: &'a Environment,
    ) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            let Some(auditor) = &environment.auditor else {
                return;
            };
            let fresh = trail.is_none().then(|| {
                let (kind, name) = (call.tool.address.noun(), &call.tool.name);
                let draft = Draft::new(kind, name, call.caller, call.redacted_arguments());
                Trail::new(auditor, call.caller, call.secrets, draft)
            });
            let Some(trail) = trail.or(fresh.as_ref()) else {
                return;
            };
            let did_nothing = result.is_err_and(|error| error.effect() == Effect::Nothing);
            // A tool that refuses seldom says that it did nothing.
            let is_refusal = result.is_err_and(|error| {
                matches!(error.kind(), ErrorKind::Denied | ErrorKind::RateLimited)
                    && (did_nothing || !trail.may_act() && error.effect() != Effect::Done)
            });
            let outcome = match result {
                Ok(_) => Outcome::Succeeded,
                Err(error) if error.kind() == ErrorKind::Pending => Outcome::Started,
                Err(_) if is_refusal => Outcome::Refused,
                Err(_) => Outcome::Failed,
            };
            trail.ended(result, self.may_write() && !did_nothing && !is_refusal);
            if let Err(error) = trail.write(outcome).await {
                tracing::warn!(%error, tool = call.tool.name, "the outcome of a call is not on the audit trail");
            }
        })
    }
}
