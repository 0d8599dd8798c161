//! Asking at the terminal, or from a script with `--confirm`.

use std::io::{self, BufRead, IsTerminal, Write};

use super::console::note;
use super::form;
use crate::frontend::{Answer, Question, Respondent};
use parking_lot::Mutex;

/// Enough of a question's id that no other terms can be made to match it.
const TOKEN_LENGTH: usize = 30;

pub(super) struct Prompt(Mutex<Tokens>);

/// The values of `--confirm`. Each answers one question.
struct Tokens {
    unused: Vec<String>,
    used: Vec<String>,
}

impl Prompt {
    pub(super) fn new(tokens: &[String]) -> Self {
        Self(Mutex::new(Tokens {
            unused: tokens.iter().map(|token| token.trim().into()).collect(),
            used: Vec::new(),
        }))
    }

    /// Spends the token for `question`, or says how to repeat the call with it.
    fn spend(&self, question: &Question) -> Result<(), String> {
        let mut token = question.id();
        token.truncate(TOKEN_LENGTH);
        let Tokens { unused, used } = &mut *self.0.lock();
        if let Some(position) = unused.iter().position(|given| *given == token) {
            used.push(unused.remove(position));
            return Ok(());
        }
        if matches!(question, Question::Consent(request) if request.follows_effect()) {
            return Err("an earlier step of this call has already run, and would run again if the call were repeated; \
                        find out what is left to do, and do that in a terminal"
                .into());
        }
        let changed = match unused.is_empty() {
            true => "",
            false => "these are not the terms that `--confirm` was given for; ",
        };
        let options = used.iter().chain([&token]);
        let options: Vec<_> = options.map(|token| format!("--confirm {token}")).collect();
        let routine = match question {
            Question::Consent(request) if !request.needs_person() => {
                " (`--yes` approves whatever the terms are then)"
            }
            _ => " once a person has seen them",
        };
        Err(format!(
            "{changed}run it in a terminal, or approve exactly these terms with `{}`{routine}",
            options.join(" ")
        ))
    }
}

impl Respondent for Prompt {
    fn channel(&self, question: &Question) -> &'static str {
        let id = question.id();
        match self.0.lock().used.iter().any(|token| id.starts_with(token)) {
            true => "token",
            false => "terminal",
        }
    }

    async fn answer(&self, question: &Question) -> Answer {
        let advice = match question {
            Question::Consent(_) => match self.spend(question) {
                Ok(()) => return Answer::Accept(None),
                Err(advice) => advice,
            },
            _ => "run it in a terminal; `--yes` and `--confirm` only give consent".to_owned(),
        };
        // A pipe is never taken for a person: `yes |` and left-over arguments approve nothing.
        if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
            note(question);
            return Answer::Unavailable(advice);
        }
        let question = question.clone();
        // Not `spawn_blocking`: after Ctrl-C the runtime would wait for the answer before it exits.
        let (tell, answer) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || tell.send(ask(&question)));
        match answer.await {
            Ok(Ok(answer)) => answer,
            _ => Answer::Decline,
        }
    }
}

fn ask(question: &Question) -> io::Result<Answer> {
    let text = match question {
        Question::Form(form) => return form::fill_in(form),
        Question::Page(_) => format!("{question}\nOpen that page yourself. Go on? [y/N] "),
        _ => format!("{question}\n[y/N] "),
    };
    // Locked first, so that two questions take turns.
    let input = io::stdin().lock();
    io::stderr().write_all(text.as_bytes())?;
    let answer = input.lines().next().transpose()?.unwrap_or_default();
    Ok(match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Answer::Accept(None),
        _ => Answer::Decline,
    })
}
