//! Resources, prompts and completions, through the registry.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use tool_runtime::frontend::Completable::Prompt;
use tool_runtime::{
    Call, CallInfo, Caller, Content, Definition, Effect, ErrorKind, Hook, Policy, PromptMessage,
    Reading, Registry, RegistryBuilder, Tool, ToolError,
};

fn giving<T>(definition: Definition, value: T) -> Tool
where
    T: serde::Serialize + Clone + Send + Sync + 'static,
{
    let give = move |_: Value| std::future::ready(Ok::<_, ToolError>(value.clone()));
    Tool::from_fn(definition, give).unwrap()
}

fn echo(definition: Definition) -> Tool {
    Tool::from_fn(definition, |given: Value| async {
        Ok::<_, ToolError>(given)
    })
    .unwrap()
}

fn at(uri: &str) -> Definition {
    Definition::resource(uri, "thing", "A thing.")
}

fn with(tools: impl IntoIterator<Item = Tool>) -> RegistryBuilder {
    Registry::builder().register_many(tools)
}

fn object(properties: Value) -> Value {
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn secret() -> Value {
    json!({ "type": "string", "writeOnly": true })
}

async fn read_json(registry: &Registry, uri: &str) -> Result<Value, ToolError> {
    let contents = registry.read(uri).await?;
    Ok(serde_json::from_str(contents[0].text.as_ref().unwrap()).unwrap())
}

#[tokio::test]
async fn a_resource_is_text_bytes_or_json() {
    let registry = with([
        giving(at("a://text"), "one\ntwo"),
        giving(at("a://csv").with_mime_type("text/csv"), "1,2"),
        giving(at("a://bytes"), vec![1u8, 2, 3]),
        giving(at("a://json"), vec![1u32, 2]),
        giving(at("a://word").with_output::<String>(), "hi"),
        giving(at("a://image"), Content::image([1, 2, 3], "image/png")),
        giving(at("a://nothing"), Vec::<Content>::new()),
    ]);
    let registry = registry.build().unwrap();
    for (uri, mime_type, key, value) in [
        ("a://text", "text/plain", "text", "one\ntwo"),
        ("a://csv", "text/csv", "text", "1,2"),
        ("a://bytes", "application/octet-stream", "blob", "AQID"),
        ("a://json", "application/json", "text", "[1,2]"),
        ("a://word", "application/json", "text", "\"hi\""),
        ("a://image", "image/png", "blob", "AQID"),
    ] {
        let expected = json!([{ "uri": uri, "mimeType": mime_type, key: value }]);
        assert_eq!(json!(registry.read(uri).await.unwrap()), expected);
    }
    let empty = registry.read("a://nothing").await.unwrap_err();
    assert_eq!(empty.kind(), ErrorKind::InvalidResult);
}

#[tokio::test]
async fn a_uri_goes_to_the_closest_template() {
    let templates = [
        "a://{+rest}",
        "a://{owner}/{+path}/blame/{line}",
        "a://{name}.{kind}",
        "a://find{?q,page}",
        "a://fixed.txt",
    ];
    let registry = with(templates.map(|uri| echo(at(uri)))).build().unwrap();
    for (uri, expected) in [
        ("a://fixed.txt", json!({})),
        (
            "a://caf%C3%A9.tar.gz",
            json!({ "name": "café", "kind": "tar.gz" }),
        ),
        ("a://x/y.z", json!({ "rest": "x/y.z" })),
        (
            "a://o/p/blame/q/blame/7",
            json!({ "owner": "o", "path": "p/blame/q", "line": "7" }),
        ),
        ("a://find", json!({})),
        (
            "a://find?page=2&q=a%26b",
            json!({ "q": "a&b", "page": "2" }),
        ),
    ] {
        assert_eq!(read_json(&registry, uri).await.unwrap(), expected, "{uri}");
    }
    for (uri, cause) in [
        ("a://x/../y", "`..`"),
        ("a://x/%2e%2e%5cy", "`..`"),
        ("a://%2Fetc", "absolute"),
        ("a://C:%5Cx", "absolute"),
        ("a://x%00", "control"),
        ("a://x%ff", "UTF-8"),
        ("a://x%2", "UTF-8"),
        ("a://find?q=1&q=2", "twice"),
        ("a://find?size=1", "only `q`, `page`"),
    ] {
        let error = registry.read(uri).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArguments, "{uri}");
        assert!(error.message().contains(cause), "{error}");
    }
    let unknown = registry.read("b://fixed.txt").await.unwrap_err();
    assert_eq!(unknown.kind(), ErrorKind::NotFound);
    assert!(unknown.message().contains("did you mean `a://fixed.txt`"));
}

