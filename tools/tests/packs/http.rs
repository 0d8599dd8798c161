use std::io::Write;

use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tool_runtime::{ErrorKind, RegistryBuilder, discover};
use tools::http::Network;

use crate::support::{Agent, Mock, Reply};

fn tools() -> RegistryBuilder {
    discover!(tools::http).provide(Network::allowing(["127.0.0.1".parse().unwrap()]))
}

async fn get(reply: impl Fn() -> Reply + Send + Sync + 'static, max_bytes: usize) -> Value {
    let server = Mock::start(move |_, _| reply()).await;
    Agent::alone(tools())
        .ok(
            "http_request",
            json!({ "url": server.url, "maxBytes": max_bytes }),
        )
        .await
}

#[tokio::test]
async fn json_keeps_its_digits_and_cookies_stay_away() {
    let body = "{\r\n  \"id\": 123456789012345678901234567890,\n  \"text\": \" a\\nb \"\n}";
    let server = Mock::start(move |_, _| {
        Reply::bytes(404, "application/problem+json", body).header("set-cookie", "session=s3cret")
    })
    .await;
    let output = Agent::alone(tools())
        .run("http_request", json!({ "url": server.url }))
        .await
        .unwrap();
    let json = output.json();
    assert!(
        json.starts_with(r#"{"status":404,"statusText":"Not Found""#),
        "{json}"
    );
    assert!(
        json.contains(r#""data":{"id": 123456789012345678901234567890,"text": " a\nb "}"#),
        "{json}"
    );
    assert!(!json.contains("s3cret"));
}

#[tokio::test]
async fn a_body_is_read_in_its_own_charset() {
    for (media_type, body, data, encoding) in [
        (
            "text/plain; charset=\"Shift_JIS\"",
            &b"\x93\xfa\x96\x7b"[..],
            "日本",
            "text",
        ),
        (
            "text/html",
            b"<meta charset=koi8-r>\xc4\xc1",
            "<meta charset=koi8-r>да",
            "text",
        ),
        ("text/plain", b"caf\xe9", "café", "text"),
        ("text/plain", b"\xff\xfeh\0i\0", "hi", "text"),
        ("application/json", b"", "", "text"),
        ("application/json", b"{broken", "{broken", "text"),
        ("image/png", b"\x89PNG", "iVBORw==", "base64"),
    ] {
        let response = get(move || Reply::bytes(200, media_type, body), 1000).await;
        assert_eq!(
            (&response["data"], &response["encoding"]),
            (&json!(data), &json!(encoding))
        );
    }
}

#[tokio::test]
async fn a_guessed_charset_is_named_and_can_be_corrected() {
    let server = Mock::start(|_, _| Reply::bytes(200, "text/html", &b"\xe4\xe0"[..])).await;
    let agent = Agent::alone(tools());
    let guessed = agent.ok("http_request", json!({ "url": server.url })).await;
    assert_eq!(guessed["assumedCharset"], "windows-1252");
    let named = json!({ "url": server.url, "charset": "windows-1251" });
    let named = agent.ok("http_request", named).await;
    assert_eq!(
        (&named["data"], named.get("assumedCharset")),
        (&json!("да"), None)
    );
}

#[tokio::test]
async fn unusual_json_is_still_a_result() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    for body in [
        nested(100),
        nested(5000),
        r#"{"a":1,"a":2}"#.into(),
        r#"["\ud800"]"#.into(),
        "1e999".into(),
    ] {
        assert_eq!(
            get(
                move || Reply::bytes(200, "application/json", body.clone()),
                20_000
            )
            .await["status"],
            200
        );
    }
}

#[tokio::test]
async fn a_body_is_bounded_after_decompression() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all("é".repeat(500_000).as_bytes()).unwrap();
    let packed = gzip.finish().unwrap();
    let response = get(
        move || Reply::bytes(200, "text/plain", packed.clone()).header("content-encoding", "gzip"),
        20_001,
    )
    .await;
    assert_eq!(
        (&response["data"], &response["truncated"]),
        (&json!("é".repeat(10_000)), &json!(true))
    );
    assert_eq!(
        get(|| Reply::bytes(200, "text/plain", "abc"), 3).await["truncated"],
        false
    );
}

