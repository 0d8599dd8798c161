//! One user's questions, left unanswered, cost the others nothing.

use serde_json::json;

use crate::support::{Message, Web, call};

const ADA: (&str, &str) = ("authorization", "Bearer 0123456789abcdef");
const BOB: (&str, &str) = ("authorization", "Bearer fedcba9876543210");

fn server() -> Web {
    let tokens = "ada=0123456789abcdef,bob=fedcba9876543210";
    Web::at(Web::command(&[]).env("TOOL_RUNTIME_TOKENS", tokens))
}

#[test]
fn a_flood_of_questions_withdraws_only_its_own() {
    let web = server();
    let pay = || call(1, "pay", json!({ "amount": 5 })).modern();
    let asked = web.post(&pay(), &[BOB]).message();
    for _ in 0..10_001 {
        web.post(&pay(), &[ADA]).message();
    }
    let answered = web.post(&pay().answering(&asked, "accept"), &[BOB]);
    assert_eq!({ answered }.message().text(), r#"{"payments":1}"#);
}
