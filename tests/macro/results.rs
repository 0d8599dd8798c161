use std::error::Error;

use anyhow::Context as _;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use tool_runtime::{Content, ErrorKind, Output, Registry, ToolError, discover, tool};

use crate::answer;

fn registry() -> Registry {
    discover!(self).build().unwrap()
}

fn output_schema(name: &str) -> Option<Value> {
    registry()
        .get(name)
        .unwrap()
        .definition()
        .output_schema
        .clone()
}

#[derive(Serialize, JsonSchema)]
struct Score {
    #[schemars(range(max = 10))]
    points: u8,
}

type Outcome<T> = Result<T, String>;

/// Scores.
#[tool]
async fn score(points: u8) -> Outcome<Score> {
    (points > 0)
        .then_some(Score { points })
        .ok_or_else(|| "no points".into())
}

#[tokio::test]
async fn a_result_is_seen_through_an_alias_and_held_to_its_schema() {
    let registry = registry();
    assert_eq!(
        answer(&registry, "score", r#"{"points": 3}"#).await,
        json!({"points": 3})
    );
    let error = registry
        .call("score", r#"{"points": 0}"#)
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.message()),
        (ErrorKind::Failed, "no points")
    );
    let error = registry
        .call("score", r#"{"points": 11}"#)
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidResult);
    assert_eq!(
        output_schema("score").unwrap()["properties"]["points"]["maximum"],
        10
    );
}

/// Returns nothing.
#[tool]
async fn nothing() {}

/// Borrows its result.
#[tool]
async fn first_word<'a>(text: &'a str, _ignored: Option<&str>) -> Option<&'a str> {
    text.split(' ').next()
}

/// Returns a block.
#[tool]
async fn block() -> Content {
    Content::text("one")
}

/// Returns blocks.
#[tool]
async fn blocks() -> Result<Vec<Content>, ToolError> {
    Ok(vec![Content::text("one"), Content::text("two")])
}

/// Returns a finished output.
#[tool]
async fn finished() -> Output {
    Output::text("done")
}

#[tokio::test]
async fn each_kind_of_value_is_returned() {
    let registry = registry();
    assert_eq!(answer(&registry, "nothing", "").await, Value::Null);
    assert_eq!(
        answer(&registry, "first_word", r#"{"text": "a b"}"#).await,
        "a"
    );
    assert_eq!(
        registry.call("block", "").await.unwrap().blocks(),
        [Content::text("one")]
    );
    assert_eq!(registry.call("blocks", "").await.unwrap().blocks().len(), 2);
    assert_eq!(
        registry.call("finished", "").await.unwrap().to_text(),
        "done"
    );
    for name in ["nothing", "block", "blocks", "finished"] {
        assert_eq!(output_schema(name), None, "{name}");
    }
}

fn denied() -> Result<(), ToolError> {
    Err(ToolError::new(ErrorKind::Denied, "refused"))
}

/// Fails with a standard error.
#[tool]
async fn standard() -> Result<u8, std::num::ParseIntError> {
    "x".parse()
}

/// Fails through anyhow.
#[tool]
async fn through_anyhow() -> anyhow::Result<()> {
    denied().context("paying")
}

/// Fails through anyhow, which then stands in for the error.
#[tool]
async fn through_bare_anyhow() -> anyhow::Result<()> {
    Ok(denied()?)
}

/// Fails through a wrapper that hides what it holds, and then a box.
#[tool]
async fn through_wrapper() -> Result<(), Box<dyn Error>> {
    Ok(denied().map_err(std::io::Error::other)?)
}

/// Fails through a box that is not `Send`.
#[tool]
async fn through_box() -> Result<(), Box<dyn Error>> {
    Ok(denied()?)
}

#[derive(Debug)]
struct Busy;

impl std::fmt::Display for Busy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("for the log")
    }
}

impl Error for Busy {}

impl From<Busy> for ToolError {
    fn from(_: Busy) -> Self {
        Self::new(ErrorKind::RateLimited, "for the model")
    }
}

/// Fails with an error that has its own conversion.
#[tool]
async fn converted() -> Result<(), Busy> {
    Err(Busy)
}

#[tokio::test]
async fn each_kind_of_error_keeps_its_meaning() {
    for (name, kind, message) in [
        (
            "standard",
            ErrorKind::Failed,
            "invalid digit found in string",
        ),
        ("through_anyhow", ErrorKind::Denied, "paying: refused"),
        ("through_bare_anyhow", ErrorKind::Denied, "refused"),
        ("through_wrapper", ErrorKind::Denied, "refused"),
        ("through_box", ErrorKind::Denied, "refused"),
        ("converted", ErrorKind::RateLimited, "for the model"),
    ] {
        let error = registry().call(name, "").await.unwrap_err();
        assert_eq!((error.kind(), error.message()), (kind, message), "{name}");
    }
}
