use serde_json::json;
use tool_runtime::{ErrorKind, discover};

use crate::support::Agent;

fn sum(a: &str, operation: &str, b: &str) -> String {
    format!(r#"{{"operation":"{operation}","a":{a},"b":{b}}}"#)
}

#[tokio::test]
async fn every_digit_is_kept() {
    let agent = Agent::alone(discover!(tools::calculator));
    for (a, operation, b, result) in [
        ("0.1", "add", "0.2", "0.3"),
        ("5", "add", "3", "8"),
        ("\"0.1\"", "ADD", "\"0.2\"", "0.3"),
        ("0.3", "subtract", "0.30", "0"),
        ("9007199254740993", "add", "0", "9007199254740993"),
        ("1.1", "multiply", "1e18", "1100000000000000000"),
        (
            "1.000000000000000001",
            "multiply",
            "1.000000000000000001",
            "1.000000000000000002000000000000000001",
        ),
        ("-1", "divide", "8", "-0.125"),
        ("1e300", "multiply", "15", "1.5e301"),
        ("0e999999999", "add", "1", "1"),
    ] {
        let output = agent.run("calculator", sum(a, operation, b)).await.unwrap();
        assert_eq!(
            output.json(),
            format!(r#"{{"result":{result},"exact":true}}"#)
        );
    }
}

#[tokio::test]
async fn numbers_that_were_already_parsed_work_too() {
    let registry = discover!(tools::calculator).build().unwrap();
    let output = registry
        .call(
            "calculator",
            json!({ "operation": "add", "a": 0.1, "b": 0.2 }),
        )
        .await
        .unwrap();
    assert_eq!(output.json(), r#"{"result":0.3,"exact":true}"#);
}

#[tokio::test]
async fn a_rounded_quotient_says_so() {
    let agent = Agent::alone(discover!(tools::calculator));
    let output = agent
        .run("calculator", sum("-2", "divide", "3"))
        .await
        .unwrap();
    assert_eq!(
        output.json(),
        format!(r#"{{"result":-0.{}7,"exact":false}}"#, "6".repeat(33))
    );
}

#[tokio::test]
async fn what_has_no_answer_is_an_error() {
    let agent = Agent::alone(discover!(tools::calculator));
    for (arguments, kind, words) in [
        (
            sum("1", "divide", "0.0"),
            ErrorKind::InvalidArguments,
            "/b: division by zero",
        ),
        (
            sum("1e308", "multiply", "10"),
            ErrorKind::Failed,
            "overflow",
        ),
        (
            sum("1e-200", "multiply", "1e-200"),
            ErrorKind::Failed,
            "underflow",
        ),
        (
            sum("1e999999999", "add", "1"),
            ErrorKind::InvalidArguments,
            "/a",
        ),
        (
            sum("1", "add", &format!("0.{}", "3".repeat(5000))),
            ErrorKind::InvalidArguments,
            "1000 characters",
        ),
        (
            sum("\"1,250\"", "add", "1"),
            ErrorKind::InvalidArguments,
            "/a",
        ),
    ] {
        agent.fails("calculator", arguments, kind, words).await;
    }
}
