//! What a tool declares, as `tools/list` shows it.

use serde_json::{Value, json};
use tool_runtime::mcp::Declaration;
use tool_runtime::{Definition, Hints, Tool, ToolError};

fn plain() -> Definition {
    Definition::new("wipe", "Wipes.")
}

#[test]
fn a_title_icon_and_meta_take_mcps_form_and_are_otherwise_absent() {
    let definition = plain()
        .with_title("Wipe")
        .with_icon("https://example.com/wipe.png")
        .with_meta("example.com/cost", 3);
    let declared = json!(Declaration::new(&definition));
    assert_eq!(declared["title"], "Wipe");
    assert_eq!(
        declared["icons"],
        json!([{ "src": "https://example.com/wipe.png" }])
    );
    assert_eq!(declared["_meta"], json!({ "example.com/cost": 3 }));

    let declared = json!(Declaration::new(&plain()));
    let keys: Vec<_> = declared.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["name", "description", "inputSchema"]);
}

#[test]
fn a_hint_that_is_left_out_stays_cautious() {
    let annotations =
        |hints| json!(Declaration::new(&plain().with_hints(hints)))["annotations"].take();
    assert_eq!(
        annotations(Hints {
            open_world: Some(false),
            ..Hints::NONE
        }),
        json!({ "readOnlyHint": false, "idempotentHint": false, "openWorldHint": false })
    );
    assert_eq!(
        annotations(Hints {
            destructive: Some(false),
            ..Hints::NONE
        }),
        json!({ "readOnlyHint": false, "idempotentHint": false, "destructiveHint": false })
    );
}

#[test]
fn an_icon_or_scope_that_hosts_would_reject_fails_the_build() {
    for (definition, cause) in [
        (plain().with_icon("javascript:alert(1)"), "an icon is"),
        (plain().with_scopes(["read write"]), "a scope is"),
    ] {
        let run = |_: Value| async { Ok::<_, ToolError>(()) };
        let error = Tool::from_fn(definition, run).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
