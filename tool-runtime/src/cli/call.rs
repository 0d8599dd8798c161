//! `call`, `read` and `prompt`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;

use clap::Args;

use super::console::{CommandError, Console, note, printable};
use super::prompt::Prompt;
use super::{Options, interrupt};
use crate::{Actions, Call, Decision, Output, Progress, Registry, ToolError};

#[derive(Args, Debug)]
#[command(
    after_help = "Exits with 0 and the result; 1 and {\"error\": …}, or its text on a terminal; or 2 for bad usage."
)]
pub struct CallTool {
    /// The tool
    name: String,
    /// Its arguments: a JSON object, `-` to read standard input, or `@FILE` [default: {}]
    #[arg(value_name = "JSON|-|@FILE")]
    arguments: Option<String>,
}

#[derive(Args, Debug)]
pub struct ReadResource {
    /// The resource's URI, with its template filled in
    uri: String,
}

#[derive(Args, Debug)]
pub struct GetPrompt {
    /// The prompt
    name: String,
    /// Its arguments: a JSON object, `-` to read standard input, or `@FILE` [default: {}]
    #[arg(value_name = "JSON|-|@FILE")]
    arguments: Option<String>,
}

impl ReadResource {
    pub(super) async fn run(
        self,
        registry: &Registry,
        options: &Options,
        console: &Console,
    ) -> Result<(), CommandError> {
        let output = run(Call::resource(self.uri), registry, options).await?;
        for contents in output.resources() {
            match (&contents.text, contents.bytes()) {
                (Some(text), _) if console.is_terminal() => console.line(printable(text))?,
                (Some(text), _) => console.write(|out| out.write_all(text.as_bytes()))?,
                (None, _) if console.is_terminal() => {
                    let message = "the resource is not text; send it to a file with `>`";
                    return Err(CommandError::Usage(message.into()));
                }
                (None, Some(bytes)) => console.write(|out| out.write_all(&bytes))?,
                (None, None) => {
                    return Err(ToolError::failed("the resource's blob is not base64").into());
                }
            }
        }
        Ok(())
    }
}

impl GetPrompt {
    pub(super) async fn run(
        self,
        registry: &Registry,
        options: &Options,
        console: &Console,
    ) -> Result<(), CommandError> {
        let arguments = read_arguments(self.arguments, registry.limits().argument_bytes)?;
        let output = run(Call::prompt(self.name, arguments), registry, options).await?;
        console.line(shown(&output, console))
    }
}

impl CallTool {
    pub(super) async fn run(
        self,
        registry: &Registry,
        options: &Options,
        console: &Console,
    ) -> Result<(), CommandError> {
        let arguments = read_arguments(self.arguments, registry.limits().argument_bytes)?;
        let only_reads = registry
            .get(&self.name)
            .is_ok_and(|tool| tool.definition().read_only);
        let output = run(Call::new(self.name, arguments), registry, options).await?;
        show_actions(output.actions());
        let text = shown(&output, console);
        if only_reads {
            return console.line(text);
        }
        console
            .deliver(|out| writeln!(out, "{text}"))
            .map_err(|error| {
                let message = format!("the tool ran, but its result was not printed: {error}");
                ToolError::failed(message).into()
            })
    }
}

/// Runs a call as the options ask, with the terminal for its questions and progress.
async fn run(
    call: Call<'_>,
    registry: &Registry,
    options: &Options,
) -> Result<Output, CommandError> {
    let mut caller = options.caller().respondent(Prompt::new(&options.confirm));
    if options.yes {
        caller = caller.approver(Decision::Approve);
    }
    let mut call = call.caller(caller);
    if let Some(key) = &options.idempotency_key {
        if !registry.store().is_durable() {
            let message = "`--idempotency-key` needs a store that outlives this process, and this one is in memory";
            return Err(CommandError::Usage(message.into()));
        }
        call = call.idempotency_key(key);
    }
    if io::stderr().is_terminal() {
        call = call.progress(show_progress);
    }
    Ok(registry.run(call.cancellation(interrupt::watch()?)).await?)
}

fn shown<'a>(output: &'a Output, console: &Console) -> Cow<'a, str> {
    match console.is_terminal() {
        true => printable(&indented(&output.json())).into(),
        false => output.json(),
    }
}

pub(super) fn report(error: &ToolError, console: &Console) -> ExitCode {
    let causes = error.causes();
    let readable = printable(
        &[vec![format!("error: {error}")], causes.clone()]
            .concat()
            .join("\ncaused by: "),
    );
    let printed = if console.is_terminal() {
        console.line(readable)
    } else {
        // Causes may hold secrets, so they are for a person and never for a pipe.
        if !causes.is_empty() && io::stderr().is_terminal() {
            note(readable);
        }
        console.write(|out| {
            serde_json::to_writer(&mut *out, &BTreeMap::from([("error", error)]))?;
            writeln!(out)
        })
    };
    printed.map_or_else(CommandError::report, |()| ExitCode::FAILURE)
}

fn read_arguments(source: Option<String>, max_bytes: usize) -> Result<String, CommandError> {
    let read = |source: &mut dyn Read| {
        let mut bytes = Vec::new();
        source
            .take((max_bytes as u64).saturating_add(1))
            .read_to_end(&mut bytes)
            .map(|_| bytes)
    };
    let source = source.unwrap_or_else(|| "{}".into());
    let bytes = match source.strip_prefix('@') {
        Some(path) => File::open(path)
            .and_then(|mut file| read(&mut file))
            .map_err(|error| CommandError::Usage(format!("cannot read {path}: {error}")))?,
        None if source == "-" => read(&mut io::stdin())?,
        None => return Ok(source),
    };
    if bytes.len() > max_bytes {
        return Err(ToolError::limit_exceeded(
            "the arguments are too long",
            "argument_bytes",
            max_bytes,
        )
        .into());
    }
    let text = crate::text_file::decode(&bytes).map_err(|error| {
        ToolError::invalid_argument("", format!("cannot read the arguments: {error}"))
    })?;
    Ok(text.into_owned())
}

fn show_progress(progress: Progress) {
    let total = progress
        .total
        .map(|total| format!("/{total}"))
        .unwrap_or_default();
    note(format_args!(
        "[{}{total}] {}",
        progress.done,
        printable(&progress.message.unwrap_or_default())
    ));
}

fn show_actions(actions: &Actions) {
    if actions.escalate {
        note("note: the tool asks to end the agent's loop");
    }
    if let Some(agent) = &actions.transfer_to_agent {
        note(printable(&format!(
            "note: the tool hands over to the agent {agent}"
        )));
    }
    for (name, version) in &actions.artifact_delta {
        note(printable(&format!(
            "note: saved the artifact {name}, version {version}"
        )));
    }
}

/// Lays out compact JSON. A trip through `Value` would round long numbers.
fn indented(json: &str) -> String {
    let (mut text, mut depth, mut in_string) = (String::new(), 0, false);
    let new_line = |depth: usize| format!("\n{}", "  ".repeat(depth));
    let mut letters = json.chars().peekable();
    while let Some(letter) = letters.next() {
        if !in_string && matches!(letter, '}' | ']') {
            depth -= 1;
            text += &new_line(depth);
        }
        text.push(letter);
        match letter {
            '"' => in_string = !in_string,
            '\\' => text.extend(letters.next()),
            _ if in_string => {}
            '{' | '[' if matches!(letters.peek(), Some('}' | ']')) => text.extend(letters.next()),
            '{' | '[' => {
                depth += 1;
                text += &new_line(depth);
            }
            ',' => text += &new_line(depth),
            ':' => text.push(' '),
            _ => {}
        }
    }
    text
}
