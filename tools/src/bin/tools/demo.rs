//! A tour of the vault's tools. Every figure shown comes from a call through the registry.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::builder::styling::{AnsiColor, Style};
use serde_json::{Value, json};
use tool_runtime::{Call, Caller, ConsentRequest, Decision, Registry, ToolError};
use tools::sandbox::Sandbox;

use crate::BoxError;

/// With the label before it, a line fits in 80 columns.
const TEXT_WIDTH: usize = 67;
const BOLD: Style = Style::new().bold();
const CYAN: Style = AnsiColor::Cyan.on_default();

pub async fn run() -> ExitCode {
    match tour().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn tour() -> Result<(), BoxError> {
    let sandbox = Sandbox::new();
    let agent = Agent(
        tools::vault::tools(sandbox.vault())
            .merge(sandbox.controls())
            .build()?,
    );

    heading("Discover the tools");
    let (reading, writing): (Vec<_>, Vec<_>) = agent
        .0
        .list()
        .into_iter()
        .partition(|tool| tool.definition().read_only);
    for (kind, tools) in [("read", reading), ("write", writing)] {
        let names: Vec<_> = tools.iter().map(|tool| tool.name()).collect();
        outcome(AnsiColor::Blue, kind, names.join(", "));
    }

    heading("Make a mistake, as a model might");
    match agent
        .call("vault_deposit", json!({"amount": "1,000 LINK"}))
        .await
    {
        Ok(_) => return Err("an ambiguous amount was accepted".into()),
        Err(error) => error
            .issues()
            .iter()
            .for_each(|issue| outcome(AnsiColor::Yellow, "refused", issue.to_string())),
    }

    heading("Deposit, and put the funds to work");
    let deposit = agent
        .call("vault_deposit", json!({"amount": "1000"}))
        .await?;
    mined(
        &deposit,
        format!("{} shares", figure(&deposit["human"]["shares"])),
    );
    let rebalance = agent.call("rebalance_vault", json!({})).await?;
    mined(
        &rebalance,
        format!("{} LINK invested", figure(&rebalance["human"]["invested"])),
    );
    agent.expect_risk("safe").await?;

    heading("Shock the price");
    let shock = agent
        .call("sandbox_set_price", json!({"price": "155"}))
        .await?;
    outcome(
        AnsiColor::Green,
        "done",
        format!(
            "one WETH now costs {} LINK, and the debt is in WETH",
            figure(&shock["price"])
        ),
    );
    agent.expect_risk("critical").await?;

    heading("Deleverage");
    let repayment = agent.call("auto_deleverage", json!({})).await?;
    mined(
        &repayment,
        format!("{} WETH repaid", figure(&repayment["human"]["repaidWETH"])),
    );
    agent.expect_risk("safe").await?;

    heading("Your turn");
    say("  That was a real EVM, in this process. --sandbox keeps one between commands:");
    for command in ["list", r#"call vault_deposit '{"amount": "250"}'"#, "serve"] {
        say(format!("  {CYAN}cargo run -- --sandbox {command}{CYAN:#}"));
    }
    Ok(())
}

struct Agent(Registry);

impl Agent {
    async fn call(&self, tool: &str, arguments: Value) -> Result<Value, ToolError> {
        let shown = if arguments == json!({}) {
            String::new()
        } else {
            format!(" {arguments}")
        };
        say(format!("  {CYAN}→ {tool}{CYAN:#}{shown}"));
        let caller = Caller::new().approver(|request: &ConsentRequest| {
            let preview: String =
                serde_json::from_str(request.preview().unwrap_or_default()).unwrap_or_default();
            let words: Vec<_> = preview
                .lines()
                .next()
                .unwrap_or_default()
                .split(' ')
                .map(abbreviated)
                .collect();
            outcome(AnsiColor::Magenta, "approved", words.join(" "));
            Decision::Approve
        });
        self.0
            .run(Call::new(tool, arguments).caller(caller))
            .await?
            .parse()
            .map_err(ToolError::from_error)
    }

    async fn expect_risk(&self, expected: &str) -> Result<(), BoxError> {
        let risk = self.call("check_liquidation_risk", json!({})).await?;
        let level = risk["level"].as_str().unwrap_or_default();
        let (debt, collateral) = (
            figure(&risk["human"]["debt"]),
            figure(&risk["human"]["collateral"]),
        );
        let colour = if level == "safe" {
            AnsiColor::Green
        } else {
            AnsiColor::Red
        };
        outcome(
            colour,
            level,
            format!(
                "LTV {}%: {debt} LINK of debt against {collateral} of collateral",
                figure(&risk["readable"])
            ),
        );
        if level == expected {
            Ok(())
        } else {
            Err(format!("the position should be {expected}").into())
        }
    }
}

fn heading(text: &str) {
    say(format!("\n{BOLD}{text}{BOLD:#}"));
}

fn mined(result: &Value, effect: String) {
    let (hash, block) = (
        abbreviated(result["tx"].as_str().unwrap_or_default()),
        &result["chain"]["block"],
    );
    outcome(
        AnsiColor::Green,
        "mined",
        format!("{effect} (transaction {hash}, block {block})"),
    );
}

fn outcome(colour: AnsiColor, label: &str, text: String) {
    let style = colour.on_default().bold();
    let mut lines = vec![String::new()];
    for word in text.split_inclusive(' ') {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() <= TEXT_WIDTH => {
                line.push_str(word)
            }
            _ => lines.push(word.to_owned()),
        }
    }
    for (row, line) in lines.iter().enumerate() {
        say(format!(
            "    {style}{:<9}{style:#}{}",
            if row == 0 { label } else { "" },
            line.trim_end()
        ));
    }
}

/// Colours are dropped when the output is not a terminal. A reader who has left is no error.
fn say(line: impl AsRef<str>) {
    let _ = writeln!(
        anstream::AutoStream::auto(io::stdout()),
        "{}",
        line.as_ref()
    );
}

/// A decimal string, cut to three places.
fn figure(number: &Value) -> String {
    let text = number.as_str().unwrap_or_default().trim_end_matches('%');
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    match fraction[..fraction.len().min(3)].trim_end_matches('0') {
        "" => whole.to_owned(),
        fraction => format!("{whole}.{fraction}"),
    }
}

/// Shortens an address or a hash, and leaves any other word alone.
fn abbreviated(word: &str) -> String {
    let end = word
        .trim_end_matches(|c: char| c.is_ascii_punctuation())
        .len();
    if word.starts_with("0x") && end > 12 {
        format!("{}…{}", &word[..6], &word[end - 4..])
    } else {
        word.to_owned()
    }
}
