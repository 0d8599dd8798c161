//! Arguments that a schema marks as secret.

use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tool_runtime::frontend::Dialogue;
use tool_runtime::{
    Call, CallInfo, Caller, ConsentRequest, Decision, Definition, ErrorKind, Hook, Output,
    Registry, Store, Tool, ToolContext, ToolError, discover, tool,
};

use crate::support::{Place, kind};

const SECRET: &str = "zq7-\"Kx9\" wv/é4-Jp2-Mn8-Rt5-Yb3-Hc6-Df1-Gs0-Lw7-Nx4-Pz9-Qv2-Tk5-Ub8-Vm3";

#[track_caller]
fn assert_hidden(text: &str) {
    let text = text.to_lowercase();
    for part in ["zq7", "kx9", "rt5", "qv2", "vm3", "482913"] {
        assert!(!text.contains(part), "{text}");
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
struct Key;

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Err(format!("{text:?} is not a key"))
    }
}

/// Repeats its secret wherever it can.
#[tool]
async fn blab(
    how: &str,
    #[arg(secret)] token: &str,
    #[arg(secret, max = 9999)] _pin: Option<u32>,
    #[arg(secret)] _key: Option<Key>,
    ctx: &ToolContext,
) -> Result<Value, ToolError> {
    let cause = std::io::Error::other(format!("sent {}", token.to_ascii_uppercase()));
    match how {
        "fail" => Err(ToolError::failed(format!("upstream refused {token}")).with_source(cause)),
        "issue" => Err(ToolError::invalid_argument(
            "/token",
            json!([token]).to_string(),
        )),
        "panic" => std::panic::resume_unwind(Box::new(token.to_owned())),
        _ => {
            ctx.confirm(json!({ "header": format!("Bearer {token}") }))
                .await?;
            Ok(json!({ "used": token }))
        }
    }
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<String>>);

impl Hook for Log {
    async fn after(
        &self,
        call: CallInfo<'_>,
        result: Result<Output, ToolError>,
    ) -> Result<Output, ToolError> {
        *self.0.lock().unwrap() += &format!("{call:?} {:?}", result.as_ref().err());
        result
    }
}

#[tokio::test]
async fn no_error_repeats_a_secret() {
    let log = Log::default();
    let registry = discover!(self).hook(log.clone()).build().unwrap();
    let cases = [
        (
            json!({ "how": "fail", "token": SECRET }),
            "upstream refused [redacted]",
        ),
        (
            json!({ "how": "issue", "token": SECRET }),
            "/token: [\"[redacted]\"]",
        ),
        (
            json!({ "how": "panic", "token": SECRET }),
            "the tool panicked",
        ),
        (
            json!({ "how": "", "token": "", "pin": 482_913 }),
            "at most 9999, got [redacted]",
        ),
        (
            json!({ "how": "", "token": "", "Pin": SECRET }),
            "got \"[redacted]",
        ),
        (
            json!({ "how": "", "token": "", "key": SECRET }),
            "is not a key",
        ),
        // A short secret is not cut out of other words, and other arguments are still quoted.
        (
            json!({ "how": true, "token": "t" }),
            "expected a string, got true",
        ),
    ];
    for (arguments, expected) in cases {
        let error = registry.call("blab", &arguments).await.unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert_hidden(&format!("{error} {error:?} {:?}", error.causes()));
    }
    let logged = log.0.lock().unwrap();
    assert!(logged.contains("sent [redacted]"), "{logged}");
    assert_hidden(&logged);
}

fn nested() -> Registry {
    let schema = json!({
        "type": "object",
        "properties": { "logins": { "type": "array", "items": { "$ref": "#/$defs/login" } } },
        "patternProperties": { "^env": { "writeOnly": true, "additionalProperties": { "type": "integer" } } },
        "$defs": { "login": { "anyOf": [{ "type": "null" }, {
            "type": "object",
            "properties": { "user": { "type": "string" }, "word": { "format": "password", "pattern": "^z" } },
        }] } },
    });
    let definition = Definition::new("nested", "Takes secrets at depth.");
    let definition = definition.with_input_schema(schema).destructive();
    let tool = Tool::from_fn(definition, |_: Value| async { Ok::<_, ToolError>(()) });
    Registry::builder().register(tool).build().unwrap()
}

