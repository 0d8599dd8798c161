//! Input past a limit.

use serde_json::{Map, Value, json};
use tool_runtime::{Definition, ErrorKind, Limits, Registry, Tool, ToolError};

use tool_runtime_tests::echo;

type Loose = Map<String, Value>;

#[track_caller]
fn assert_names(error: &ToolError, limit: &str) {
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    assert!(error.message().contains(&format!("`{limit}`")), "{error}");
}

#[tokio::test]
async fn long_arguments_and_results_are_refused_by_name() {
    let limits = Limits {
        argument_bytes: 100,
        result_bytes: 50,
        ..Limits::default()
    };
    let registry = echo::<Loose>().limits(limits).build().unwrap();
    let padded = |length: usize| json!({ "x": "a".repeat(length) });
    assert!(registry.call("echo", padded(42)).await.is_ok());
    assert_names(
        &registry.call("echo", padded(43)).await.unwrap_err(),
        "result_bytes",
    );
    assert_names(
        &registry.call("echo", padded(100)).await.unwrap_err(),
        "argument_bytes",
    );
    assert_names(
        &registry
            .call("echo", padded(93).to_string())
            .await
            .unwrap_err(),
        "argument_bytes",
    );
}

#[tokio::test]
async fn nesting_stops_at_64_levels() {
    let registry = echo::<Loose>().build().unwrap();
    let nested = |arrays: usize| format!(r#"{{"x":{}{}}}"#, "[".repeat(arrays), "]".repeat(arrays));
    assert!(registry.call("echo", nested(63)).await.is_ok());
    assert_names(
        &registry.call("echo", nested(64)).await.unwrap_err(),
        "nesting",
    );
    assert_names(
        &registry.call("echo", nested(1_000_000)).await.unwrap_err(),
        "nesting",
    );
    let value: Value = serde_json::from_str(&nested(64)).unwrap();
    assert_names(&registry.call("echo", value).await.unwrap_err(), "nesting");
}

#[tokio::test]
async fn an_error_stays_short_however_much_is_wrong() {
    let registry = echo::<std::collections::BTreeMap<String, bool>>()
        .build()
        .unwrap();
    let wrong: Loose = (0..1000)
        .map(|n| (format!("{n:01000}"), "a".repeat(1000).into()))
        .collect();
    let error = registry.call("echo", Value::from(wrong)).await.unwrap_err();
    assert_eq!(error.issues().len(), 20);
    assert!(error.message().contains("`issues`"));
    assert!(error.to_string().len() < 10_000);
}

#[tokio::test]
async fn calls_past_the_number_in_flight_are_refused_until_one_ends() {
    let wait = Tool::from_fn(Definition::new("wait", "Never ends."), |_: Value| {
        std::future::pending::<Result<(), ToolError>>()
    });
    let limits = Limits {
        calls_in_flight: 1,
        ..Limits::default()
    };
    let registry: Registry = echo::<Loose>()
        .register(wait)
        .limits(limits)
        .build()
        .unwrap();
    tokio::select! {
        biased;
        _ = registry.call("wait", "{}") => unreachable!(),
        second = registry.call("echo", "{}") => assert_names(&second.unwrap_err(), "calls_in_flight"),
    }
    assert!(registry.call("echo", "{}").await.is_ok());
}
