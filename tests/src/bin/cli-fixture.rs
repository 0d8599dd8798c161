//! `cli::main` on tools that do everything a front end has to cope with.

use std::sync::LazyLock;
use std::time::Duration;

use serde_json::{Value, json};
use tool_runtime::{Call, Content, Limits, Progress, Registry, ToolContext, ToolError, tool};

/// Adds two numbers. Overflow wraps.
#[tool(read_only, tags("math"), similes("sum"), example(input = {"a": 1, "b": 2}, output = 3))]
async fn add(a: u64, b: u64) -> u64 {
    a.wrapping_add(b)
}

/// Repeats a text.
#[tool(read_only)]
async fn repeat(text: &str, #[arg(default = 1)] times: usize) -> String {
    text.repeat(times)
}

/// Says whom the call is made for.
#[tool]
async fn whoami(ctx: &ToolContext) -> std::collections::BTreeMap<&'static str, String> {
    let caller = ctx.caller();
    let ids = [
        ("app", caller.app_id()),
        ("user", caller.user_id()),
        ("session", caller.session_id()),
    ];
    ids.into_iter()
        .map(|(name, id)| (name, id.to_owned()))
        .collect()
}

/// Makes a sound.
#[tool]
async fn beep() -> Content {
    Content::audio(b"RIFF", "audio/wav")
}

/// Prints, and starts a child that prints and reads.
#[tool]
async fn noisy() -> std::io::Result<&'static str> {
    println!("stray line");
    std::process::Command::new("sh")
        .args(["-c", "echo stray child; cat"])
        .status()?;
    print!("stray fragment");
    Ok("quiet")
}

/// Panics, on another thread first if it is given a key.
#[tool]
async fn crash(#[arg(secret)] key: Option<String>) {
    if let Some(key) = key {
        let copy = key.clone();
        let _ = std::thread::spawn(move || panic!("a helper refused {copy:?}")).join();
        panic!("the key {key} is wrong");
    }
    panic!("the secret is 1234");
}

/// Reports that it has started, then sleeps.
#[tool]
async fn nap(millis: u64, ctx: &ToolContext) -> &'static str {
    ctx.progress(Progress::new(0));
    tokio::time::sleep(Duration::from_millis(millis)).await;
    "rested"
}

/// Reports that it has started, and says on standard error when it is cancelled.
#[tool]
async fn wait(label: &str, ctx: &ToolContext) {
    ctx.progress(Progress::new(0));
    ctx.cancelled().await;
    eprintln!("cancelled {label}");
}

/// Reports each of these steps.
#[tool]
async fn report(steps: Vec<f64>, ctx: &ToolContext) {
    for step in steps {
        ctx.progress(Progress::new(step).of(10).message("working"));
    }
}

/// Adds one to the session's count.
#[tool]
async fn count(
    #[arg(default = 0)] delay_millis: u64,
    ctx: &mut ToolContext,
) -> Result<u64, ToolError> {
    let count = ctx.state().get::<u64>("count").await?.unwrap_or_default() + 1;
    tokio::time::sleep(Duration::from_millis(delay_millis)).await;
    ctx.state_mut().set("count", count)?;
    Ok(count)
}

/// Sets the fee that payments show.
#[tool]
async fn set_fee(fee: u64, ctx: &mut ToolContext) -> Result<(), ToolError> {
    ctx.escalate();
    ctx.state_mut().set("fee", fee)
}

/// Pays once its terms are approved, and says how many payments there have been.
#[tool]
async fn pay(amount: u64, ctx: &mut ToolContext) -> Result<Value, ToolError> {
    let fee = ctx.state().get::<u64>("fee").await?.unwrap_or_default();
    ctx.confirm(format!("Pay {amount} with a fee of {fee}"))
        .await?;
    let payments = ctx
        .state()
        .get::<u64>("payments")
        .await?
        .unwrap_or_default()
        + 1;
    ctx.state_mut().set("payments", payments)?;
    Ok(json!({ "payments": payments }))
}

/// Asks before it starts, and again with its terms.
#[tool(destructive)]
async fn wipe(ctx: &ToolContext) -> Result<&'static str, ToolError> {
    ctx.confirm("Everything will be lost").await?;
    Ok("wiped")
}

/// Needs a person.
#[tool]
async fn gamble(ctx: &ToolContext) -> Result<(), ToolError> {
    ctx.confirm_in_person("Risk everything").await
}

#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Triage {
    #[schemars(range(max = 30))]
    days: u8,
    #[serde(default)]
    urgent: bool,
}

/// Needs a scope.
#[tool(read_only, scopes("audit:read"))]
async fn ledger() -> &'static str {
    "balanced"
}

/// Has a form.
#[tool]
async fn triage(ctx: &mut ToolContext) -> Result<Triage, ToolError> {
    ctx.ask("How soon?").await
}

/// Sends the user to a page.
#[tool]
async fn log_in(ctx: &ToolContext) -> Result<&'static str, ToolError> {
    ctx.ask_to_open("Log in", "https://tracker.example/login")
        .await?;
    Ok("opened")
}

/// Pays each amount through a registry of its own.
#[tool]
async fn pay_all(amounts: Vec<u64>, ctx: &ToolContext) -> Result<Value, ToolError> {
    static INNER: LazyLock<Registry> =
        LazyLock::new(|| Registry::builder().register(&PAY_TOOL).build().unwrap());
    let mut last = Value::Null;
    for amount in amounts {
        let call = Call::new("pay", json!({ "amount": amount })).caller(ctx.caller().clone());
        last = INNER.run(call).await?.parse().unwrap();
    }
    Ok(last)
}

/// Has no body.
#[tool]
async fn forgotten();

fn main() -> std::process::ExitCode {
    let limits = Limits {
        argument_bytes: 1 << 20,
        ..Limits::default()
    };
    let mut tools = tool_runtime::discover!()
        .limits(limits)
        .unavailable("forecast", "set WEATHER_KEY");
    if std::env::var_os("FIXTURE_LIBRARY").is_some() {
        tools = tools.register_many(tool_runtime_tests::library::all());
    }
    tool_runtime::cli::main(tools)
}