#[tokio::test]
async fn changes_need_consent_and_bodies_go_as_written() {
    let server = Mock::start(|_, _| Reply::json(201, json!({}))).await;
    for method in ["POST", "PUT", "PATCH", "DELETE"] {
        Agent::alone(tools())
            .fails(
                "http_request",
                json!({ "url": server.url, "method": method }),
                ErrorKind::Denied,
                "",
            )
            .await;
    }
    assert!(server.received().is_empty());

    let agent = Agent::approved(tools());
    let form = "application/x-www-form-urlencoded";
    for (headers, body, media_type, sent) in [
        (
            json!({}),
            r#"{"wei":1000000000000000000001}"#,
            "application/json",
            r#"{"wei":1000000000000000000001}"#,
        ),
        (
            json!({}),
            r#""{\"a\": 1}""#,
            "application/json",
            r#"{"a": 1}"#,
        ),
        (
            json!({ "Content-Length": "1" }),
            r#""plain""#,
            "text/plain; charset=utf-8",
            "plain",
        ),
        (
            json!({ "Content-Type": form }),
            r#"{"q":"a&b=c","n":[1,2]}"#,
            form,
            "n=1&n=2&q=a%26b%3Dc",
        ),
    ] {
        let arguments = format!(
            r#"{{"url":"{}","method":"post","headers":{headers},"body":{body}}}"#,
            server.url
        );
        agent.run("http_request", arguments).await.unwrap();
        assert_eq!(
            (
                server.last().headers["content-type"].as_str(),
                server.last().body.as_str()
            ),
            (media_type, sent)
        );
    }
    assert!(agent.previews()[0].contains(&format!("POST {}", server.url)));
}

