use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_runtime::{
    Definition, Registry, ToolContext, ToolContext as Context, ToolError, discover, tool,
};

use crate::{answer, refused_paths};

fn registry() -> Registry {
    discover!(self).provide(Rate(3)).build().unwrap()
}

fn definition(name: &str) -> Definition {
    registry().get(name).unwrap().definition().clone()
}

/// Sets leverage.
///
/// Takes effect at once.
#[tool(rename_all = "camelCase")]
async fn set_leverage(
    /// Loops.
    #[arg(min = 1, max = 6)]
    max_depth: u8,
    #[arg(max = 8000, default = 6000, description = "Basis points.")] borrow_factor: u16,
    #[arg(rename = "why", max_len = 5)] r#type: Option<&str>,
    #[cfg(any())] compiled_out: NoSuchType,
    #[cfg(test)]
    #[arg(default = false)]
    _dry_run: bool,
) -> Value {
    json!([max_depth, borrow_factor, r#type])
}

#[test]
fn the_signature_is_the_schema() {
    let definition = definition("set_leverage");
    assert_eq!(
        definition.description,
        "Sets leverage.\n\nTakes effect at once."
    );
    let expected = json!({
        "type": "object",
        "properties": {
            "maxDepth": {"type": "integer", "minimum": 1, "maximum": 6, "description": "Loops."},
            "borrowFactor": {"type": "integer", "minimum": 0, "maximum": 8000, "default": 6000, "description": "Basis points."},
            "why": {"type": ["string", "null"], "maxLength": 5},
            "dryRun": {"type": "boolean", "default": false},
        },
        "required": ["maxDepth"],
        "additionalProperties": false,
    });
    assert_eq!(definition.input_schema, expected);
}

#[tokio::test]
async fn the_function_stays_callable() {
    assert_eq!(set_leverage(9, 1, None, true).await, json!([9, 1, null]));
}

#[tokio::test]
async fn bounds_are_enforced_and_text_is_borrowed_even_with_escapes() {
    let registry = registry();
    let good = r#"{"maxDepth": 2, "why": "a\nb"}"#;
    assert_eq!(
        answer(&registry, "set_leverage", good).await,
        json!([2, 6000, "a\nb"])
    );
    let bad = r#"{"maxDepth": 7, "borrowFactor": 8001, "why": "too long"}"#;
    assert_eq!(
        refused_paths(&registry, "set_leverage", bad).await,
        ["/maxDepth", "/borrowFactor", "/why"]
    );
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Seat {
    Comfort,
    Plus,
}

/// Has a default of each kind.
#[tool]
async fn with_defaults(
    #[arg(default = "comfort")] seat: Seat,
    #[arg(default = 0)] tip: f64,
    #[arg(default = -5)] floor: Option<i8>,
    #[arg(default = "a \"b\"\n")] note: &str,
    #[arg(default = [1, 2])] stops: Vec<u8>,
    #[arg(default = {"x": null})] extras: BTreeMap<String, Option<bool>>,
    #[arg(default = 340282366920938463463374607431768211455)] wei: u128,
) -> Value {
    json!([seat, tip, floor, note, stops, extras, wei.to_string()])
}

#[tokio::test]
async fn an_absent_or_null_argument_takes_its_default() {
    let registry = registry();
    let defaults =
        json!(["comfort", 0.0, -5, "a \"b\"\n", [1, 2], {"x": null}, u128::MAX.to_string()]);
    assert_eq!(answer(&registry, "with_defaults", "{}").await, defaults);
    let nulls = r#"{"seat": null, "floor": null, "note": null}"#;
    assert_eq!(answer(&registry, "with_defaults", nulls).await, defaults);
    assert_eq!(
        answer(&registry, "with_defaults", r#"{"seat": "plus"}"#).await[0],
        "plus"
    );
}

type MaybeCount = Option<u8>;

/// A percentage.
#[derive(Deserialize, JsonSchema)]
struct Percent(#[schemars(range(min = 1, max = 100))] u8);

#[derive(Deserialize, JsonSchema)]
struct Ticker(#[schemars(regex(pattern = "^[A-Z]+$"))] String);

/// Narrows types that have rules of their own.
#[tool]
async fn narrowed(
    #[arg(min = 5)] count: MaybeCount,
    /// The share to sell.
    #[arg(min = 0, max = 50)]
    share: Option<Percent>,
    #[arg(pattern = "^.{3}$")] ticker: Option<Ticker>,
    #[arg(max_len = 1)] list: Option<Vec<u8>>,
    #[arg(max_len = 1)] map: Option<BTreeMap<String, u8>>,
    #[arg(format = "date")] day: Option<String>,
) -> Value {
    json!([
        count,
        share.map(|share| share.0),
        ticker.map(|ticker| ticker.0),
        list,
        map,
        day
    ])
}

#[tokio::test]
async fn options_add_to_a_types_own_rules_and_never_loosen_them() {
    let registry = registry();
    let good = r#"{"count": 5, "share": 50, "ticker": "ETH", "list": [1], "map": {"a": 1}, "day": "2024-02-29"}"#;
    assert_eq!(
        answer(&registry, "narrowed", good).await,
        json!([5, 50, "ETH", [1], {"a": 1}, "2024-02-29"])
    );
    assert_eq!(answer(&registry, "narrowed", "{}").await[0], Value::Null);
    for (key, value) in [
        ("count", json!(4)),
        ("share", json!(0)),
        ("share", json!(51)),
        ("ticker", json!("eth")),
        ("ticker", json!("USDC")),
        ("list", json!([1, 2])),
        ("map", json!({"a": 1, "b": 2})),
        ("day", json!("2023-02-29")),
    ] {
        let arguments = json!({ key: value }).to_string();
        assert_eq!(
            refused_paths(&registry, "narrowed", &arguments).await,
            [format!("/{key}")]
        );
    }
    let share = &definition("narrowed").input_schema["properties"]["share"];
    assert_eq!(share["description"], "The share to sell.\nA percentage.");
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Filter {
    Above { price: u32 },
    All { of: Vec<Filter> },
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Page {
    #[schemars(range(max = 50))]
    size: u8,
    after: Option<String>,
}

/// Searches.
#[tool(example(input = {"size": 5, "filter": {"kind": "all", "of": []}}))]
async fn find(filter: Filter, #[arg(flatten)] Page { size, after }: Page) -> Value {
    json!([filter, size, after])
}

#[tokio::test]
async fn recursive_unions_and_flattened_structs_are_read_and_checked() {
    let registry = registry();
    let filter =
        json!({"kind": "all", "of": [{"kind": "all", "of": [{"kind": "above", "price": 3}]}]});
    let arguments = json!({"size": "7", "filter": filter}).to_string();
    assert_eq!(
        answer(&registry, "find", &arguments).await,
        json!([filter, 7, null])
    );
    let bad = r#"{"filter": {"kind": "all", "of": [{"kind": "above", "price": -1}]}, "size": 51}"#;
    assert_eq!(
        refused_paths(&registry, "find", bad).await,
        ["/filter/of/0/price", "/size"]
    );
    assert_eq!(
        definition("find").input_schema["required"],
        json!(["filter", "size"])
    );
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "u8")]
struct Even;

impl TryFrom<u8> for Even {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        number
            .is_multiple_of(2)
            .then_some(Self)
            .ok_or("must be even")
    }
}

/// Takes what only `Deserialize` can judge.
#[tool]
async fn evens(_first: Even, _second: Even) {}

/// The same, with consent.
#[tool(confirm)]
async fn confirmed_evens(_first: Even, _second: Even) {}

#[tokio::test]
async fn every_argument_that_its_type_refuses_is_named_and_before_consent() {
    for name in ["evens", "confirmed_evens"] {
        let paths = refused_paths(&registry(), name, r#"{"first": 1, "second": 3}"#).await;
        assert_eq!(paths, ["/first", "/second"]);
    }
}

struct Rate(u32);
struct Unprovided;

/// Keeps a running total.
#[tool]
async fn tally(
    context: &mut ToolContext,
    #[inject] rate: &Rate,
    amount: u32,
    #[inject] missing: Option<&Unprovided>,
) -> Result<u32, ToolError> {
    assert!(missing.is_none());
    let total = context.state().get::<u32>("total").await?.unwrap_or(0) + amount * rate.0;
    context.state_mut().set("total", total)?;
    Ok(total)
}

/// Reads the total.
#[tool]
async fn total(context: &Context) -> Result<Option<u32>, ToolError> {
    context.state().get("total").await
}

#[tokio::test]
async fn services_and_the_context_go_anywhere_and_stay_out_of_the_schema() {
    let registry = registry();
    assert_eq!(answer(&registry, "tally", r#"{"amount": 2}"#).await, 6);
    assert_eq!(answer(&registry, "total", "").await, 6);
    assert_eq!(
        definition("tally").input_schema["required"],
        json!(["amount"])
    );
    assert_eq!(definition("total").input_schema["properties"], json!({}));
}

#[test]
fn options_reach_the_definition() {
    let registry = discover!(guest::strict).build().unwrap();
    let tool = registry.get("greet").unwrap();
    let definition = tool.definition();
    assert_eq!(definition.tags, ["social"]);
    assert!(definition.read_only && !definition.destructive && !definition.policy.confirm);
    assert_eq!(definition.policy.timeout, Some(Duration::from_secs(5)));
    assert_eq!(definition.policy.cache, Some(Duration::from_secs(1)));
    assert_eq!(definition.policy.retries, 2);
    let seen = definition.model_description();
    for part in ["say hello", "Ada", "Hello, Ada!", "The usual."] {
        assert!(seen.contains(part), "{part} is not in {seen}");
    }
}

const GENERATED: &str = "Comes from a constant.";

macro_rules! scaling_tool {
    ($name:ident, $doc:expr, $ty:ty, $text:ty, $max:literal) => {
        #[doc = $doc]
        #[tool]
        async fn $name(
            #[arg(max = $max, default = $max, description = GENERATED)] value: $ty,
            _unit: $text,
        ) -> $ty {
            value * 2
        }
    };
}

scaling_tool!(double, concat!("Doubles", "."), u8, &str, 100);

#[tokio::test]
async fn a_tool_can_be_written_by_another_macro() {
    assert_eq!(answer(&registry(), "double", r#"{"unit": "m"}"#).await, 200);
    let definition = definition("double");
    assert_eq!(definition.description, "Doubles.");
    assert_eq!(
        definition.input_schema["properties"]["value"]["description"],
        GENERATED
    );
}
