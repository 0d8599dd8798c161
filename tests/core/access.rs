//! Who may use what.

use serde_json::{Value, json};
use tool_runtime::frontend::InsufficientScope;
use tool_runtime::providers::{Dialect, Toolbox};
use tool_runtime::{
    Call, Caller, Definition, ErrorKind, Registry, RegistryBuilder, Tool, ToolContext, ToolError,
    discover, tool,
};

/// Reads an issue.
#[tool(read_only, cache = "60s")]
async fn read_issue(ctx: &ToolContext) -> bool {
    ctx.caller().has_scope("write")
}

/// Closes an issue.
#[tool(scopes("read", "write"))]
async fn close_issue() {}

/// Purges an issue.
#[tool(tags("staff"), scopes("write"))]
async fn purge_issue() {}

fn tools() -> RegistryBuilder {
    discover!(self).filter(|caller, tool| tool.tags.is_empty() || caller.user_id() == "staff")
}

fn with(scopes: &[&str]) -> Caller {
    Caller::new().scopes(scopes.iter().copied())
}

fn names(tools: Vec<Tool>) -> Vec<String> {
    let mut names: Vec<_> = tools.iter().map(|tool| tool.name().to_owned()).collect();
    names.sort();
    names
}

async fn call(registry: &Registry, name: &str, caller: &Caller) -> Result<String, ToolError> {
    let output = registry.run(Call::new(name, "{}").caller(caller.clone()));
    Ok(output.await?.json().into_owned())
}

#[tokio::test]
async fn lists_searches_and_calls_follow_one_rule() {
    let registry = tools()
        .scope_implies("admin", "write")
        .scope_implies("write", "admin")
        .scope_implies("root", "admin")
        .build()
        .unwrap();
    let all = ["close_issue", "purge_issue", "read_issue"];
    let cases: [(Caller, &[&str]); 6] = [
        (Caller::new(), &["read_issue"]),
        (with(&["write"]).all_scopes(), &["read_issue"]),
        (with(&["read"]).user("staff"), &["read_issue"]),
        (with(&["root", "read"]), &["close_issue", "read_issue"]),
        (Caller::new().all_scopes(), &["close_issue", "read_issue"]),
        (Caller::new().user("staff").all_scopes(), &all),
    ];
    for (caller, usable) in cases {
        let seen = registry.seen_by(&caller);
        assert_eq!(names(seen.list()), usable);
        assert_eq!(
            names(seen.only(all).unwrap().with_client_tools().list()),
            usable
        );
        assert_eq!(
            names(seen.search("purge or close an issue", usable.len())),
            usable
        );
        for name in all {
            let called = call(&registry, name, &caller).await.is_ok();
            let found = [seen.has(name), seen.get(name).is_ok(), called];
            assert_eq!(found, [usable.contains(&name); 3], "{name}");
        }
    }
}

#[tokio::test]
async fn a_hidden_tool_gets_the_error_of_one_that_does_not_exist() {
    let whole = tools().build().unwrap();
    let without = whole.only(["read_issue"]).unwrap();
    for (name, needed) in [
        ("close_issue", Some("read write")),
        ("purge_issue", None),
        ("close_isue", None),
        ("x", None),
    ] {
        let hidden = call(&whole, name, &Caller::new()).await.unwrap_err();
        let absent = call(&without, name, &Caller::new()).await.unwrap_err();
        assert_eq!(
            (hidden.kind(), json!(hidden)),
            (ErrorKind::UnknownTool, json!(absent))
        );
        let cause = InsufficientScope::behind(&hidden).map(|cause| cause.needed().join(" "));
        assert_eq!(cause.as_deref(), needed);
    }
}

#[tokio::test]
async fn neither_a_cache_nor_a_key_gives_a_narrow_token_what_a_broad_one_got() {
    let registry = tools().build().unwrap();
    let (broad, narrow) = (with(&["read", "write"]), with(&["read"]));
    assert_eq!(call(&registry, "read_issue", &broad).await.unwrap(), "true");
    assert_eq!(
        call(&registry, "read_issue", &narrow).await.unwrap(),
        "false"
    );
    let close = |caller| {
        Call::new("close_issue", "{}")
            .caller(caller)
            .idempotency_key("k")
    };
    registry.run(close(broad)).await.unwrap();
    assert!(registry.run(close(narrow)).await.is_err());
}

#[tokio::test]
async fn a_toolbox_offers_and_finds_only_what_its_caller_may_use() {
    let only_issues = tools().filter(|_, tool| tool.name.ends_with("_issue"));
    let registry = only_issues.build().unwrap();
    let toolbox = Toolbox::new(&registry, Dialect::Anthropic);
    let declared = |toolbox: &Toolbox| json!(toolbox.tools().unwrap()).to_string();
    assert!(!declared(&toolbox).contains("close_issue"));

    let searching = toolbox.with_search(&["close_issue"]);
    let search = json!({ "role": "assistant", "content": [
        { "type": "tool_use", "id": "1", "name": "search_tools", "input": { "query": "issue" } },
    ]});
    for (caller, may_close) in [(with(&["read"]), false), (with(&["read", "write"]), true)] {
        let toolbox = searching.clone().caller(caller);
        assert_eq!(declared(&toolbox).contains("close_issue"), may_close);
        let found = json!(toolbox.run_parsed(&search).await.unwrap().messages()).to_string();
        assert!(found.contains("read_issue"), "{found}");
        assert_eq!(found.contains("close_issue"), may_close);
    }
}

#[test]
fn a_view_follows_the_registry() {
    let registry = tools().build().unwrap();
    let seen = registry.seen_by(&with(&["new"]));
    let definition = Definition::new("added", "Comes later.").with_scopes(["new"]);
    let tool = Tool::from_fn(definition, async |_: Value| Ok::<_, ToolError>(()));
    registry.register(tool).unwrap();
    assert_eq!(names(seen.list()), ["added", "read_issue"]);
}
