//! Tools as methods, and what they declare.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tool_runtime::{ErrorKind, Hints, Registry, RegistryBuilder, ToolContext, discover, toolset};

use crate::{answer, refused_paths};

#[derive(Default)]
struct Counter(AtomicU32);

#[toolset]
impl Counter {
    const MAX_STEP: u32 = 10;

    fn count(&self) -> u32 {
        self.0.load(Ordering::Relaxed)
    }

    /// Adds to the count.
    #[tool(title = "Add", destructive = false, open_world = false, icon = "https://example.com/add.png", meta = {"example.com/cost": [1, 2]})]
    async fn add(&self, #[arg(max = Self::MAX_STEP)] step: u32) -> u32 {
        self.0.fetch_add(step, Ordering::Relaxed) + step
    }

    /// Needs no counter.
    #[tool_runtime::tool(read_only = false, scopes("count:read", "count:limits"))]
    async fn largest_step() -> u32 {
        Self::MAX_STEP
    }

    /// Is not compiled.
    #[cfg(any())]
    #[tool]
    async fn absent(&self, value: NoSuchType) {}
}

#[toolset]
#[allow(
    clippy::needless_lifetimes,
    clippy::needless_arbitrary_self_type,
    reason = "other spellings of `&self`"
)]
impl Counter {
    /// Labels the count.
    #[tool]
    async fn label<'a>(&'a self, _context: &ToolContext, #[inject] unit: Option<&Unit>) -> String {
        format!("{} {}", self.count(), unit.map_or("things", |unit| unit.0))
    }

    /// Starts again.
    #[tool(destructive, confirm = false)]
    async fn reset(self: &Self) {
        self.0.store(0, Ordering::Relaxed);
    }

    /// Starts again, once the user agrees.
    #[tool(destructive)]
    async fn erase(&self, #[arg(secret)] _pin: &str) {}
}

struct Unit(&'static str);

#[derive(Deserialize, Serialize, JsonSchema)]
struct Pair<T>(T, T);

#[toolset]
impl Pair<u8> {
    /// Swaps a pair.
    #[tool]
    async fn swap(pair: Self) -> Option<Self> {
        Some(Self(pair.1, pair.0))
    }
}

fn tools() -> RegistryBuilder {
    discover!(crate::toolsets)
}

fn registry() -> Registry {
    tools().provide(Counter::default()).build().unwrap()
}

#[tokio::test]
async fn methods_in_several_blocks_share_the_provided_value() {
    let registry = tools()
        .provide(Counter::default())
        .provide(Unit("geese"))
        .build()
        .unwrap();
    assert_eq!(answer(&registry, "add", r#"{"step": 10}"#).await, 10);
    assert_eq!(
        refused_paths(&registry, "add", r#"{"step": 11}"#).await,
        ["/step"]
    );
    assert_eq!(answer(&registry, "label", "{}").await, "10 geese");
    assert_eq!(
        answer(&registry, "swap", r#"{"pair": [1, 2]}"#).await,
        json!([2, 1])
    );
    assert!(!registry.has("absent") && !registry.has("count"));
}

#[tokio::test]
async fn methods_stay_methods_and_an_arc_serves_as_self() {
    let counter = Arc::new(Counter::default());
    assert_eq!(counter.add(2).await + Counter::largest_step().await, 12);
    let builder = Registry::builder().register(Counter::ADD_TOOL);
    let registry = builder.provide(counter.clone()).build().unwrap();
    assert_eq!(answer(&registry, "add", r#"{"step": 3}"#).await, 5);
    assert_eq!(counter.count(), 5);
}

#[test]
fn a_missing_value_is_reported_at_each_methods_own_line() {
    let error = tools().build().unwrap_err();
    let source: Vec<_> = include_str!("toolsets.rs").lines().collect();
    let line = source
        .iter()
        .position(|line| line.contains("async fn erase"))
        .unwrap();
    assert_eq!(error.problems().len(), 4, "{error}");
    let expected = format!("toolsets.rs:{line}) needs a `macro::toolsets::Counter`");
    assert!(error.to_string().contains(&expected), "{error}");
}

#[test]
fn a_type_is_provided_once() {
    let once = || Registry::builder().provide(Unit("first"));
    for twice in [
        once().provide(Unit("second")),
        once().provide(Arc::new(Unit("second"))),
        once().merge(once()),
    ] {
        let error = twice.build().unwrap_err();
        assert_eq!(error.problems().len(), 1);
        assert!(
            error.to_string().contains("Unit` is provided twice"),
            "{error}"
        );
    }
}

#[test]
fn declarations_reach_the_definition() {
    let registry = registry();
    let definition = |name| registry.get(name).unwrap().definition().clone();
    let add = definition("add");
    assert_eq!(add.title.as_deref(), Some("Add"));
    assert_eq!(add.icon.as_deref(), Some("https://example.com/add.png"));
    assert_eq!(add.meta["example.com/cost"], json!([1, 2]));
    let stated = Hints {
        destructive: Some(false),
        open_world: Some(false),
        ..Hints::NONE
    };
    assert_eq!(add.hints(), stated);
    assert_eq!(definition("label").hints(), Hints::NONE);
    assert_eq!(definition("largest_step").hints().read_only, Some(false));
    assert_eq!(
        definition("largest_step").scopes,
        ["count:read", "count:limits"]
    );
    assert_eq!(
        definition("erase").input_schema["properties"]["pin"]["writeOnly"],
        true
    );
}

#[tokio::test]
async fn a_destructive_tool_can_waive_consent_and_an_operator_can_restore_it() {
    let registry = registry();
    assert!(registry.get("reset").unwrap().definition().destructive);
    registry.call("reset", "{}").await.unwrap();
    let refusal = registry
        .call("erase", r#"{"pin": "1234"}"#)
        .await
        .unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Denied);

    let cautious = tools()
        .provide(Counter::default())
        .policy("reset", |policy| policy.confirm = true);
    let refusal = cautious
        .build()
        .unwrap()
        .call("reset", "{}")
        .await
        .unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Denied);
}
