//! Asking for consent at the terminal.

use std::io::{self, BufRead, IsTerminal, Write};

use super::console::note;
use crate::context::{Approver, ConsentRequest, Decision};

const NO_TERMINAL: &str = "run it in a terminal, or pass `--yes`";

pub(super) struct Prompt;

impl Approver for Prompt {
    async fn approve(&self, request: &ConsentRequest) -> Decision {
        // A pipe is never taken for a person: `yes |` and left-over arguments approve nothing.
        if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
            if request.preview().is_some() {
                note(request);
            }
            return Decision::CannotAsk(NO_TERMINAL);
        }
        let question = format!("{request}\n[y/N] ");
        // Not `spawn_blocking`: after Ctrl-C the runtime would wait for the answer before it exits.
        let (tell, answer) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || tell.send(ask(&question)));
        match answer.await {
            Ok(Ok(true)) => Decision::Approve,
            _ => Decision::Deny,
        }
    }
}

fn ask(question: &str) -> io::Result<bool> {
    // Locked first, so that two questions take turns.
    let input = io::stdin().lock();
    io::stderr().write_all(question.as_bytes())?;
    let answer = input.lines().next().transpose()?.unwrap_or_default();
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
