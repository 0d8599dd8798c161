//! Resources, prompts, completions, scopes, secrets, forms, snapshots, the audit trail and tokens,
//! small and large: from Rust, and through the MCP endpoint without a socket.

mod endpoint;
mod tokens;

use benches::{duration, heading, row, time};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tool_runtime::frontend::Completable;
use tool_runtime::mcp::{Http, Server};
use tool_runtime::secrets::Redactor;
use tool_runtime::{
    Call, Caller, Definition, PromptMessage, Registry, Store, Tool, ToolContext, ToolError, audit,
    discover, prompt, resource, snapshot, tool,
};

use endpoint::Endpoint;

const SIZES: [usize; 3] = [10, 1000, 10_000];
const LINE: &str = "The \"north\" dock takes pallets before noon, and crates at all hours.\n";

/// Some lines of text.
#[resource("text://{lines}")]
async fn text(lines: usize) -> String {
    LINE.repeat(lines)
}

/// Some lines, as bytes.
#[resource("bytes://{lines}")]
async fn bytes(lines: usize) -> Vec<u8> {
    LINE.repeat(lines).into()
}

/// Some messages.
#[prompt]
async fn conversation(messages: usize) -> Vec<PromptMessage> {
    vec![PromptMessage::user(LINE); messages]
}

/// Uploads some lines.
#[tool]
async fn upload(#[arg(secret)] password: &str, lines: Vec<String>) -> usize {
    password.len() + lines.len()
}

/// Fails with some lines that end in the password.
#[tool]
async fn sign_in(#[arg(secret)] password: &str, lines: usize) -> Result<(), ToolError> {
    Err(ToolError::failed(LINE.repeat(lines) + password))
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Note {
    text: String,
}

/// Asks for a note.
#[tool]
async fn take_note(ctx: &ToolContext) -> Result<usize, ToolError> {
    Ok(ctx.ask::<Note>("What happened?").await?.text.len())
}

/// Does nothing, on the record.
#[tool(audit)]
async fn audited() {}

fn main() -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let _entered = runtime.enter();
    let registry = discover!().build()?;
    let annotated = |_| registry.clone();

    heading("Size", SIZES);
    let both = |title, registry: &dyn Fn(usize) -> Registry, request, expected| {
        through_both(&runtime, title, registry, request, expected);
    };
    both("Lines of a text resource", &annotated, read_text, "pallets");
    both("Lines of a binary resource", &annotated, read_bytes, "blob");
    both(
        "Templates, of which one is read",
        &templates,
        read_last,
        "found",
    );
    both("Messages of a prompt", &annotated, get_prompt, "pallets");
    both("Choices to complete", &choices, complete, "choice 7");
    both(
        "Tools listed, of which half are seen",
        &scoped_tools,
        list,
        "tool_0",
    );
    both("Lines beside a secret", &annotated, call_upload, "17");
    both(
        "Lines of an error with a secret",
        &annotated,
        call_sign_in,
        "[redacted]",
    );
    from_rust_alone(&runtime, &registry);
    audit_trail(&runtime)?;
    tokens::compare(&runtime, &registry)
}

