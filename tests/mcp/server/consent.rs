use serde_json::{Value, json};

use crate::support::{Message, Pipe, call, fixture, respond};

fn pay(amount: u64) -> Value {
    call(1, "pay", json!({ "amount": amount }))
}

fn question(reply: &Value) -> &str {
    let questions = reply["result"]["inputRequests"].as_object();
    let question = questions.and_then(|questions| questions.values().next());
    question.unwrap_or_else(|| panic!("no question in {reply}"))["params"]["message"]
        .as_str()
        .unwrap()
}

const FIRST_PAYMENT: &str = r#"{"payments":1}"#;

#[test]
fn a_modern_call_is_repeated_with_the_answer_once() {
    let mut pipe = Pipe::new();
    let asked = pipe.ask(pay(5).modern());
    assert!(question(&asked).contains("Pay 5 with a fee of 0"));
    let repeated = pay(5).modern().answering(&asked, "accept");
    assert_eq!(pipe.ask(&repeated).text(), FIRST_PAYMENT);
    assert_eq!(pipe.ask(&repeated)["error"]["code"], -32602);
}

#[test]
fn anything_but_accept_is_a_no() {
    let mut modern = Pipe::new();
    let mut legacy = Pipe::legacy("2025-06-18", json!({ "elicitation": {} }));
    for action in ["decline", "cancel", "Accept"] {
        let asked = modern.ask(pay(5).modern());
        assert!(
            modern
                .ask(pay(5).modern().answering(&asked, action))
                .text()
                .contains("refused")
        );
        let asked = legacy.ask(pay(5));
        assert!(
            legacy
                .ask(respond(&asked, action))
                .text()
                .contains("refused")
        );
    }
}

#[test]
fn an_approval_covers_only_what_was_shown() {
    let mut pipe = Pipe::new();
    let asked = pipe.ask(pay(5).modern());
    let asked = pipe.ask(pay(5000).modern().answering(&asked, "accept"));
    assert!(question(&asked).contains("Pay 5000"));

    pipe.ask(call(2, "set_fee", json!({ "fee": 9 })));
    let asked = pipe.ask(pay(5000).modern().answering(&asked, "accept"));
    assert!(question(&asked).contains("a fee of 9"));

    let elsewhere = pay(5000)
        .modern()
        .meta("tool-runtime/session", json!("other"));
    assert_eq!(
        pipe.ask(elsewhere.answering(&asked, "accept"))["error"]["code"],
        -32602
    );
}

#[test]
fn an_answer_needs_the_state_that_was_issued() {
    let mut pipe = Pipe::new();
    let mut repeated = pay(5)
        .modern()
        .answering(&pipe.ask(pay(5).modern()), "accept");
    repeated["params"]["requestState"] = json!("0".repeat(32));
    assert_eq!(pipe.ask(&repeated)["error"]["code"], -32602);
    repeated["params"]["requestState"] = Value::Null;
    assert!(question(&pipe.ask(&repeated)).contains("Pay 5"));
}

#[test]
fn unanswered_questions_are_withdrawn_oldest_first() {
    let mut pipe = Pipe::new();
    let [oldest, second] = [(); 2].map(|()| pipe.ask(pay(5).modern()));
    let unanswered = pay(6).modern().to_string();
    (2..=10_000).for_each(|_| drop(pipe.ask(&unanswered)));
    assert_eq!(
        pipe.ask(pay(5).modern().answering(&oldest, "accept"))["error"]["code"],
        -32602
    );
    assert_eq!(
        pipe.ask(pay(5).modern().answering(&second, "accept"))
            .text(),
        FIRST_PAYMENT
    );
}

#[test]
fn a_tool_may_ask_twice() {
    let mut pipe = Pipe::new();
    let wipe = || call(1, "wipe", json!({})).modern();
    let first = pipe.ask(wipe());
    let second = pipe.ask(wipe().answering(&first, "accept"));
    assert!(!question(&first).contains("lost") && question(&second).contains("lost"));
    assert_eq!(
        pipe.ask(wipe().answering(&second, "accept")).text(),
        "wiped"
    );
}

#[test]
fn asking_does_not_spend_the_idempotency_key() {
    let mut pipe = Pipe::new();
    let keyed = || {
        pay(5)
            .modern()
            .meta("tool-runtime/idempotencyKey", json!("k"))
    };
    let asked = pipe.ask(keyed());
    assert_eq!(
        pipe.ask(keyed().answering(&asked, "accept")).text(),
        FIRST_PAYMENT
    );
    assert_eq!(pipe.ask(keyed()).text(), FIRST_PAYMENT);
}

#[test]
fn a_legacy_client_is_asked_while_the_call_waits() {
    let mut pipe = Pipe::legacy("2025-11-25", json!({ "elicitation": { "form": {} } }));
    let asked = pipe.ask(pay(5));
    assert_eq!(asked["method"], "elicitation/create");
    assert_eq!(
        pipe.ask(call(2, "add", json!({ "a": 1, "b": 1 }))).text(),
        "2"
    );
    assert_eq!(pipe.ask(respond(&asked, "accept")).text(), FIRST_PAYMENT);

    pipe.ask(pay(6));
    assert_eq!(pipe.finish()[0]["result"]["isError"], true);
}

#[test]
fn a_client_that_cannot_ask_is_told_what_would_help() {
    for capabilities in [json!({}), json!({ "elicitation": { "url": {} } })] {
        assert!(
            Pipe::legacy("2025-11-25", capabilities.clone())
                .ask(pay(5))
                .text()
                .contains("--approve")
        );
        let mute = pay(5)
            .modern()
            .meta("io.modelcontextprotocol/clientCapabilities", capabilities);
        let error = &Pipe::new().ask(mute)["error"];
        assert!(
            error["code"] == -32021 && error["message"].as_str().unwrap().contains("--approve")
        );
    }
    assert_eq!(
        Pipe::to(fixture(&["serve", "--approve", "pay"]))
            .ask(pay(5))
            .text(),
        FIRST_PAYMENT
    );
}

#[test]
fn a_nested_call_asks_a_modern_client_and_runs_once() {
    for key in [Value::Null, json!("k")] {
        let mut pipe = Pipe::new();
        let both = || {
            call(1, "pay_all", json!({ "amounts": [5, 6] }))
                .modern()
                .meta("tool-runtime/idempotencyKey", key.clone())
        };
        let first = pipe.ask(both());
        let second = pipe.ask(both().answering(&first, "accept"));
        assert!(question(&first).contains("Pay 5") && question(&second).contains("Pay 6"));
        let paid = pipe.ask(both().answering(&second, "accept"));
        assert_eq!(paid.text(), r#"{"payments":2}"#);
    }
}

#[test]
fn a_question_to_a_legacy_client_does_not_block_its_session() {
    let mut pipe = Pipe::legacy("2025-11-25", json!({ "elicitation": {} }));
    let asked = pipe.ask(pay(5));
    assert_eq!(pipe.ask(call(2, "count", json!({}))).text(), "1");
    assert_eq!(pipe.ask(respond(&asked, "accept")).text(), FIRST_PAYMENT);
}

#[test]
fn approval_in_advance_leaves_a_person_to_be_asked_what_they_must_see() {
    let mut pipe = Pipe::to(fixture(&["serve", "--approve", "gamble"]));
    let gamble = || call(1, "gamble", json!({})).modern();
    let asked = pipe.ask(gamble());
    assert!(question(&asked).contains("Risk everything"));
    assert_eq!(
        pipe.ask(gamble().answering(&asked, "accept")).text(),
        "null"
    );
}