#[test]
fn faulty_addresses_fail_the_build() {
    let completion = |of, argument| echo(Definition::completion(of, argument));
    for (tools, cause) in [
        (vec![echo(at("notes/{id}"))], "scheme"),
        (
            vec![echo(
                at("a://{key}").with_input_schema(object(json!({ "key": secret() }))),
            )],
            "a secret",
        ),
        (vec![echo(at("a://{id"))], "not closed"),
        (vec![echo(at("a://id}"))], "has no `{`"),
        (vec![echo(at("a://{x}{y}"))], "between"),
        (vec![echo(at("a://{+x}/{+y}"))], "only one"),
        (vec![echo(at("a://{x}/{x}"))], "twice"),
        (vec![echo(at("a://{x*}"))], "the forms are"),
        (vec![echo(at("a://{?x}/y"))], "must end"),
        (
            vec![echo(at("a://{x}")), echo(at("a://{y}"))],
            "same address",
        ),
        (
            vec![echo(at("a://{x}").with_input_schema(object(json!({}))))],
            "no parameter",
        ),
        (
            vec![echo(
                at("a://x").with_input_schema(object(json!({ "y": {} }))),
            )],
            "not in the URI",
        ),
        (
            vec![echo(at("a://{x}")), completion("a://{x}", "y")],
            "argument `y`",
        ),
    ] {
        let error = with(tools).build().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn bounds_hooks_and_timeouts_hold() {
    struct NoSevens;
    impl Hook for NoSevens {
        async fn before(&self, call: CallInfo<'_>) -> Result<(), ToolError> {
            match call.arguments.field("id")? {
                Some(7) => Err(ToolError::new(ErrorKind::Denied, call.tool.address.noun())),
                None::<u32> | Some(_) => Ok(()),
            }
        }
    }
    let schema = object(json!({ "id": { "type": "integer", "minimum": 1 } }));
    let policy = Policy {
        timeout: Some(Duration::from_secs(1)),
        ..Policy::default()
    };
    let stuck = Tool::from_fn(at("a://stuck").with_policy(policy), |_: Value| {
        std::future::pending::<Result<(), ToolError>>()
    });
    let registry = with([
        echo(at("a://{id}").with_input_schema(schema)),
        stuck.unwrap(),
    ]);
    let registry = registry
        .hook(NoSevens)
        .reading(Reading::Exact)
        .build()
        .unwrap();
    assert_eq!(
        read_json(&registry, "a://3").await.unwrap(),
        json!({ "id": 3 })
    );
    for (uri, kind) in [
        ("a://0", ErrorKind::InvalidArguments),
        ("a://7", ErrorKind::Denied),
        ("a://stuck", ErrorKind::Timeout),
    ] {
        assert_eq!(registry.read(uri).await.unwrap_err().kind(), kind);
    }
}

#[tokio::test]
async fn prompts_and_resources_are_not_tools() {
    let exchange = vec![PromptMessage::user("Hi"), PromptMessage::assistant("Hello")];
    let registry = with([
        giving(Definition::new("greet", "Greets."), "a tool"),
        giving(Definition::prompt("greet", "Greets."), "Say \"hi\""),
        giving(Definition::prompt("chat", "Chats."), exchange.clone()),
        giving(Definition::prompt("odd", "Is no message."), 3),
        echo(at("a://b")),
    ]);
    let registry = registry.build().unwrap();
    assert_eq!(registry.list().len(), 1);
    assert_eq!(
        registry.call("greet", "{}").await.unwrap().to_text(),
        "a tool"
    );
    for name in ["chat", "thing", "a://b"] {
        let error = registry.call(name, "{}").await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnknownTool);
    }
    let greeting = registry.prompt("greet", "{}").await.unwrap();
    assert_eq!(greeting, [PromptMessage::user("Say \"hi\"")]);
    assert_eq!(registry.prompt("chat", "{}").await.unwrap(), exchange);
    let odd = registry.prompt("odd", "{}").await.unwrap_err();
    assert_eq!(odd.kind(), ErrorKind::InvalidResult);

    let subset = registry.only(["chat"]).unwrap();
    assert_eq!(subset.prompts().len(), 1);
    assert!(subset.resources().is_empty() && subset.list().is_empty());
    assert!(registry.unregister_at("a://b").is_some());
    assert!(registry.read("a://b").await.is_err());
}

#[tokio::test]
async fn completions_come_from_an_enum_or_a_function() {
    #[derive(schemars::JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    enum Tone {
        /// As between friends.
        Informal,
        Formal,
        Curt,
    }
    #[derive(schemars::JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct Letter {
        tone: Option<Tone>,
        city: String,
        street: String,
    }
    let streets = Tool::from_fn(
        Definition::completion("letter", "street"),
        |given: Value| async move { Ok::<_, ToolError>(json!([given["street"], given["city"], 12])) },
    );
    let letter = giving(
        Definition::prompt("letter", "Writes.").with_input::<Letter>(),
        "",
    );
    let registry = with([streets.unwrap(), letter]).build().unwrap();
    let complete = async |argument, typed| {
        let arguments = BTreeMap::from([("city", "Oslo"), (argument, typed)]);
        (registry.complete(Prompt("letter"), argument, &arguments, &Caller::new())).await
    };
    assert_eq!(
        complete("tone", "form").await.unwrap(),
        ["Formal", "Informal"]
    );
    assert_eq!(
        complete("street", "Ka").await.unwrap(),
        ["Ka", "Oslo", "12"]
    );
    assert!(complete("city", "O").await.unwrap().is_empty());
    assert!(complete("country", "N").await.is_err());
}

