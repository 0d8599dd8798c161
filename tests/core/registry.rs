//! Adding, finding and removing tools.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use serde_json::{Value, json};
use tool_runtime::{
    BuildError, CallInfo, Definition, ErrorKind, Example, Hook, Registry, Tool, ToolError,
};

#[track_caller]
fn tool(definition: Definition) -> Result<Tool, BuildError> {
    Tool::from_fn(definition, |_: Value| async { Ok::<_, ToolError>("done") })
}

#[track_caller]
fn named(name: &str, tag: &str) -> Result<Tool, BuildError> {
    tool(Definition::new(name, "Does it.").with_tags([tag]))
}

fn sample() -> Registry {
    let tools = [
        named("withdraw", "money"),
        named("greet", "talk"),
        named("deposit", "money"),
    ];
    Registry::builder().register_many(tools).build().unwrap()
}

fn names(registry: &Registry) -> Vec<String> {
    registry
        .list()
        .iter()
        .map(|tool| tool.name().to_owned())
        .collect()
}

#[tokio::test]
async fn clones_share_their_tools() {
    let registry = sample();
    let clone = registry.clone();
    clone.register(named("audit", "money")).unwrap();
    assert_eq!(clone.unregister("greet").unwrap().name(), "greet");
    assert_eq!(names(&registry), ["audit", "deposit", "withdraw"]);
    assert!(registry.has("audit") && !registry.has("greet"));
    assert_eq!(registry.call("audit", "").await.unwrap().to_text(), "done");
}

#[tokio::test]
async fn a_subset_runs_only_its_own_tools() {
    let money = sample().tagged(["money"]).unwrap();
    assert_eq!(names(&money), ["deposit", "withdraw"]);
    assert_eq!(
        money.call("greet", "").await.unwrap_err().kind(),
        ErrorKind::UnknownTool
    );
    assert_eq!(names(&money.only(["withdraw"]).unwrap()), ["withdraw"]);
    assert!(money.only(["greet"]).is_err());
    assert!(
        money
            .tagged(["mony"])
            .unwrap_err()
            .message()
            .contains("did you mean `money`")
    );
}

#[test]
fn a_wrong_name_gets_advice() {
    assert!(
        sample()
            .get("Depoist")
            .unwrap_err()
            .message()
            .contains("did you mean `deposit`")
    );
    let withheld = Registry::builder()
        .register(named("pay", "money"))
        .all_unavailable("set KEY");
    assert!(
        withheld
            .build()
            .unwrap()
            .get("pay")
            .unwrap_err()
            .message()
            .ends_with("set KEY")
    );
}

#[test]
fn a_taken_name_adds_nothing_and_names_both_places() {
    let registry = sample();
    let error = registry
        .register_many([named("new", "a"), named("greet", "a")])
        .unwrap_err();
    assert_eq!(error.to_string().matches(file!()).count(), 2, "{error}");
    assert!(!registry.has("new"));
}

#[test]
fn every_faulty_definition_is_reported_in_one_build() {
    let mut with_example = Definition::new("shown", "Has an example.");
    with_example.examples.push(Example {
        input: json!({ "x": 1 }),
        ..Example::default()
    });
    let faulty = [
        Definition::new("a.b", "Dotted."),
        Definition::new("mute", " "),
        Definition::new("list", "Not an object.").with_input_schema(json!({ "type": "array" })),
        with_example,
    ];
    let error = Registry::builder()
        .register_many(faulty.map(tool))
        .build()
        .unwrap_err();
    assert_eq!(error.problems().len(), 4, "{error}");
}

#[tokio::test]
async fn a_tool_never_runs_on_refused_arguments() {
    let ran = Arc::new(AtomicBool::new(false));
    let flag = ran.clone();
    let watched = Tool::from_fn(
        Definition::new("t", "Notes that it ran."),
        move |_: Value| {
            flag.store(true, Ordering::SeqCst);
            async { Ok::<_, ToolError>(()) }
        },
    );
    let registry = Registry::builder().register(watched).build().unwrap();
    assert!(registry.call("t", r#"{"dry_run":true}"#).await.is_err());
    assert!(!ran.load(Ordering::SeqCst));
    registry.call("t", "{}").await.unwrap();
    assert!(ran.load(Ordering::SeqCst));
}

#[tokio::test]
async fn a_hook_holds_several_tools_to_one_budget_however_amounts_are_spelled() {
    struct Budget(AtomicU64);
    impl Hook for Budget {
        async fn before(&self, call: CallInfo<'_>) -> Result<(), ToolError> {
            let cents = call.arguments.field("cents")?;
            let spend = |left: u64| left.checked_sub(cents);
            match self.0.try_update(Ordering::SeqCst, Ordering::SeqCst, spend) {
                Ok(_) => Ok(()),
                Err(_) => Err(ToolError::new(ErrorKind::Denied, "over budget")),
            }
        }
    }
    let schema = json!({ "type": "object", "properties": { "cents": { "type": "integer" } }, "required": ["cents"] });
    let payment = |name| tool(Definition::new(name, "Pays.").with_input_schema(schema.clone()));
    let tools = Registry::builder().register_many(["pay", "tip"].map(payment));
    let registry = tools.hook(Budget(100.into())).build().unwrap();

    assert!(registry.call("pay", r#"{"Cents":"60"}"#).await.is_ok());
    let refusal = registry
        .call("tip", r#"{"cents":4.1e1}"#)
        .await
        .unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Denied);
    assert!(registry.call("tip", r#"{"cents":40}"#).await.is_ok());
}
