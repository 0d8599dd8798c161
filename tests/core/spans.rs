//! A call's `tracing` span. In a binary of its own, since a subscriber changes every call in a process.

use std::io::{Read, Seek};
use std::sync::Arc;

use futures_util::FutureExt;
use tool_runtime::{Call, ToolError, discover, tool};
use tracing_subscriber::fmt::format::FmtSpan;

/// Always fails, and quotes its argument.
#[tool]
async fn log_in(password: &str, #[arg(secret)] code: &str) -> Result<(), ToolError> {
    let cause = format!("hash mismatch for {code}");
    Err(ToolError::failed(format!("{password} is wrong")).with_source(cause))
}

/// Never ends.
#[tool]
async fn hang() {
    std::future::pending().await
}

/// The lines for the spans that close during `work`.
async fn log_of(work: impl Future) -> String {
    let mut file = Arc::new(tempfile::tempfile().unwrap());
    let subscriber = tracing_subscriber::fmt()
        .with_span_events(FmtSpan::CLOSE)
        .with_ansi(false)
        .with_writer(file.clone());
    let _listening = tracing::subscriber::set_default(subscriber.finish());
    work.await;

    let mut log = String::new();
    file.rewind()
        .and_then(|()| file.read_to_string(&mut log))
        .unwrap();
    log
}

#[tokio::test]
async fn a_span_holds_arguments_only_when_asked_to() {
    for (builder, shows_arguments) in [(discover!(), false), (discover!().trace_arguments(), true)]
    {
        let call = Call::new("log_in", r#"{"password":"hunter2","code":"one-time"}"#).id("call-7");
        let log = log_of(builder.build().unwrap().run(call)).await;
        assert!(
            ["tool_call", "log_in", "call-7", "duration=", "error=Failed"]
                .iter()
                .all(|part| log.contains(part)),
            "{log}"
        );
        assert!(!log.contains("one-time"), "{log}");
        for private in ["hunter2", "is wrong: hash mismatch"] {
            assert_eq!(log.contains(private), shows_arguments, "{log}");
        }
    }
}

#[tokio::test]
async fn a_call_that_is_dropped_has_its_duration() {
    let registry = discover!().build().unwrap();
    let log = log_of(async { registry.call("hang", "{}").now_or_never() }).await;
    assert!(log.contains("hang") && log.contains("duration="), "{log}");
}
