use serde_json::{Value, json};

use crate::support::{Message, Pipe, Web, call, fixture, initialize, respond};

const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
const TRIAGED: &str = r#"{"days":3,"urgent":false}"#;

fn triage() -> Value {
    call(1, "triage", json!({}))
}

fn filled(asked: &Value, content: Value) -> Value {
    let mut repeated = triage().modern().answering(asked, "accept");
    repeated["params"]["inputResponses"]["triage"]["content"] = content;
    repeated
}

fn response(asked: &Value, content: Value) -> Value {
    let mut response = respond(asked, "accept");
    response["result"]["content"] = content;
    response
}

fn kind(reply: &Value) -> &Value {
    &reply["result"]["_meta"]["tool-runtime/error"]["kind"]
}

#[test]
fn a_form_is_filled_in_checked_or_declined_in_both_eras() {
    let mut modern = Pipe::to(fixture(&["serve", "--approve", "triage"]));
    let mut legacy = Pipe::legacy("2025-11-25", json!({ "elicitation": {} }));
    let mut replies = |content: Value| {
        let (first, second) = (modern.ask(triage().modern()), legacy.ask(triage()));
        let form = &first["result"]["inputRequests"]["triage"]["params"];
        assert_eq!(form["requestedSchema"]["properties"]["days"]["maximum"], 30);
        assert_eq!(*form, second["params"]);
        let (first, second) = match content {
            Value::Null => (
                triage().modern().answering(&first, "cancel"),
                respond(&second, "decline"),
            ),
            _ => (filled(&first, content.clone()), response(&second, content)),
        };
        [modern.ask(first), legacy.ask(second)]
    };
    for reply in replies(json!({ "days": 3 })) {
        assert_eq!(reply.text(), TRIAGED);
    }
    for (content, expected) in [
        (json!({ "days": 31 }), "invalid_answer"),
        (json!({ "days": "9".repeat(100_000) }), "cannot_ask"),
        (Value::Null, "denied"),
    ] {
        for reply in replies(content) {
            assert_eq!(kind(&reply), expected, "{reply}");
        }
    }
}

#[test]
fn only_a_declared_mode_is_sent() {
    let log_in = || call(1, "log_in", json!({}));
    let only = |mode: &str| json!({ "elicitation": { mode: {} } });
    for (request, mode) in [(triage(), "url"), (log_in(), "form")] {
        let modern = Pipe::new().ask(request.clone().modern().meta(CAPABILITIES, only(mode)));
        let legacy = Pipe::legacy("2025-11-25", only(mode)).ask(request);
        assert_eq!([kind(&modern), kind(&legacy)], ["cannot_ask"; 2]);
    }

    let (mut pipe, request) = (
        Pipe::new(),
        log_in().modern().meta(CAPABILITIES, only("url")),
    );
    let asked = pipe.ask(&request);
    assert!(asked.to_string().contains(r#""mode":"url""#));
    assert_eq!(
        pipe.ask(request.answering(&asked, "accept")).text(),
        "opened"
    );

    let web = Web::new(&[]);
    let greeted = web.post(&initialize("2025-11-25", only("url")), &[]);
    let session = [(
        "mcp-session-id",
        greeted.headers["mcp-session-id"].to_str().unwrap(),
    )];
    let mut stream = web.post(&log_in(), &session);
    let asked = stream.message();
    assert_eq!(asked["params"]["url"], "https://tracker.example/login");
    assert!(asked["params"]["elicitationId"].is_string());
    web.post(&respond(&asked, "accept"), &session);
    assert_eq!(stream.message().text(), "opened");
}

#[test]
fn without_the_state_a_form_can_be_answered_and_consent_cannot() {
    let mut pipe = Pipe::new();
    let stateless = |mut request: Value| {
        request["params"]
            .as_object_mut()
            .unwrap()
            .remove("requestState");
        request
    };
    let asked = pipe.ask(triage().modern());
    assert_eq!(
        pipe.ask(stateless(filled(&asked, json!({ "days": 3 }))))
            .text(),
        TRIAGED
    );

    let pay = call(1, "pay", json!({ "amount": 5 })).modern();
    let asked = pipe.ask(&pay);
    let again = pipe.ask(stateless(pay.answering(&asked, "accept")));
    assert_eq!(again["result"]["resultType"], "input_required");
}

#[test]
fn a_form_is_answered_at_another_replica() {
    let folder = tempfile::tempdir().unwrap();
    let store = format!("sqlite:{}/tools.db", folder.path().display());
    let [one, two] = [(); 2].map(|()| Web::new(&["--store", &store]));
    let asked = one.ask(&triage().modern());
    assert_eq!(
        two.ask(&filled(&asked, json!({ "days": 3 }))).text(),
        TRIAGED
    );

    let session = [("mcp-session-id", &*one.session(&[]))];
    let mut stream = two.post(&triage(), &session);
    one.post(&response(&stream.message(), json!({ "days": 3 })), &session);
    assert_eq!(stream.message().text(), TRIAGED);
}