#[tokio::test]
async fn a_written_schema_marks_secrets_at_any_depth() {
    let login = json!({ "word": &SECRET[1..] });
    let text = login.to_string();
    for arguments in [
        json!({ "logins": [null, login] }),
        json!({ "logins": [text] }),
        json!({ "logins": [text[..text.len() - 1]] }),
        json!({ "logins": SECRET }),
        json!({ "env": { "482913": SECRET } }),
    ] {
        let error = nested().call("nested", &arguments).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArguments);
        assert_hidden(&error.to_string());
    }
    // Sending another argument's value as the secret does not hide that argument.
    let arguments = json!({ "logins": [{ "user": "zoe", "word": "zoe" }], "env": { "A": 1 } });
    let request = request_of(&nested(), "nested", arguments).await;
    assert_eq!(
        request.arguments(),
        r#"{"env":"[redacted]","logins":[{"user":"zoe","word":"[redacted]"}]}"#
    );
}

async fn request_of(registry: &Registry, tool: &str, arguments: Value) -> ConsentRequest {
    let (tell, told) = std::sync::mpsc::channel();
    let approver = move |request: &ConsentRequest| {
        tell.send(request.clone()).unwrap();
        Decision::Approve
    };
    let call = Call::new(tool, arguments).caller(Caller::new().approver(approver));
    registry.run(call).await.unwrap();
    told.recv().unwrap()
}

#[tokio::test]
async fn consent_depends_on_a_secret_that_it_does_not_show() {
    let registry = discover!(self).build().unwrap();
    let ask =
        |token: String| request_of(&registry, "blab", json!({ "how": "ask", "token": token }));
    let (first, again) = (ask(SECRET.into()).await, ask(SECRET.into()).await);
    let other = ask(format!("{SECRET}!")).await;
    assert_hidden(&format!("{first} {first:?} {}", first.fingerprint()));
    assert_eq!(first.preview(), Some(r#"{"header":"Bearer [redacted]"}"#));
    assert_eq!(first.to_string(), other.to_string());
    assert_eq!(first.fingerprint(), again.fingerprint());
    assert_ne!(first.fingerprint(), other.fingerprint());
}

async fn contents(store: &Store) -> String {
    let mut text = String::new();
    for entry in store.list(&Default::default()).await.unwrap() {
        text += &String::from_utf8(store.get(&entry.key).await.unwrap().unwrap()).unwrap();
    }
    text
}

#[tokio::test]
async fn a_key_depends_on_a_secret_that_is_not_stored() {
    let place = Place::sqlite().await;
    let tools = || discover!(self).store(place.store.clone());
    let registry = tools().approve("blab").build().unwrap();
    let call = |how: &'static str, token: &str| {
        Call::new("blab", json!({ "how": how, "token": token })).idempotency_key(how)
    };
    assert!(
        registry
            .run(call("ask", SECRET))
            .await
            .unwrap()
            .json()
            .contains("Kx9")
    );
    let replayed = registry.run(call("ask", SECRET)).await.unwrap();
    assert_eq!(replayed.json(), r#"{"used":"[redacted]"}"#);
    assert_eq!(
        kind(registry.run(call("ask", "other")).await),
        ErrorKind::Conflict
    );
    assert_eq!(
        kind(registry.run(call("fail", SECRET)).await),
        ErrorKind::Failed
    );
    let stored = contents(&place.store).await;
    assert!(stored.contains("upstream refused") && stored.contains("Bearer"));
    assert_hidden(&stored);

    // Without the key, even the right secret cannot be checked against a record.
    let keyed = tools().hash_key("kept elsewhere").build().unwrap();
    assert_eq!(
        kind(keyed.run(call("fail", SECRET)).await),
        ErrorKind::Conflict
    );

    let dialogue = Dialogue::new();
    let asking = call("wait", SECRET).caller(Caller::new().dialogue(dialogue.clone()));
    keyed.run(asking).await.unwrap_err();
    let (question, transcript) = dialogue.open_question().unwrap();
    assert_hidden(&format!("{question} {}", json!(transcript)));
}

#[tokio::test]
async fn a_record_from_before_an_argument_was_secret_still_matches() {
    let store = Store::memory();
    for is_secret in [false, true] {
        let schema =
            json!({ "type": "object", "properties": { "pin": { "writeOnly": is_secret } } });
        let definition = Definition::new("open", "Opens.").with_input_schema(schema);
        let tool = Tool::from_fn(definition, move |_: Value| async move {
            Ok::<_, ToolError>(is_secret)
        });
        let registry = Registry::builder().store(store.clone()).register(tool);
        let call = Call::new("open", r#"{"pin":1234}"#).idempotency_key("k");
        assert_eq!(
            registry.build().unwrap().run(call).await.unwrap().json(),
            "false"
        );
    }
}
