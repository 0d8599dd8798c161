//! The calls of one model turn.

use std::future::poll_fn;
use std::task::Poll;

use super::{Call, Registry};
use crate::error::ToolError;
use crate::output::Output;

impl Registry {
    /// Runs calls side by side. The results are in the order of the calls, whichever fail.
    pub async fn run_batch<'a>(
        &self,
        calls: impl IntoIterator<Item = Call<'a>>,
    ) -> Vec<Result<Output, ToolError>> {
        let mut running: Vec<_> = calls
            .into_iter()
            .map(|call| (Box::pin(self.run(call)), None))
            .collect();
        poll_fn(|task| {
            for (call, result) in running.iter_mut().filter(|(_, result)| result.is_none()) {
                if let Poll::Ready(ready) = call.as_mut().poll(task) {
                    *result = Some(ready);
                }
            }
            if running.iter().any(|(_, result)| result.is_none()) {
                return Poll::Pending;
            }
            Poll::Ready(running.drain(..).filter_map(|(_, result)| result).collect())
        })
        .await
    }
}
