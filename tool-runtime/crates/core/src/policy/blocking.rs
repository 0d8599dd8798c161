//! Runs a tool on a thread where it holds up no other call.

use std::pin::pin;
use std::sync::Arc;

use tokio::runtime::Handle;

use super::Environment;
use super::nesting::Enclosing;
use super::supervise::{self, CancelOnDrop};
use crate::arguments::Arguments;
use crate::context::{Cancellation, Run, ToolContext};
use crate::error::{ErrorKind, ToolError};
use crate::output::Output;
use crate::tool::Tool;

/// A thread cannot be stopped. When this future is dropped, the tool runs on until it next waits
/// or returns, and takes its context, with all that it wrote, with it.
pub(super) async fn run(
    tool: &Tool,
    arguments: Arguments<'_>,
    context: &mut Option<ToolContext>,
    run: &Arc<Run>,
    environment: &Arc<Environment>,
) -> Result<Output, ToolError> {
    let (tool, document, environment) =
        (tool.clone(), arguments.to_document(), environment.clone());
    let (mut lent, abandoned, span) = (
        context.take(),
        Cancellation::new(),
        tracing::Span::current(),
    );
    let _abandon = CancelOnDrop(Some(abandoned.clone()));
    let (enclosing, run) = (Enclosing::current(), run.clone());
    let thread = tokio::task::spawn_blocking(move || {
        let _entered = span.enter();
        let result = Handle::current().block_on(async {
            let arguments = Arguments::new(&document);
            let run = pin!(supervise::run(
                &tool,
                arguments,
                lent.as_mut(),
                &run,
                &environment.services
            ));
            let run = pin!(enclosing.around(run));
            supervise::unless_cancelled(Some(&abandoned), pin!(supervise::isolated(run))).await
        });
        (result.flatten(), lent)
    });
    let shut_down = |_| ToolError::new(ErrorKind::Cancelled, "the runtime is shutting down");
    let (result, returned) = thread.await.map_err(shut_down)?;
    *context = returned;
    result
}
