use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};
use tool_runtime::mcp::{BearerTokens, Http, Server};
use tool_runtime::{Content, Definition, Registry, Tool, ToolError};

use crate::support::{Message, PATIENCE, Web, call, cancel, fixture, request, respond};

const TOKENS: &str = "# staff\nada=aaaaaaaaaaaaaaaa==\r\nbob = bbbbbbbbbbbbbbbb\n";
const ADA: (&str, &str) = ("authorization", "Bearer aaaaaaaaaaaaaaaa==");
const BOB: (&str, &str) = ("authorization", "bearer bbbbbbbbbbbbbbbb");

fn with_tokens(options: &[&str]) -> Web {
    Web::at(Web::command(options).env("TOOL_RUNTIME_TOKENS", TOKENS))
}

fn whoami() -> Value {
    call(1, "whoami", json!({}))
}

#[test]
fn foreign_hosts_and_origins_are_refused() {
    let web = Web::new(&["--allow-origin", "https://app.example.com/"]);
    for (header, status) in [
        (("host", "LOCALHOST:1"), 200),
        (("host", "[::1]"), 200),
        (("host", "localhost.example.com"), 403),
        (("host", "192.0.2.1"), 403),
        (("origin", "http://localhost:5173"), 200),
        (("origin", "https://app.example.com"), 200),
        (("origin", "http://app.example.com"), 403),
        (("origin", "null"), 403),
        (("content-type", "application/json; charset=utf-8"), 200),
        (("content-type", "text/plain;x=,application/json"), 415),
    ] {
        assert_eq!(web.post(&whoami(), &[header]).status, status, "{header:?}");
    }
    let web = with_tokens(&["--public-host", "tools.example.com"]);
    for (host, status) in [
        ("tools.example.com:443", 200),
        ("192.0.2.1:8080", 200),
        ("other.example.com", 403),
    ] {
        assert_eq!(
            web.post(&whoami(), &[ADA, ("host", host)]).status,
            status,
            "{host}"
        );
    }
}

#[test]
fn it_will_not_listen_beyond_loopback_without_tokens() {
    // An address reserved for documentation: even if the guard failed, nothing could listen there.
    let refused = fixture(&["serve", "--http", "192.0.2.1:0"])
        .output()
        .unwrap();
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("--tokens"));
}

#[test]
fn bad_tokens_are_refused_without_being_shown() {
    for text in [
        "",
        "ada=hunter2",
        "hunter2hunter2hunter2",
        "a=hunter2hunter2hunter2,b=hunter2hunter2hunter2",
        "a=\"hunter2hunter2hunter2",
    ] {
        let error = text.parse::<BearerTokens>().err().expect(text);
        assert!(!error.to_string().contains("hunter2"));
    }
}

#[test]
fn state_belongs_to_the_tokens_user_and_the_named_session() {
    let web = with_tokens(&[]);
    for headers in [&[][..], &[("authorization", "Bearer cccccccccccccccc")]] {
        let reply = web.post(&whoami(), headers);
        assert_eq!(
            (
                reply.status,
                reply.headers["www-authenticate"].to_str().unwrap()
            ),
            (401, "Bearer")
        );
    }
    let identity = web
        .post(&whoami(), &[BOB, ("tool-runtime-session", "s")])
        .message();
    assert_eq!(
        identity["result"]["structuredContent"],
        json!({ "app": "cli-fixture", "user": "bob", "session": "s" })
    );
    let count = |user| {
        web.post(&call(1, "count", json!({})), &[user])
            .message()
            .text()
            .to_owned()
    };
    assert_eq!([count(ADA), count(ADA), count(BOB)], ["1", "2", "1"]);
}

#[test]
fn one_user_cannot_answer_or_cancel_for_another() {
    let web = with_tokens(&[]);
    let pay = || call(1, "pay", json!({ "amount": 5 }));
    let asked = web.post(&pay().modern(), &[ADA]).message();
    assert_eq!(
        web.post(&pay().modern().answering(&asked, "accept"), &[BOB])
            .message()["error"]["code"],
        -32602
    );

    let session = ("mcp-session-id", &*web.session(&[ADA]));
    let mut stream = web.post(&pay(), &[ADA, session]);
    let asked = stream.message();
    web.post(&respond(&asked, "accept"), &[BOB, session]);
    web.post(&cancel(1), &[BOB, session]);
    web.post(&respond(&asked, "decline"), &[ADA, session]);
    assert!(stream.message().text().contains("refused"));
}

#[test]
fn a_client_that_sends_too_much_gets_to_read_why() {
    let message = call(1, "repeat", json!({ "text": "x".repeat(20 << 20) }));
    let web = Web::new(&[]);
    let mut reply = web.post(&message, &[]);
    assert_eq!(reply.status, 413);
    assert!(reply.message().to_string().contains("argument_bytes"));
}

#[test]
fn a_head_may_have_64_kib_and_no_more() {
    let web = Web::new(&[]);
    let status = |bytes: usize| {
        let start = "GET /health HTTP/1.1\r\nhost: localhost\r\npadding: ";
        let head = format!("{start}{}\r\n\r\n", "x".repeat(bytes - start.len() - 4));
        let mut socket = TcpStream::connect(web.address()).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        // The server may answer and hang up before all of it is sent.
        let _ = socket.write_all(head.as_bytes());
        let mut line = [0; 12];
        socket.read_exact(&mut line).unwrap();
        String::from_utf8_lossy(&line[9..]).into_owned()
    };
    assert_eq!(
        [64 << 10, (64 << 10) + 1, 100_000].map(status),
        ["200", "431", "431"]
    );
}

#[test]
fn a_subscription_cannot_hold_memory_through_its_id() {
    let mut listen = request(1, "subscriptions/listen", json!({ "notifications": {} })).modern();
    listen["id"] = json!("x".repeat(100_000));
    let web = Web::new(&[]);
    let mut reply = web.post(&listen, &[]);
    assert_eq!(reply.status, 400);
    assert!(reply.message().to_string().contains("`id`"));
}

/// What a server with little patience sends, until it hangs up, to a client that sends `request`.
fn impatient_response(request: &str, delay_before_reading: Duration) -> String {
    let large = async |_: Value| Ok::<_, ToolError>(Content::text("x".repeat(15 << 20)));
    let tool = Tool::from_fn(Definition::new("large", "Returns much."), large);
    let server = Server::new(Registry::builder().register(tool).build().unwrap());
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let mut socket = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.write_all(request.as_bytes()).unwrap();
    runtime.spawn(
        Http::local(server)
            .client_timeout(Duration::from_millis(200))
            .serve(listener, std::future::pending()),
    );

    socket.peek(&mut [0]).unwrap();
    std::thread::sleep(delay_before_reading);
    let mut response = String::new();
    socket.read_to_string(&mut response).unwrap();
    response
}

#[test]
fn clients_that_trickle_overreach_or_never_read_are_dropped() {
    let head = "POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n";
    let send = |rest: &str| impatient_response(&format!("{head}{rest}"), Duration::ZERO);
    assert_eq!(send(""), "");
    assert!(send("content-length: 100\r\n\r\n{").starts_with("HTTP/1.1 408"));
    assert!(send("content-length: 99999999999\r\n\r\n").starts_with("HTTP/1.1 413"));

    let body = call(1, "large", json!({})).to_string();
    let request = format!("{head}content-length: {}\r\n\r\n{body}", body.len());
    let unread = impatient_response(&request, Duration::from_secs(2));
    assert!(unread.starts_with("HTTP/1.1 200") && unread.len() < 15 << 20);
}
