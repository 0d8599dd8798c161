//! A definition in one crate, implemented in another, and the calls that only a client can run.

use std::sync::atomic::{AtomicUsize, Ordering};

use guest::definitions::{erase_user, get_user, notify};
use serde_json::json;
use tool_runtime::frontend::PendingCall;
use tool_runtime::providers::{Dialect, Toolbox};
use tool_runtime::{
    Call, CallInfo, Caller, Decision, ErrorKind, Hook, Output, Registry, RegistryBuilder,
    ToolError, client_answer, discover, tool,
};

use crate::{answer, paths, refused_paths};

mod server {
    use super::{AtomicUsize, Ordering, erase_user, get_user, tool};

    #[tool(implements = get_user, server)]
    async fn get_user_from_database(user_id: u32, title: String) -> anyhow::Result<String> {
        Ok(format!("{title} {user_id}"))
    }

    #[tool(implements = get_user, client)]
    async fn get_user_over_http(_user_id: u32, _title: &str) -> String {
        // Not `Send`, like most futures in a browser.
        let name = std::rc::Rc::<str>::from("from the client");
        std::future::ready(()).await;
        name.to_string()
    }

    #[tool(implements = erase_user)]
    async fn erase(#[inject] erased: &AtomicUsize, _user_id: u32) -> bool {
        erased.fetch_add(1, Ordering::Relaxed) == 0
    }
}

fn server() -> RegistryBuilder {
    discover!(server, guest::definitions).provide(AtomicUsize::new(0))
}

fn names(registry: &Registry) -> Vec<String> {
    registry
        .list()
        .iter()
        .map(|tool| tool.name().to_owned())
        .collect()
}

