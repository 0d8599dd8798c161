//! The resource server, with an issuer that the test runs on loopback.

use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use axum::routing::get;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};

use crate::support::{Message, Web, call, request};

const AUDIENCE: &str = "https://tools.example/mcp";
const METADATA: &str =
    r#"resource_metadata="https://tools.example/.well-known/oauth-protected-resource/mcp""#;

/// Publishes one key at a time. A key is made from its number, which is also its id.
struct Issuer {
    url: String,
    state: Arc<Mutex<Published>>,
    _runtime: tokio::runtime::Runtime,
}

#[derive(Default)]
struct Published {
    key: u8,
    fetches: u32,
    is_down: bool,
}

fn key(number: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[number; 32]).unwrap()
}

fn now() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_secs()
}

fn unsigned(header: Value, claims: &Value) -> String {
    [&header, claims]
        .map(|part| BASE64.encode(part.to_string()))
        .join(".")
}

fn signed(number: u8, id: u8, claims: &Value) -> String {
    let text = unsigned(json!({ "alg": "EdDSA", "kid": id.to_string() }), claims);
    format!(
        "{text}.{}",
        BASE64.encode(key(number).sign(text.as_bytes()))
    )
}

impl Issuer {
    fn start() -> Self {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let url = format!("http://{}/realm", listener.local_addr().unwrap());
        let metadata = json!({ "issuer": url, "jwks_uri": format!("{url}/keys") }).to_string();
        let state = Arc::new(Mutex::new(Published::default()));
        let shared = state.clone();
        let keys = move || {
            let mut state = shared.lock().unwrap();
            state.fetches += 1;
            let x = BASE64.encode(key(state.key).public_key());
            let jwk =
                json!({ "kty": "OKP", "crv": "Ed25519", "kid": state.key.to_string(), "x": x });
            std::future::ready(match state.is_down {
                true => "down".into(),
                false => json!({ "keys": [{ "kty": "unheard of" }, jwk] }).to_string(),
            })
        };
        let app = axum::Router::new()
            .route("/realm/.well-known/openid-configuration", get(metadata))
            .route("/realm/keys", get(keys));
        runtime.spawn(axum::serve(listener, app).into_future());
        Self {
            url,
            state,
            _runtime: runtime,
        }
    }

    fn server(&self) -> Web {
        Web::new(&[
            "--oauth-issuer",
            &self.url,
            "--public-url",
            "https://tools.example",
        ])
    }

    /// Good claims, but for one. `null` leaves it out.
    fn claims(&self, name: &str, value: Value) -> Value {
        let mut claims =
            json!({ "iss": self.url, "aud": AUDIENCE, "sub": "ada", "exp": now() + 600 });
        claims[name] = value;
        claims
            .as_object_mut()
            .unwrap()
            .retain(|_, value| !value.is_null());
        claims
    }
}

/// The status, the challenge and the message.
fn post(web: &Web, token: &str, message: &Value) -> (u16, String, Value) {
    let mut reply = web.post(message, &[("authorization", &format!("Bearer {token}"))]);
    let challenge = reply.headers.get("www-authenticate");
    let challenge = challenge
        .map_or("", |value| value.to_str().unwrap())
        .to_owned();
    (reply.status, challenge, reply.message())
}

fn whoami() -> Value {
    call(1, "whoami", json!({})).modern()
}

