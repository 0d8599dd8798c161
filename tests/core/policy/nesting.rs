//! Calls that are made from within other calls.

use std::sync::{Arc, OnceLock};

use serde_json::json;
use tool_runtime::{
    Call, CallInfo, Caller, Hook, Output, Registry, RegistryBuilder, ToolContext, ToolError,
    discover, tool,
};

#[derive(Clone, Default)]
struct Itself(Arc<OnceLock<Registry>>);

impl Itself {
    fn build(&self, builder: RegistryBuilder) -> &Registry {
        self.0
            .get_or_init(|| builder.provide(self.clone()).build().unwrap())
    }

    /// Calls the first of these tools, which calls the next.
    async fn relay(
        &self,
        path: &[String],
        call: impl FnOnce(Call) -> Call,
    ) -> Result<Output, ToolError> {
        let arguments = json!({ "path": path[1..] });
        self.0
            .get()
            .unwrap()
            .run(call(Call::new(&*path[0], arguments)))
            .await
    }
}

/// Counts.
#[tool]
async fn count(_path: Vec<String>, ctx: &mut ToolContext) -> Result<(), ToolError> {
    ctx.state_mut().update("n", |n: u32| n + 1)
}

/// Calls on while it may write.
#[tool(timeout = "5s")]
async fn writer(
    path: Vec<String>,
    #[inject] itself: &Itself,
    _ctx: &mut ToolContext,
) -> Result<Output, ToolError> {
    tokio::task::yield_now().await;
    itself.relay(&path, |call| call).await
}

/// Calls on from another thread.
#[tool(blocking)]
async fn worker(path: Vec<String>, #[inject] itself: &Itself) -> Result<Output, ToolError> {
    itself.relay(&path, |call| call).await
}

/// Calls on in another session.
#[tool]
async fn delegate(
    path: Vec<String>,
    #[inject] itself: &Itself,
    ctx: &mut ToolContext,
) -> Result<Output, ToolError> {
    let elsewhere = ctx.caller().clone().session("elsewhere");
    itself.relay(&path, |call| call.caller(elsewhere)).await
}

async fn follow(itself: &Itself, path: &str) -> Result<Output, ToolError> {
    let path: Vec<_> = path.split(' ').map(String::from).collect();
    itself.relay(&path, |call| call).await
}

#[tokio::test]
async fn only_a_call_that_would_wait_for_itself_is_refused() {
    let itself = Itself::default();
    itself.build(discover!(self));
    for path in [
        "writer count",
        "writer worker count",
        "delegate worker count",
    ] {
        let error = follow(&itself, path).await.unwrap_err();
        assert!(
            error.message().starts_with("`count` was not run"),
            "{path}: {error}"
        );
    }
    for path in ["count", "worker count", "delegate count"] {
        follow(&itself, path).await.unwrap();
    }
    // A call that merely shares the thread with a writer waits its turn as usual.
    let (_, beside) = tokio::join!(follow(&itself, "writer count"), follow(&itself, "count"));
    assert_eq!(beside.unwrap().actions().state_delta["n"].json(), "3");
}

impl Hook for Itself {
    async fn before(&self, call: CallInfo<'_>) -> Result<(), ToolError> {
        if call.tool.name == "writer" {
            follow(self, "count").await?;
        }
        Ok(())
    }
}

#[tokio::test]
async fn a_hook_cannot_leave_a_call_waiting_for_itself() {
    let itself = Itself::default();
    itself.build(discover!(self).hook(itself.clone()));
    let error = follow(&itself, "writer").await.unwrap_err();
    assert!(
        error.message().starts_with("`count` was not run"),
        "{error}"
    );
}

/// Takes these locks and keeps them.
#[tool(timeout = "1s")]
async fn hoard(names: Vec<String>, ctx: &ToolContext) -> Result<(), ToolError> {
    let mut held = Vec::new();
    for name in names {
        held.push(ctx.lock(&name).await?);
    }
    std::future::pending().await
}

#[tokio::test(start_paused = true)]
async fn a_timeout_names_the_lock_that_was_waited_for() {
    let itself = Itself::default();
    let registry = itself.build(discover!(self));
    let other = ToolContext::on_store(registry.store().clone(), Caller::new());
    let _taken = other.lock("b").await.unwrap();
    for (names, waits) in [(json!(["a", "b"]), true), (json!(["a", "c"]), false)] {
        let error = registry
            .call("hoard", json!({ "names": names }))
            .await
            .unwrap_err();
        assert_eq!(error.message().contains("lock"), waits, "{error}");
        assert_eq!(
            error.message().contains(r#"the lock "b""#),
            waits,
            "{error}"
        );
    }
}

/// Takes the lock, and calls on.
#[tool(timeout = "5s")]
async fn keeper(
    path: Vec<String>,
    #[inject] itself: &Itself,
    ctx: &ToolContext,
) -> Result<Output, ToolError> {
    let _held = ctx.lock("kept").await?;
    itself.relay(&path, |call| call).await
}

#[tokio::test]
async fn a_lock_is_not_taken_again_from_another_thread() {
    let itself = Itself::default();
    itself.build(discover!(self));
    let error = follow(&itself, "keeper worker keeper count")
        .await
        .unwrap_err();
    assert!(error.message().contains("already holds"), "{error}");
}
