//! A tool with a parameter of every shape.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tool_runtime::{Definition, Registry, Tool, ToolError};

/// Has one tool, `order`, which returns its arguments.
pub static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let definition = Definition::new("order", "Returns its arguments.").with_input::<Order>();
    let echo = |order: Order| async { Ok::<_, ToolError>(order) };
    let tools = Registry::builder().register(Tool::from_fn(definition, echo));
    tools.build().unwrap()
});

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Order {
    item_count: u8,
    offset: i64,
    wide: u128,
    price: Option<f64>,
    urgent: bool,
    #[schemars(length(max = 8), regex(pattern = r"^\w*$"))]
    code: String,
    side: Option<Side>,
    pair: Option<(i8, char)>,
    stock: BTreeMap<u16, Vec<u32>>,
    filter: Option<Filter>,
    label: Option<Label>,
    extra: Value,
}

#[derive(Deserialize, Serialize, JsonSchema)]
enum Side {
    Buy,
    Sell { limit: u32 },
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Filter {
    Above { size: i32 },
    Any { of: Vec<Filter> },
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
enum Label {
    Number(u16),
    Text(String),
    List(Vec<Label>),
}
