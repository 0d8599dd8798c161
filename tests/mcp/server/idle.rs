//! What waiting requests cost the store.

use std::time::Duration;

use axum::body::Body;
use axum::http::Request;
use serde_json::{Value, json};
use tool_runtime::mcp::{Http, Server};
use tool_runtime::{Definition, Registry, Store};
use tool_runtime_tests::{SimpleBackend, echo_tool};
use tower::ServiceExt;

use crate::support::{call, initialize};

#[tokio::test(start_paused = true)]
async fn unanswered_questions_share_one_look_at_the_store() {
    let backend = SimpleBackend::default();
    let wipe = echo_tool(Definition::new("wipe", "Asks first.").destructive());
    let tools = Registry::builder().register(wipe);
    let registry = tools.store(Store::new(backend.clone())).build().unwrap();
    let router: axum::Router = Http::local(Server::new(registry)).router();
    let post = async |message: Value, session: Option<&str>| {
        let request = Request::post("/mcp")
            .header("host", "localhost")
            .header("content-type", "application/json");
        let request = (session.into_iter()).fold(request, |it, id| it.header("mcp-session-id", id));
        let request = request.body(Body::from(message.to_string())).unwrap();
        router.clone().oneshot(request).await.unwrap()
    };
    let greeted = post(initialize("2025-11-25", json!({ "elicitation": {} })), None).await;
    let session = greeted.headers()["mcp-session-id"].to_str().unwrap();
    let mut questions = Vec::new();
    for id in 0..500 {
        let asking = post(call(id, "wipe", json!({})), Some(session)).await;
        assert_eq!(asking.headers()["content-type"], "text/event-stream");
        questions.push(asking);
    }
    // Each question is first written to the audit trail.
    tokio::time::sleep(Duration::from_secs(1)).await;
    let before = backend.uses();
    tokio::time::sleep(Duration::from_secs(10)).await;
    let looks = backend.uses() - before;
    assert!((1..=21).contains(&looks), "{looks}");
}
