//! The calls of one model turn.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use super::{Call, Registry};
use crate::error::ToolError;
use crate::output::Output;
use crate::sync::locked;

impl Registry {
    /// Runs calls side by side, except that those which may write one session's state run in the
    /// order given. The results are in the order of the calls, whichever fail.
    pub async fn run_batch<'a>(
        &self,
        calls: impl IntoIterator<Item = Call<'a>>,
    ) -> Vec<Result<Output, ToolError>> {
        let due = Arc::new(Mutex::new(Due::default()));
        let start = |(index, call)| {
            let waker = Waker::from(Arc::new(Member {
                index,
                due: due.clone(),
            }));
            waker.wake_by_ref();
            Some((Box::pin(self.run(call)), waker))
        };
        let mut running: Vec<_> = calls.into_iter().enumerate().map(start).collect();
        let mut results = vec![None; running.len()];
        let mut unfinished = running.len();
        poll_fn(|task| {
            let woken = {
                let mut due = locked(&due);
                due.batch = Some(task.waker().clone());
                std::mem::take(&mut due.members)
            };
            for index in woken {
                if let Some((call, waker)) = &mut running[index]
                    && let Poll::Ready(result) = call.as_mut().poll(&mut Context::from_waker(waker))
                {
                    (results[index], running[index]) = (Some(result), None);
                    unfinished -= 1;
                }
            }
            if unfinished == 0 {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
        results.into_iter().flatten().collect()
    }
}

/// The calls that can go on. Polling only these keeps a long batch from taking quadratic time.
#[derive(Default)]
struct Due {
    members: Vec<usize>,
    batch: Option<Waker>,
}

struct Member {
    index: usize,
    due: Arc<Mutex<Due>>,
}

impl Wake for Member {
    fn wake(self: Arc<Self>) {
        let batch = {
            let mut due = locked(&self.due);
            due.members.push(self.index);
            due.batch.take()
        };
        batch.into_iter().for_each(Waker::wake);
    }
}