#[tokio::test]
async fn subscribers_hear_of_calls_that_succeed() {
    let touch = Tool::from_fn_with_context(Definition::new("touch", "Edits."), |_: Value, ctx| {
        Box::pin(async move {
            let id = ctx.call_id().unwrap_or_default();
            ctx.resource_updated(format!("a://{id}"));
            (id != "failed")
                .then_some(())
                .ok_or_else(|| ToolError::failed("no"))
        })
    });
    let registry = with([touch.unwrap()]).build().unwrap();
    registry.resource_updated("a://early").await.unwrap();
    let mut updates = registry.updates().await.unwrap();
    updates.watch(["a://early", "a://failed", "a://done"]);
    for id in ["failed", "unwatched", "done"] {
        let _ = registry
            .run(tool_runtime::Call::new("touch", "{}").id(id))
            .await;
    }
    assert_eq!(updates.next().await, "a://done");

    // One that has fallen behind is told of everything, rather than miss its update.
    updates.watch(["a://done"]);
    registry.resource_updated("a://done").await.unwrap();
    for _ in 0..1000 {
        registry.resource_updated("a://unwatched").await.unwrap();
    }
    assert_eq!(updates.next().await, "a://done");
}

#[tokio::test]
async fn a_completion_is_not_given_secrets() {
    let schema = object(json!({ "key": secret(), "team": {}, "city": {} }));
    let keys = async |given: BTreeMap<String, String>| {
        Ok::<_, ToolError>(Vec::from_iter(given.into_keys()))
    };
    let keys = Tool::from_fn(Definition::completion("visit", "city"), keys).unwrap();
    let visit = giving(
        Definition::prompt("visit", "Plans.").with_input_schema(schema),
        "",
    );
    let registry = with([visit, keys]).build().unwrap();
    let known = BTreeMap::from([("key", "hunter2"), ("team", "red")]);
    let given = registry
        .complete(Prompt("visit"), "city", &known, &Caller::new())
        .await;
    assert_eq!(given.unwrap(), ["city", "team"]);
}

#[tokio::test]
async fn an_update_ends_what_is_cached() {
    let policy = Policy {
        cache: Some(Duration::from_secs(600)),
        ..Policy::default()
    };
    let reads = AtomicU32::new(0);
    let counter = Tool::from_fn(at("a://count").with_policy(policy), move |_: Value| {
        std::future::ready(Ok::<_, ToolError>(reads.fetch_add(1, Ordering::Relaxed)))
    });
    let registry = with([counter.unwrap()]).build().unwrap();
    for expected in [0, 1] {
        for _ in 0..2 {
            assert_eq!(read_json(&registry, "a://count").await.unwrap(), expected);
        }
        registry.resource_updated("a://count").await.unwrap();
    }
}

#[tokio::test]
async fn a_failed_lookup_says_that_it_did_nothing() {
    let letter = giving(Definition::prompt("letter", "Writes."), "");
    let registry = with([letter]).build().unwrap();
    for mut call in [Call::resource("a://absent"), Call::prompt("absent", "{}")] {
        let error = registry.resolve(&mut call).err().unwrap();
        assert_eq!(error.effect(), Effect::Nothing);
    }
    let (typed, caller) = (BTreeMap::new(), Caller::new());
    for of in ["absent", "letter"] {
        let suggested = registry
            .complete(Prompt(of), "absent", &typed, &caller)
            .await;
        assert_eq!(suggested.unwrap_err().effect(), Effect::Nothing);
    }
}
