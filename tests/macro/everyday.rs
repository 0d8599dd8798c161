//! What a Rust programmer writes without looking it up.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tool_runtime::{Progress, Registry, ToolError, tool};

use crate::{answer, refused_paths};

const MAX_NAME: usize = 4;
const LIMIT: i64 = 100;
const MAX_RATE: f32 = 0.1;

/// Has constants for bounds.
#[tool(example(input = {"name": "Ada"}))]
async fn bounded(
    #[arg(min_len = 1, max_len = MAX_NAME)] name: Option<&str>,
    #[arg(min = -LIMIT, max = 2 * 100, default = 7)] offset: i32,
    #[arg(max = MAX_RATE, default = 0.1)] rate: f32,
) -> String {
    format!("{name:?} {offset} {rate}")
}

#[tokio::test]
async fn constants_are_bounds() {
    let registry = Registry::builder().register(&BOUNDED_TOOL).build().unwrap();
    let schema = registry
        .get("bounded")
        .unwrap()
        .definition()
        .input_schema
        .clone();
    assert_eq!(schema["properties"]["rate"]["maximum"], 0.1);
    assert_eq!(answer(&registry, "bounded", "{}").await, "None 7 0.1");
    let utmost = r#"{"name": "A\u0064am", "offset": -100}"#;
    assert_eq!(
        answer(&registry, "bounded", utmost).await,
        r#"Some("Adam") -100 0.1"#
    );
    let beyond = r#"{"name": "Adams", "offset": 201, "rate": 0.11}"#;
    assert_eq!(
        refused_paths(&registry, "bounded", beyond).await,
        ["/name", "/offset", "/rate"]
    );
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
enum Order {
    Oldest,
    #[default]
    Newest,
}

/// Has its types' defaults.
#[tool]
async fn defaulted(
    #[arg(default)] order: Order,
    #[arg(default)] skip: u32,
    #[arg(default)] text: &str,
    #[arg(default)] labels: Vec<String>,
) -> String {
    format!("{order:?} {skip} {text:?} {labels:?}")
}

/// Has a default that its bound excludes.
#[tool]
async fn excluded(#[arg(min = 1, default)] _count: u32) {}

#[tokio::test]
async fn a_bare_default_is_the_types_own() {
    let builder = Registry::builder().register(&DEFAULTED_TOOL);
    // Consent makes the registry verify the arguments before it decodes them.
    let builder = builder.policy("defaulted", |policy| policy.confirm = true);
    let registry = builder.approve("defaulted").build().unwrap();
    let schema = registry
        .get("defaulted")
        .unwrap()
        .definition()
        .input_schema
        .clone();
    assert_eq!(schema.get("required"), None);
    assert_eq!(schema["properties"]["labels"]["default"], json!([]));
    for absent in ["{}", r#"{"order": null, "skip": null}"#] {
        assert_eq!(
            answer(&registry, "defaulted", absent).await,
            r#"Newest 0 "" []"#
        );
    }
    let given = r#"{"order": "Oldest", "skip": 2}"#;
    assert_eq!(
        answer(&registry, "defaulted", given).await,
        r#"Oldest 2 "" []"#
    );

    let error = Registry::builder()
        .register(&EXCLUDED_TOOL)
        .build()
        .unwrap_err();
    assert!(
        error.to_string().contains("a default is invalid"),
        "{error}"
    );
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Shape {
    /// Round.
    Circle {
        #[schemars(range(max = 5))]
        size: u32,
        filled: Option<bool>,
    },
    Square {
        size: u32,
        angle: u32,
    },
    Dot,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Drawing {
    colour: String,
    #[serde(flatten)]
    shape: Shape,
}

/// Returns what it was given.
#[tool]
async fn draw(#[arg(flatten)] drawing: Drawing, _layer: Option<u8>) -> Drawing {
    drawing
}

/// Returns what it was given.
#[tool]
async fn outline(#[arg(flatten)] shape: Shape) -> Shape {
    shape
}

#[tokio::test]
async fn a_flattened_enum_is_a_plain_object_that_is_held_to_its_variant() {
    let registry = Registry::builder()
        .register_many([&DRAW_TOOL, &OUTLINE_TOOL])
        .build()
        .unwrap();
    let schema = registry
        .get("draw")
        .unwrap()
        .definition()
        .input_schema
        .clone();
    assert_eq!(schema.get("anyOf"), None);
    assert_eq!(schema["required"], json!(["colour", "kind"]));
    assert_eq!(
        schema["properties"]["kind"]["enum"],
        json!(["circle", "square", "dot"])
    );
    assert_eq!(
        schema["properties"]["angle"]["description"],
        r#"Required when `kind` is "square"."#
    );

    let square = r#"{"colour": "red", "kind": "square", "size": "9", "angle": 45, "layer": 1}"#;
    assert_eq!(
        answer(&registry, "draw", square).await,
        json!({ "colour": "red", "kind": "square", "size": 9, "angle": 45 })
    );
    // A model in a provider's strict mode sends every field.
    let dot = r#"{"kind": "dot", "size": null, "filled": null, "angle": null}"#;
    assert_eq!(
        answer(&registry, "outline", dot).await,
        json!({ "kind": "dot" })
    );
    for (fields, path) in [
        (r#""kind": "circle", "size": 9"#, "/size"),
        (r#""kind": "circle", "size": 1, "angle": 45"#, "/angle"),
        (r#""kind": "square", "size": 1"#, "/angle"),
        (r#""kind": "star""#, "/kind"),
    ] {
        let drawing = format!(r#"{{"colour": "red", {fields}}}"#);
        assert_eq!(refused_paths(&registry, "draw", &drawing).await, [path]);
        assert_eq!(
            refused_paths(&registry, "outline", &format!("{{{fields}}}")).await,
            [path]
        );
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "method")]
enum Login {
    Pin {
        #[schemars(length(max = 4), extend("writeOnly" = true))]
        code: String,
    },
    Password {
        #[schemars(extend("writeOnly" = true))]
        code: String,
    },
}

/// Returns the length of the code.
#[tool]
async fn log_in(#[arg(flatten)] login: Login) -> usize {
    let (Login::Pin { code } | Login::Password { code }) = login;
    code.len()
}

#[tokio::test]
async fn a_variants_secret_stays_out_of_its_refusal() {
    let registry = Registry::builder().register(&LOG_IN_TOOL).build().unwrap();
    let refusal = registry
        .call("log_in", r#"{"method": "Pin", "code": "hunter2"}"#)
        .await
        .unwrap_err();
    assert_eq!(crate::paths(&refusal), ["/code"]);
    assert!(!format!("{refusal:?}").contains("hunter2"), "{refusal:?}");
}

#[test]
fn progress_takes_any_number() {
    let progress = Progress::new(1).of(["a", "b"].len());
    assert_eq!((progress.done, progress.total), (1.0, Some(2.0)));
    assert_eq!(Progress::new(0.5).of(3_u64).total, Some(3.0));
}

struct Jammed;

impl From<Jammed> for ToolError {
    fn from(_: Jammed) -> Self {
        Self::failed("jammed")
    }
}

#[test]
fn an_error_of_ones_own_still_converts() {
    let attempt = || -> Result<(), ToolError> { Ok(Err(Jammed)?) };
    assert_eq!(attempt().unwrap_err().message(), "jammed");
}
