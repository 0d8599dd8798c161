use std::process::Command;

use serde_json::{Value, json};

use crate::support::{
    Message, Pipe, Web, call, conformance_server, fixture, initialize, request, respond,
};

const RECORD: &str = "test://template/7/data";
const WATCHED: &str = "test://watched-resource";
const ERAS: [fn(Value) -> Value; 2] = [|message| message, Value::modern];

fn with_library(mut command: Command) -> Command {
    command.env("FIXTURE_LIBRARY", "1");
    command
}

fn pipe() -> Pipe {
    Pipe::to(with_library(fixture(&["serve"])))
}

fn about(method: &str, uri: &str) -> Value {
    request(1, method, json!({ "uri": uri }))
}

fn get(name: &str, arguments: Value) -> Value {
    request(
        1,
        "prompts/get",
        json!({ "name": name, "arguments": arguments }),
    )
}

fn complete(reference: Value, name: &str, value: &str) -> Value {
    let argument = json!({ "name": name, "value": value });
    request(
        1,
        "completion/complete",
        json!({ "ref": reference, "argument": argument }),
    )
}

fn touch(uri: &str) -> Value {
    call(2, "touch", json!({ "uri": uri }))
}

fn listen(notifications: Value) -> Value {
    request(
        9,
        "subscriptions/listen",
        json!({ "notifications": notifications }),
    )
    .modern()
}

fn updated(message: &Value) -> &Value {
    assert_eq!(
        message["method"], "notifications/resources/updated",
        "{message}"
    );
    &message["params"]["uri"]
}

#[test]
fn only_what_exists_is_advertised() {
    let capabilities = |mut pipe: Pipe| {
        pipe.ask(initialize("2025-11-25", json!({})))["result"]["capabilities"].take()
    };
    assert_eq!(
        capabilities(Pipe::new()),
        json!({ "tools": { "listChanged": true } })
    );
    let all = capabilities(pipe());
    assert_eq!(all["resources"]["subscribe"], true);
    assert!(all["prompts"].is_object() && all["completions"].is_object());
}