#[tokio::test]
async fn an_implementation_has_its_definitions_schema_defaults_and_consent() {
    let registry = discover!(server)
        .provide(AtomicUsize::new(0))
        .build()
        .unwrap();
    assert_eq!(
        answer(&registry, "get_user", r#"{"userId": 7}"#).await,
        "Dr 7"
    );
    assert_eq!(
        refused_paths(&registry, "get_user", r#"{"userId": 0}"#).await,
        ["/userId"]
    );
    assert_eq!(
        registry.get("get_user").unwrap().definition().tags,
        ["users"]
    );

    let erase = || Call::new("erase_user", r#"{"user_id": 7}"#);
    assert_eq!(
        registry.run(erase()).await.unwrap_err().kind(),
        ErrorKind::Denied
    );
    let approved = erase().caller(Caller::new().approver(Decision::Approve));
    assert_eq!(registry.run(approved).await.unwrap().json(), "true");
}

mod rival {
    #[tool_runtime::tool(implements = guest::definitions::get_user)]
    async fn get_user(_user_id: u32, _title: &str) -> String {
        String::new()
    }
}

#[test]
fn two_implementations_for_one_side_are_an_error() {
    let error = discover!(server, rival)
        .provide(AtomicUsize::new(0))
        .build()
        .unwrap_err();
    assert!(error.to_string().contains("same name"), "{error}");
}

#[tokio::test]
async fn a_client_tool_is_offered_only_where_there_is_a_client() {
    let registry = server().build().unwrap();
    assert_eq!(names(&registry), ["erase_user", "get_user"]);
    let error = registry
        .call("notify", r#"{"title": "Hi"}"#)
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.pending_call()),
        (ErrorKind::UnknownTool, None)
    );
    assert_eq!(
        names(&registry.with_client_tools()),
        ["erase_user", "get_user", "notify"]
    );
}

async fn pending(registry: &Registry, call: Call<'_>) -> PendingCall {
    let error = registry.with_client_tools().run(call).await.unwrap_err();
    error
        .pending_call()
        .unwrap_or_else(|| panic!("{error}"))
        .clone()
}

mod client {
    #[tool_runtime::tool(implements = super::notify)]
    async fn show(_title: &str, seconds: Option<u8>) -> Result<u8, String> {
        seconds.ok_or_else(|| "notifications are blocked".into())
    }
}

#[tokio::test]
async fn a_pending_call_goes_to_the_client_and_its_answer_comes_back() {
    let (server, client) = (
        server().build().unwrap(),
        discover!(client).build().unwrap(),
    );
    for (arguments, expected) in [
        (r#"{"title":"Hi","seconds":"5"}"#, Ok("5".to_owned())),
        (
            r#"{"title":"Hi"}"#,
            Err("notifications are blocked".to_owned()),
        ),
    ] {
        let call = pending(&server, Call::new("notify", arguments).id("call-1")).await;
        let checked = arguments.replace(r#""5""#, "5");
        assert_eq!(
            json!(call),
            json!({"id": "call-1", "name": "notify", "arguments": checked})
        );
        let answer = client_answer(&client.call(call.name(), call.arguments()).await);
        let result = server.resume(&call, &Caller::new(), &answer).await;
        assert_eq!(
            result
                .map(|output| output.json().into_owned())
                .map_err(|error| error.to_string()),
            expected
        );
    }
}

#[tokio::test]
async fn arguments_consent_and_rate_limits_come_before_the_client_is_asked() {
    let registry = discover!(guest::definitions)
        .build()
        .unwrap()
        .with_client_tools();
    let long = json!({"title": "x".repeat(21)}).to_string();
    assert_eq!(refused_paths(&registry, "notify", &long).await, ["/title"]);

    let erase = || Call::new("erase_user", r#"{"user_id": 7}"#);
    assert_eq!(
        registry.run(erase()).await.unwrap_err().kind(),
        ErrorKind::Denied
    );
    pending(
        &registry,
        erase().caller(Caller::new().approver(Decision::Approve)),
    )
    .await;

    let mut kinds = Vec::new();
    for _ in 0..4 {
        kinds.push(
            registry
                .call("notify", r#"{"title": "Hi"}"#)
                .await
                .unwrap_err()
                .kind(),
        );
    }
    assert_eq!(kinds[2..], [ErrorKind::Pending, ErrorKind::RateLimited]);
}

#[tokio::test]
async fn a_call_with_an_idempotency_key_is_handed_over_once() {
    let registry = server().build().unwrap().with_client_tools();
    let call = || Call::new("notify", r#"{"title": "Hi"}"#).idempotency_key("once");
    pending(&registry, call()).await;
    assert_eq!(registry.run(call()).await.unwrap_err().pending_call(), None);
}

#[tokio::test]
async fn a_clients_answer_is_held_to_the_output_schema() {
    let registry = server().build().unwrap();
    let call = pending(&registry, Call::new("notify", r#"{"title": "Hi"}"#)).await;
    for answer in [
        r#"{"output": "5"}"#,
        r#"{"output": 256}"#,
        r#"{"output": null}"#,
        r#"{"content": [{"type": "text", "text": "5"}]}"#,
        r#"{"output": 5, "error": {"kind": "failed", "message": "both"}}"#,
        r#"{"error": {"kind": "pending", "message": "later"}}"#,
        r#"{"output": 5"#,
        "{}",
        "5",
    ] {
        let error = registry
            .resume(&call, &Caller::new(), answer)
            .await
            .unwrap_err();
        assert_eq!(
            error.kind(),
            ErrorKind::InvalidResult,
            "{answer}: {:?}",
            paths(&error)
        );
    }
}

#[tokio::test]
async fn a_client_cannot_answer_for_the_server() {
    let call = json!({"id": null, "name": "erase_user", "arguments": r#"{"user_id": 7}"#});
    let call = serde_json::from_value(call).unwrap();
    let result = server()
        .build()
        .unwrap()
        .resume(&call, &Caller::new(), r#"{"output": true}"#)
        .await;
    assert_eq!(result.unwrap_err().kind(), ErrorKind::UnknownTool);
}

#[test]
fn a_subset_keeps_its_client_tools_for_the_client() {
    let subset = server()
        .build()
        .unwrap()
        .only(["notify", "get_user"])
        .unwrap();
    assert_eq!(names(&subset), ["get_user"]);
    assert_eq!(names(&subset.with_client_tools()), ["get_user", "notify"]);
    assert_eq!(
        names(&subset.with_client_tools().only(["notify"]).unwrap()),
        ["notify"]
    );
}

#[tokio::test]
async fn a_turn_goes_on_once_the_client_has_answered() {
    let registry = server().build().unwrap();
    assert_eq!(
        Toolbox::new(&registry, Dialect::Anthropic)
            .tools()
            .unwrap()
            .len(),
        2
    );
    let toolbox = Toolbox::new(&registry.with_client_tools(), Dialect::Anthropic);
    assert_eq!(toolbox.tools().unwrap().len(), 3);
    let response = json!({"role": "assistant", "stop_reason": "tool_use", "content": [
        {"type": "tool_use", "id": "a", "name": "notify", "input": {"title": "Answered"}},
        {"type": "tool_use", "id": "b", "name": "get_user", "input": {"userId": 7}},
        {"type": "tool_use", "id": "c", "name": "notify", "input": {"title": "Ignored"}},
    ]});
    let mut turn = toolbox.run(&response.to_string()).await.unwrap();
    let pending = turn.pending();
    assert_eq!(
        pending.iter().map(PendingCall::id).collect::<Vec<_>>(),
        [Some("a"), Some("c")]
    );

    toolbox
        .resume(&mut turn, &pending[0], r#"{"output": 5}"#)
        .await
        .unwrap();
    assert!(
        toolbox
            .resume(&mut turn, &pending[0], r#"{"output": 6}"#)
            .await
            .is_err()
    );
    let results: Vec<_> = turn
        .calls()
        .iter()
        .map(|call| call.result().map(Output::to_text).map_err(ToolError::kind))
        .collect();
    assert_eq!(
        results,
        [Ok("5".into()), Ok("Dr 7".into()), Err(ErrorKind::Pending)]
    );
    assert!(turn.results()[0].to_string().contains("has not answered"));
}

struct Redact;

impl Hook for Redact {
    async fn after(
        &self,
        _: CallInfo<'_>,
        result: Result<Output, ToolError>,
    ) -> Result<Output, ToolError> {
        result.map(|_| Output::text("redacted"))
    }
}

#[tokio::test]
async fn hooks_see_a_clients_answer() {
    let registry = server().hook(Redact).approve("notify").build().unwrap();
    let call = pending(&registry, Call::new("notify", r#"{"title": "Hi"}"#)).await;
    let output = registry
        .resume(&call, &Caller::new(), r#"{"output": 5}"#)
        .await
        .unwrap();
    assert_eq!(output.to_text(), "redacted");
}