#[tokio::test]
async fn a_model_in_strict_mode_can_send_headers_and_a_body() {
    let server = Mock::start(|_, _| Reply::json(200, json!({}))).await;
    let agent = Agent::approved(tools());
    let arguments =
        json!({ "url": server.url, "method": "PUT", "headers": r#"{"X-A":"1"}"#, "body": "[1]" });
    agent.ok("http_request", arguments).await;
    let sent = server.last();
    assert_eq!(
        [
            &sent.headers["x-a"],
            &sent.headers["content-type"],
            &sent.body
        ],
        ["1", "application/json", "[1]"]
    );
    agent
        .ok(
            "http_request",
            json!({ "url": server.url, "headers": { "X-A": 2 }, "body": null }),
        )
        .await;
    assert_eq!(server.last().headers["x-a"], "2");
    agent
        .fails(
            "http_request",
            json!({ "url": server.url, "headers": "X-A" }),
            ErrorKind::InvalidArguments,
            "JSON object",
        )
        .await;
}

#[tokio::test]
async fn bad_requests_are_refused_before_anything_is_sent() {
    let server = Mock::start(|_, _| Reply::json(200, json!({}))).await;
    for (arguments, words) in [
        (json!({ "url": "/page" }), "/url"),
        (json!({ "url": server.url, "body": "text" }), "take no body"),
        (
            json!({ "url": server.url, "headers": { "X-A": "1\r\nX-B: 2" } }),
            "line break",
        ),
        (
            json!({ "url": server.url, "headers": { "Host": "other" } }),
            "cannot be set",
        ),
        (
            json!({ "url": server.url, "headers": { "X-HTTP-Method-Override": "DELETE" } }),
            "cannot be set",
        ),
    ] {
        Agent::alone(tools())
            .fails(
                "http_request",
                arguments,
                ErrorKind::InvalidArguments,
                words,
            )
            .await;
    }
    assert!(server.received().is_empty());
}

#[tokio::test]
async fn only_idempotent_methods_are_retried() {
    for (method, failures, requests, status) in [
        ("GET", 2, 3, 200),
        ("GET", 9, 3, 503),
        ("PUT", 1, 2, 200),
        ("POST", 1, 1, 503),
        ("PATCH", 1, 1, 503),
    ] {
        let server = Mock::start(move |_, earlier| {
            Reply::json(if earlier < failures { 503 } else { 200 }, json!({}))
        })
        .await;
        let response = Agent::approved(tools())
            .ok(
                "http_request",
                json!({ "url": server.url, "method": method }),
            )
            .await;
        assert_eq!(
            (server.received().len(), &response["status"]),
            (requests, &json!(status)),
            "{method}"
        );
    }
}

#[tokio::test]
async fn retry_after_is_waited_for_or_handed_back() {
    for (wait, status) in [
        ("0", 200),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 200),
        ("3600", 429),
        ("Fri, 31 Dec 9999 23:59:59 GMT", 429),
    ] {
        let server = Mock::start(move |_, earlier| {
            Reply::json(if earlier == 0 { 429 } else { 200 }, json!({})).header("retry-after", wait)
        })
        .await;
        assert_eq!(
            Agent::alone(tools())
                .ok("http_request", json!({ "url": server.url }))
                .await["status"],
            status,
            "{wait}"
        );
    }
}

#[tokio::test]
async fn a_lost_reply_to_a_change_is_an_unknown_outcome() {
    let agent = Agent::approved(tools());
    let slow = Mock::start(|_, _| Reply::json(200, json!({})).stalled()).await;
    agent
        .fails(
            "http_request",
            json!({ "url": slow.url, "timeout": 50 }),
            ErrorKind::Timeout,
            "in time",
        )
        .await;
    agent
        .fails(
            "http_request",
            json!({ "url": slow.url, "timeout": 50, "method": "POST" }),
            ErrorKind::OutcomeUnknown,
            "may have",
        )
        .await;

    let hangs_up = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", hangs_up.local_addr().unwrap());
    tokio::spawn(async move { hangs_up.accept().await.unwrap().0.read_u8().await });
    agent
        .fails(
            "http_request",
            json!({ "url": url, "method": "POST" }),
            ErrorKind::OutcomeUnknown,
            "broke off",
        )
        .await;
}

#[tokio::test]
async fn redirects_carry_neither_credentials_nor_changes_elsewhere() {
    let other = Mock::start(|_, _| Reply::bytes(200, "text/plain", "arrived")).await;
    let elsewhere = format!("{}/end", other.url);
    let target = elsewhere.clone();
    let first = Mock::start(move |request, _| match request.path.as_str() {
        "/start" => Reply::redirect(301, "/middle"),
        "/middle" => Reply::redirect(307, &target),
        _ => Reply::redirect(302, "/loop"),
    })
    .await;
    let agent = Agent::approved(tools());

    let headers = json!({ "X-Api-Key": "k", "Accept": "text/plain" });
    let response = agent
        .ok(
            "http_request",
            json!({ "url": format!("{}/start", first.url), "headers": headers }),
        )
        .await;
    assert_eq!(
        (&response["data"], &response["url"]),
        (&json!("arrived"), &json!(elsewhere))
    );
    assert_eq!(first.last().headers["x-api-key"], "k");
    assert_eq!(
        (
            other.last().headers.get("x-api-key"),
            other.last().headers["accept"].as_str()
        ),
        (None, "text/plain")
    );

    let response = agent
        .ok(
            "http_request",
            json!({ "url": format!("{}/middle", first.url), "method": "POST" }),
        )
        .await;
    assert_eq!(
        (&response["status"], other.received().len()),
        (&json!(307), 1)
    );
    agent
        .fails(
            "http_request",
            json!({ "url": format!("{}/loop", first.url) }),
            ErrorKind::Failed,
            "10 redirects",
        )
        .await;
}

#[tokio::test]
async fn a_post_without_a_body_states_its_length() {
    let server = Mock::start(|request, _| {
        let length = request.headers.get("content-length").cloned();
        Reply::bytes(200, "text/plain", length.unwrap_or_default())
    })
    .await;
    let post = json!({ "url": server.url, "method": "POST" });
    let response = Agent::approved(tools()).ok("http_request", post).await;
    assert_eq!(response["data"], "0");
}