#[test]
fn a_client_without_a_token_is_told_where_to_get_one() {
    let issuer = Issuer::start();
    let web = issuer.server();
    let reply = web.post(&whoami(), &[("host", "tools.example")]);
    assert_eq!(reply.status, 401);
    assert_eq!(
        reply.headers["www-authenticate"],
        format!(r#"Bearer scope="audit:read", {METADATA}"#)
    );
    for path in ["/mcp", ""] {
        let path = format!("/.well-known/oauth-protected-resource{path}");
        let metadata = web.send("GET", &path, &[], String::new()).message();
        assert_eq!(metadata["resource"], AUDIENCE);
        assert_eq!(metadata["authorization_servers"], json!([issuer.url]));
        assert_eq!(metadata["scopes_supported"], json!(["audit:read"]));
    }
}

#[test]
fn only_the_issuers_current_tokens_for_this_server_are_accepted() {
    let issuer = Issuer::start();
    let web = issuer.server();
    let with = |name, value| signed(0, 0, &issuer.claims(name, value));
    for audience in [
        json!(AUDIENCE),
        json!(["other", "HTTPS://Tools.Example:443/mcp/"]),
    ] {
        let (_, _, reply) = post(&web, &with("aud", audience), &whoami());
        assert_eq!(reply["result"]["structuredContent"]["user"], "ada");
    }

    let good = issuer.claims("scope", json!(""));
    let as_secret = unsigned(json!({ "alg": "HS256", "kid": "0" }), &good);
    let secret = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, key(0).public_key().as_ref());
    let tag = BASE64.encode(ring::hmac::sign(&secret, as_secret.as_bytes()));
    for (token, reason) in [
        (with("exp", json!(now() - 2)), "expired"),
        (with("exp", Value::Null), "lacks"),
        (with("exp", json!("never")), "lacks"),
        (with("nbf", json!(now() + 600)), "not valid yet"),
        (with("nbf", json!("later")), "malformed"),
        (with("aud", json!("https://tools.example/mcp2")), "audience"),
        (with("aud", Value::Null), "audience"),
        (
            with("iss", json!(format!("{}2", issuer.url))),
            "another issuer",
        ),
        (with("iss", Value::Null), "lacks"),
        (with("sub", json!("")), "subject"),
        (unsigned(json!({ "alg": "none" }), &good) + ".", "signed"),
        (unsigned(json!({ "alg": "EdDSA" }), &good) + ".", "signed"),
        (format!("{as_secret}.{tag}"), "signed"),
        (signed(1, 0, &good), "signed"),
        ("opaque".into(), "JWT"),
    ] {
        let (status, challenge, reply) = post(&web, &token, &whoami());
        assert_eq!(status, 401, "{reason}");
        assert!(
            challenge.starts_with(r#"Bearer error="invalid_token""#)
                && challenge.ends_with(METADATA)
        );
        assert!(reply.to_string().contains(reason), "{reason}: {reply}");
    }
}

#[test]
fn a_call_that_lacks_a_scope_is_challenged_for_it() {
    let issuer = Issuer::start();
    let web = issuer.server();
    let with = |name, value| signed(0, 0, &issuer.claims(name, value));
    let (ledger, narrow) = (call(1, "ledger", json!({})), with("scope", json!("audit")));
    for message in [ledger.clone().modern(), ledger.clone()] {
        let (status, challenge, _) = post(&web, &narrow, &message);
        let expected =
            format!(r#"Bearer error="insufficient_scope", scope="audit:read", {METADATA}"#);
        assert_eq!((status, challenge), (403, expected));
    }
    let (_, _, listing) = post(&web, &narrow, &request(1, "tools/list", json!({})));
    assert!(!listing.to_string().contains("ledger"));
    assert_eq!(post(&web, &narrow, &call(1, "ledgr", json!({}))).0, 200);
    for token in [
        with("scope", json!("x audit:read")),
        with("scp", json!(["audit:read"])),
    ] {
        assert_eq!(post(&web, &token, &ledger).2.text(), "balanced");
    }
}

#[test]
fn a_resource_or_a_prompt_is_challenged_for_as_a_tool_is() {
    let issuer = Issuer::start();
    let mut command = Web::command(&["--oauth-issuer", &issuer.url, "--public-url", AUDIENCE]);
    let web = Web::at(command.env("FIXTURE_LIBRARY", "1"));
    let token = |scope| signed(0, 0, &issuer.claims("scope", json!(scope)));
    let prompt = json!({ "name": "test_private_prompt", "arguments": { "arg1": "", "arg2": "" } });
    for message in [
        request(1, "resources/read", json!({ "uri": "test://private" })),
        request(1, "prompts/get", prompt),
    ] {
        for message in [message.clone().modern(), message] {
            let (status, challenge, _) = post(&web, &token("audit:read"), &message);
            assert!(status == 403 && challenge.contains(r#"scope="private:read""#));
            let (_, _, reply) = post(&web, &token("private:read"), &message);
            assert!(reply.to_string().contains("Private."), "{reply}");
        }
    }
}

#[test]
fn a_stream_ends_with_its_token_and_a_call_runs_on() {
    let issuer = Issuer::start();
    let web = issuer.server();
    let token = signed(0, 0, &issuer.claims("exp", json!(now() + 5)));
    let bearer = ("authorization", &*format!("Bearer {token}"));
    let listen = request(9, "subscriptions/listen", json!({ "notifications": {} }));
    let modern = web.post(&listen.modern(), &[bearer]);
    let session = ("mcp-session-id", &*web.session(&[bearer]));
    let headers = [bearer, session, ("accept", "text/event-stream")];
    let legacy = web.send("GET", "/mcp", &headers, String::new());
    let nap = call(1, "nap", json!({ "millis": 6000 })).with_progress();
    let nap = web.post(&nap.modern(), &[bearer]);
    assert_eq!([modern.status, legacy.status], [200; 2]);

    assert_eq!(modern.last().unwrap()["result"]["resultType"], "complete");
    assert_eq!(legacy.count(), 0);
    assert_eq!(nap.last().unwrap().text(), "rested");
}

#[test]
fn a_token_that_was_accepted_is_refused_once_it_has_expired_or_been_altered() {
    let issuer = Issuer::start();
    let (web, expiry) = (issuer.server(), now() + 3);
    let token = signed(0, 0, &issuer.claims("exp", json!(expiry)));
    let status = |token: &str| post(&web, token, &whoami()).0;
    assert_eq!([status(&token), status(&token)], [200; 2]);

    let forged = signed(0, 0, &issuer.claims("sub", json!("bob")));
    let [(claims, _), (_, signature)] = [&forged, &token].map(|it| it.rsplit_once('.').unwrap());
    assert_eq!(status(&format!("{claims}.{signature}")), 401);

    while now() <= expiry {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    assert_eq!(status(&token), 401);
}

#[test]
fn a_new_key_is_fetched_but_unknown_ones_do_not_flood_the_issuer() {
    let issuer = Issuer::start();
    let (web, claims) = (issuer.server(), issuer.claims("scope", json!("")));
    let status = |number| post(&web, &signed(number, number, &claims), &whoami()).0;
    assert_eq!([status(0), status(0)], [200; 2]);
    assert_eq!(issuer.state.lock().unwrap().fetches, 1);
    issuer.state.lock().unwrap().key = 1;
    assert_eq!([status(1), status(0)], [200, 401]);

    issuer.state.lock().unwrap().is_down = true;
    assert!((2..100).all(|number| status(number) == 401));
    assert!(issuer.state.lock().unwrap().fetches < 20);
    assert_eq!(status(1), 200);
    assert_eq!(
        post(&issuer.server(), &signed(1, 1, &claims), &whoami()).0,
        503
    );
}

#[test]
fn settings_that_would_be_unsafe_or_ignored_are_refused() {
    let refusal = |issuer, public_url, tokens: Option<&str>| {
        let mut command = Web::command(&["--oauth-issuer", issuer, "--public-url", public_url]);
        let ran = command
            .envs(tokens.map(|it| ("TOOL_RUNTIME_TOKENS", it)))
            .output()
            .unwrap();
        assert_eq!(ran.status.code(), Some(2));
        String::from_utf8(ran.stderr).unwrap()
    };
    assert!(refusal("http://login.example", AUDIENCE, None).contains("issuer must be an https"));
    assert!(refusal("http://localhost", "https://a.example/#b", None).contains("public URL must"));
    let tokens = Some("ada=ada-token-0123456789");
    assert!(refusal("http://localhost", AUDIENCE, tokens).contains("not both"));
}