#[test]
fn reads_and_their_failures_take_each_eras_form() {
    let (mut pipe, web) = (pipe(), Web::at(&mut with_library(Web::command(&[]))));
    for (era, not_found) in ERAS.into_iter().zip([-32002, -32602]) {
        let mut read = |uri| {
            let message = era(about("resources/read", uri));
            let reply = pipe.ask(&message);
            assert_eq!(reply["error"]["code"], web.ask(&message)["error"]["code"]);
            reply
        };
        let expected =
            json!([{ "uri": RECORD, "mimeType": "application/json", "text": r#"{"id":"7"}"# }]);
        assert_eq!(read(RECORD)["result"]["contents"], expected);
        for (uri, code, cause) in [
            ("test://static-txt", not_found, "`test://static-text`"),
            ("test://template/404/data", not_found, "no record 404"),
            ("test://template/0/data", -32602, "/id"),
            ("test://template/../data", -32602, "`..`"),
            ("test://template/500/data", -32603, "torn"),
        ] {
            let error = read(uri)["error"].take();
            assert_eq!(
                (&error["code"], &error["data"]["uri"]),
                (&json!(code), &json!(uri))
            );
            assert!(
                error["message"].as_str().unwrap().contains(cause),
                "{error}"
            );
        }
    }
    let mut misrouted = web.post(
        &about("resources/read", RECORD).modern(),
        &[("mcp-name", WATCHED)],
    );
    assert_eq!(misrouted.message()["error"]["code"], -32020);
}

#[test]
fn prompts_take_text_for_every_type_and_complete_it() {
    let (mut pipe, name) = (pipe(), "test_prompt_with_arguments");
    for era in ERAS {
        for (polite, text) in [
            ("true", "arg1='', arg2='b', please"),
            ("", "arg1='', arg2='b'"),
        ] {
            let reply = pipe.ask(era(get(
                name,
                json!({ "arg1": "", "arg2": "b", "polite": polite }),
            )));
            assert_eq!(
                reply["result"]["messages"][0]["content"]["text"], text,
                "{reply}"
            );
        }
        for faulty in [get(name, json!({ "arg1": "a" })), get("touch", json!({}))] {
            assert_eq!(pipe.ask(era(faulty))["error"]["code"], -32602);
        }
        let prompt = json!({ "type": "ref/prompt", "name": name });
        let reply = pipe.ask(era(complete(prompt, "polite", "t")));
        assert_eq!(reply["result"]["completion"]["values"], json!(["true"]));
        let template = json!({ "type": "ref/resource", "uri": "test://template/{id}/data" });
        let many = pipe.ask(era(complete(template, "id", "")))["result"]["completion"].take();
        assert_eq!(many["values"].as_array().unwrap().len(), 100);
        assert_eq!(
            (&many["total"], &many["hasMore"]),
            (&json!(150), &json!(true))
        );
    }
}

#[test]
fn a_completion_looks_only_among_what_its_reference_names() {
    let (prompt, template) = ("test_prompt_with_arguments", "test://template/{id}/data");
    let mut pipe = pipe();
    let errors = [
        (json!({ "type": "ref/resource", "uri": prompt }), "polite"),
        (json!({ "type": "ref/prompt", "name": template }), "id"),
    ]
    .map(|(reference, argument)| pipe.ask(complete(reference, argument, ""))["error"].take());
    assert_eq!(errors.each_ref().map(|error| &error["code"]), [-32602; 2]);
    assert!(errors[0].to_string().contains("no resource named"));
    assert!(errors[1].to_string().contains("no prompt named"));
}

#[test]
fn a_resource_asks_as_a_tool_does() {
    let (mut pipe, read) = (pipe(), about("resources/read", "test://vault"));
    let asked = pipe.ask(read.clone().modern());
    let reply = pipe.ask(read.clone().modern().answering(&asked, "accept"));
    assert_eq!(reply["result"]["contents"][0]["text"], "Opened.");

    pipe.ask(initialize("2025-11-25", json!({ "elicitation": {} })));
    let question = pipe.ask(read);
    let refusal = pipe.ask(respond(&question, "decline"));
    assert_eq!(
        refusal["error"]["data"]["tool-runtime/error"]["kind"],
        "denied"
    );
}

#[test]
fn lists_come_in_pages_and_each_announces_its_own_changes() {
    let mut pipe = Pipe::to(conformance_server(&["stdio"]));
    let mut list = |params| pipe.ask(request(1, "prompts/list", params))["result"].take();
    let first = list(json!({}));
    assert_eq!(first["prompts"].as_array().unwrap().len(), 5);
    let rest = list(json!({ "cursor": first["nextCursor"] }));
    let last = json!({ "name": "test_simple_prompt", "description": "A sample.", "arguments": [] });
    assert_eq!(rest, json!({ "prompts": [last] }));

    pipe.ask(listen(
        json!({ "toolsListChanged": true, "promptsListChanged": true }),
    ));
    pipe.send(call(1, "test_trigger_prompt_change", json!({})).modern());
    let methods = pipe
        .finish()
        .into_iter()
        .filter_map(|it| it.get("method").cloned());
    assert_eq!(
        Vec::from_iter(methods),
        ["notifications/prompts/list_changed"]
    );
}

#[test]
fn what_a_token_cannot_use_is_nowhere() {
    let tokens = "ada=ada-token-0123456789 private:read\nbob=bob-token-0123456789";
    let web = Web::at(with_library(Web::command(&[])).env("TOOL_RUNTIME_TOKENS", tokens));
    for (user, may) in [("ada", true), ("bob", false), ("ada", true)] {
        let token = format!("Bearer {user}-token-0123456789");
        let ask = |message: Value| {
            web.post(&message.modern(), &[("authorization", &token)])
                .message()
                .to_string()
        };
        let prompt = json!({ "type": "ref/prompt", "name": "test_private_prompt" });
        for (message, sign) in [
            (request(1, "resources/list", json!({})), "test://private"),
            (request(1, "prompts/list", json!({})), "test_private_prompt"),
            (about("resources/read", "test://private"), "Private."),
            (about("resources/read", "test://privat"), "test://private"),
            (
                get("test_private_prompt", json!({ "arg1": "", "arg2": "" })),
                "Private.",
            ),
            (get("test_private_promt", json!({})), "test_private_prompt"),
            (complete(prompt, "polite", ""), "\"true\""),
            (
                listen(json!({ "resourceSubscriptions": ["test://private"] })),
                "test://private",
            ),
        ] {
            let reply = ask(message);
            assert_eq!(reply.contains(sign), may, "{user}: {reply}");
        }
    }
}

#[test]
fn a_legacy_client_on_stdio_subscribes_and_unsubscribes() {
    let mut pipe = pipe();
    pipe.ask(initialize("2025-11-25", json!({})));
    assert_eq!(
        pipe.ask(about("resources/subscribe", "test://none"))["error"]["code"],
        -32002
    );
    for (method, uri) in [
        ("subscribe", WATCHED),
        ("subscribe", RECORD),
        ("subscribe", RECORD),
        ("unsubscribe", WATCHED),
    ] {
        assert_eq!(
            pipe.ask(about(&format!("resources/{method}"), uri))["result"],
            json!({})
        );
    }
    assert_eq!(pipe.ask(touch(WATCHED))["id"], 2);
    let messages = [pipe.ask(touch(RECORD)), pipe.next()];
    let notice = messages.iter().find(|message| message["id"].is_null());
    assert_eq!(updated(notice.unwrap()), RECORD);
    assert!(pipe.finish().is_empty());
}

#[test]
fn an_update_crosses_replicas_on_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    updates_cross_replicas(&format!("sqlite:{}/tools.db", folder.path().display()));
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/suites/mcp.sh"]
fn an_update_crosses_replicas_on_postgres() {
    let server = std::env::var("TOOL_RUNTIME_TEST_POSTGRES").expect("a PostgreSQL server's URL");
    updates_cross_replicas(&format!("{server}/postgres"));
}

fn updates_cross_replicas(store: &str) {
    let [one, two] =
        [(); 2].map(|()| Web::at(&mut with_library(Web::command(&["--store", store]))));
    let mut stream = one.post(
        &listen(json!({ "resourceSubscriptions": [RECORD, "test://none"] })),
        &[],
    );
    let granted = stream.message()["params"]["notifications"].take();
    assert_eq!(granted, json!({ "resourceSubscriptions": [RECORD] }));
    for replica in [&two, &one] {
        replica.ask(&touch(WATCHED));
        replica.ask(&touch(RECORD));
        let notice = stream.message();
        assert_eq!(updated(&notice), RECORD);
        assert_eq!(
            notice["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"],
            9
        );
    }

    // A legacy session's stream is at one replica, and its subscriptions are made at the other.
    let session = [("mcp-session-id", &*one.session(&[]))];
    let headers = [session[0], ("accept", "text/event-stream")];
    let mut stream = one.send("GET", "/mcp", &headers, String::new());
    let edit = |method, uri| {
        assert_eq!(
            two.post(&about(method, uri), &session).message()["result"],
            json!({})
        )
    };
    edit("resources/subscribe", WATCHED);
    two.ask(&touch(WATCHED));
    assert_eq!(updated(&stream.message()), WATCHED);
    edit("resources/unsubscribe", WATCHED);
    edit("resources/subscribe", RECORD);
    two.ask(&touch(WATCHED));
    two.ask(&touch(RECORD));
    assert_eq!(updated(&stream.message()), RECORD);
}

#[test]
fn the_command_line_reads_prompts_and_lists() {
    let run = |arguments: &[&str]| {
        let output = with_library(fixture(arguments)).output().unwrap();
        (output.status.code().unwrap(), output.stdout)
    };
    let text = |arguments: &[&str]| String::from_utf8(run(arguments).1).unwrap();
    assert_eq!(
        run(&["read", "test://static-binary"]),
        (0, b"\x89PNG\r\n\x1a\n".into())
    );
    assert_eq!(text(&["read", RECORD]), r#"{"id":"7"}"#);
    assert_eq!(text(&["read", "test://vault", "--yes"]), "Opened.");
    for (uri, kind) in [("test://vault", "denied"), ("test://none", "not_found")] {
        let (code, output) = run(&["read", uri]);
        let output: Value = serde_json::from_slice(&output).unwrap();
        assert_eq!((code, &output["error"]["kind"]), (1, &json!(kind)));
    }
    let messages = text(&[
        "prompt",
        "test_prompt_with_arguments",
        r#"{"arg1":"a","arg2":"b"}"#,
    ]);
    assert!(messages.starts_with(r#"[{"role":"user","#) && messages.contains("arg2='b'"));
    for listed in ["test://template/{id}/data", "test_simple_prompt"] {
        assert!(text(&["list"]).contains(listed));
        assert!(!text(&["list", "--json"]).contains(listed));
    }
}
