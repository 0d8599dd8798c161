//! What some users leave open costs the others nothing.

use serde_json::json;
use tool_runtime::Definition;
use tool_runtime::mcp::BearerTokens;
use tool_runtime_tests::registry_of;

use crate::support::{Message, Mounted, Web, call};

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

#[tokio::test]
async fn eight_users_who_open_all_that_they_can_leave_room_for_a_ninth() {
    let token = |user: u8| format!("{user:016}");
    let mut tokens = BearerTokens::default();
    for user in 0..9 {
        tokens.insert(&user.to_string(), &token(user)).unwrap();
    }
    let server = Mounted::new(&registry_of([Definition::new("echo", "Echoes.")]), tokens);
    let mut streams = vec![server.listen(&token(0)).await];
    for heavy in 1..=8 {
        let refusal = loop {
            match server.listen(&token(heavy)).await {
                stream if stream.status == 200 => streams.push(stream),
                refusal => break refusal,
            }
        };
        assert_eq!(refusal.status, 503);
        let light = server.post(&token(0), call(1, "echo", json!({}))).await;
        assert_eq!(light.status, 200, "with {heavy} heavy users");
    }
}