/// An MCP method and its parameters, for a size.
type Request = fn(usize) -> (&'static str, Value);

fn read_text(lines: usize) -> (&'static str, Value) {
    (
        "resources/read",
        json!({ "uri": format!("text://{lines}") }),
    )
}

fn read_bytes(lines: usize) -> (&'static str, Value) {
    (
        "resources/read",
        json!({ "uri": format!("bytes://{lines}") }),
    )
}

fn read_last(count: usize) -> (&'static str, Value) {
    let uri = format!("table://{:05}/rows/7", count - 1);
    ("resources/read", json!({ "uri": uri }))
}

fn get_prompt(messages: usize) -> (&'static str, Value) {
    let arguments = json!({ "messages": messages.to_string() });
    (
        "prompts/get",
        json!({ "name": "conversation", "arguments": arguments }),
    )
}

fn complete(_: usize) -> (&'static str, Value) {
    let (of, argument) = (
        json!({ "type": "ref/prompt", "name": "choose" }),
        json!({ "name": "choice", "value": "7" }),
    );
    (
        "completion/complete",
        json!({ "ref": of, "argument": argument }),
    )
}

fn list(_: usize) -> (&'static str, Value) {
    ("tools/list", json!({}))
}

fn call_upload(lines: usize) -> (&'static str, Value) {
    // The result ends in 17 at every size.
    let password = "p".repeat(117 - lines % 100);
    let arguments = json!({ "password": password, "lines": vec![LINE; lines] });
    (
        "tools/call",
        json!({ "name": "upload", "arguments": arguments }),
    )
}

fn call_sign_in(lines: usize) -> (&'static str, Value) {
    let arguments = json!({ "password": "correct horse battery", "lines": lines });
    (
        "tools/call",
        json!({ "name": "sign_in", "arguments": arguments }),
    )
}

fn registry_of(definitions: impl IntoIterator<Item = Definition>) -> Registry {
    let answer = async |_: Value| Ok::<_, ToolError>("found");
    let tools = (definitions.into_iter()).map(|definition| Tool::from_fn(definition, answer));
    Registry::builder().register_many(tools).build().unwrap()
}

fn templates(count: usize) -> Registry {
    let template = |n| Definition::resource(format!("table://{n:05}/rows/{{id}}"), "row", "A row.");
    registry_of((0..count).map(template))
}

fn choices(count: usize) -> Registry {
    let choices: Vec<_> = (0..count).map(|n| format!("choice {n}")).collect();
    let schema = json!({ "type": "object", "properties": { "choice": { "enum": choices } } });
    registry_of([Definition::prompt("choose", "Chooses.").with_input_schema(schema)])
}

fn scoped_tools(count: usize) -> Registry {
    registry_of((0..count).map(|n| {
        Definition::new(format!("tool_{n}"), "Places an order.")
            .with_input::<workloads::Add>()
            .with_scopes((n % 2 == 1).then_some("admin"))
    }))
}

/// Times a request, whose answer must hold `expected`.
fn through_both(
    runtime: &Runtime,
    title: &str,
    registry: &dyn Fn(usize) -> Registry,
    request: Request,
    expected: &str,
) {
    let times = SIZES.map(|size| {
        let (registry, (method, params)) = (registry(size), request(size));
        let arguments = params["arguments"].to_string();
        let direct = || runtime.block_on(from_rust(&registry, method, &params, &arguments));
        let answer = format!("{:?}", direct());
        assert!(answer.contains(expected), "{title}: {answer:.300}");
        let endpoint = Endpoint::new(&Http::local(Server::new(registry.clone())), None);
        [
            time(direct),
            endpoint.time(runtime, method, &params, expected),
        ]
    });
    row(title, times.map(|[rust, _]| duration(rust)));
    row("  over MCP", times.map(|[_, mcp]| duration(mcp)));
}

/// What the MCP server would ask of the registry.
async fn from_rust(
    registry: &Registry,
    method: &str,
    params: &Value,
    arguments: &str,
) -> Box<dyn std::fmt::Debug> {
    let text = |key| params[key].as_str().unwrap_or_default();
    let call = match method {
        "resources/read" => Call::resource(text("uri")),
        "prompts/get" => Call::prompt(text("name"), arguments),
        "tools/call" => Call::new(text("name"), arguments),
        "tools/list" => return Box::new(registry.seen_by(&Caller::new()).list()),
        _ => {
            let (of, typed) = (Completable::Prompt("choose"), [("choice", "7")].into());
            return Box::new(
                registry
                    .complete(of, "choice", &typed, &Caller::new())
                    .await,
            );
        }
    };
    Box::new(registry.run(call).await)
}

fn from_rust_alone(runtime: &Runtime, registry: &Registry) {
    let form = |lines| {
        let answer = json!({ "text": LINE.repeat(lines) });
        let user = Caller::new().form_filler(move |_| Some(answer.clone()));
        let call = || Call::new("take_note", "{}").caller(user.clone());
        time(|| runtime.block_on(registry.run(call())).unwrap())
    };
    row("Lines in a form's answer", SIZES.map(form).map(duration));

    let redact = |lines| {
        let text = LINE.repeat(lines) + "https://shop.example/orders?token=hunter2";
        assert!(!Redactor::new().redact(&text).contains("hunter2"));
        time(|| Redactor::new().redact(&text))
    };
    row("Lines redacted", SIZES.map(redact).map(duration));

    let diff = |count| {
        let (before, after) = (
            snapshot::take(&scoped_tools(count + 1)),
            scoped_tools(count),
        );
        time(|| assert_eq!(snapshot::diff(&after, &before).unwrap().len(), 1))
    };
    row(
        "Tools compared with a snapshot",
        SIZES.map(diff).map(duration),
    );

    let update = |count| {
        let mut updates = runtime.block_on(registry.updates()).unwrap();
        updates.watch((0..count).map(|n| format!("text://{n}")));
        time(|| {
            runtime.block_on(async {
                registry.resource_updated("text://7").await.unwrap();
                assert_eq!(updates.next().await, "text://7");
            });
        })
    };
    row(
        "Resources watched, of which one changes",
        SIZES.map(update).map(duration),
    );
}

fn audit_trail(runtime: &Runtime) -> anyhow::Result<()> {
    // Beside the binary, since the system's temporary folder may be in memory.
    let folder = tempfile::tempdir_in(std::env::current_exe()?.with_file_name(""))?;
    let store = Store::sqlite(folder.path().join("store.db"));
    let registry = discover!().store(store.clone()).build()?;
    let call = |user: &str| Call::new("audited", "{}").caller(Caller::new().user(user));
    let times = SIZES.map(|size| {
        let user = size.to_string();
        for _ in 0..size / 10 {
            runtime.block_on(registry.run_batch([(); 10].map(|()| call(&user))));
        }
        let records = || runtime.block_on(audit::records(&store, "default", Some(&user)));
        let reading = time(|| assert_eq!(records().unwrap().len(), size));
        let calling = time(|| runtime.block_on(registry.run(call(&user))).unwrap());
        [calling, reading].map(duration)
    });
    let (calling, reading): (Vec<_>, Vec<_>) = times.into_iter().map(Into::into).unzip();
    row("Audit records on SQLite: one more call", calling);
    row("  reading them all", reading);
    Ok(runtime.block_on(store.close())?)
}
