//! Asking before a side effect.

use std::fmt::{self, Write};
use std::sync::Arc;

use serde::Serialize;

use super::{Answer, Assurance, Caller};
use crate::error::ToolError;
use crate::json::{Document, Json, MAX_NESTING};
use crate::platform::{BoxFuture, MaybeSend};
use crate::secrets::SecretArguments;

/// An [`Approver`]'s answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Go ahead, with exactly these arguments and terms.
    Approve,
    /// Do not.
    Deny,
    /// Do not, because nobody can be asked. The text tells the model why, or what would help.
    CannotAsk(&'static str),
    /// End the call now, because someone must be asked first. The call may then be repeated: it
    /// commits nothing and leaves its idempotency key unused.
    AskFirst,
}

/// Decides whether a call may go ahead.
///
/// A closure `Fn(&ConsentRequest) -> Decision` is an approver, and so is a fixed [`Decision`].
pub trait Approver: Send + Sync + 'static {
    /// Answers one request. The call's timeout is paused meanwhile.
    fn approve(&self, request: &ConsentRequest) -> impl Future<Output = Decision> + MaybeSend;

    /// Whether this approves whatever it is asked, unseen. It is then passed over for the requests
    /// that [need a person](ConsentRequest::needs_person).
    fn approves_in_advance(&self) -> bool {
        false
    }
}

impl Approver for Decision {
    async fn approve(&self, _: &ConsentRequest) -> Decision {
        *self
    }

    fn approves_in_advance(&self) -> bool {
        *self == Self::Approve
    }
}

impl<F: Fn(&ConsentRequest) -> Decision + Send + Sync + 'static> Approver for F {
    async fn approve(&self, request: &ConsentRequest) -> Decision {
        self(request)
    }
}

pub(super) trait ErasedApprover: Send + Sync {
    fn decide(self: Arc<Self>, request: ConsentRequest) -> BoxFuture<'static, Answer>;

    fn may_decide(&self, request: &ConsentRequest) -> bool;

    fn is_in_advance(&self) -> bool;
}

impl<A: Approver> ErasedApprover for A {
    fn decide(self: Arc<Self>, request: ConsentRequest) -> BoxFuture<'static, Answer> {
        Box::pin(async move {
            match self.approve(&request).await {
                Decision::Approve => Answer::Accept(None),
                Decision::Deny => Answer::Decline,
                Decision::CannotAsk(advice) => Answer::Unavailable(advice.to_owned()),
                Decision::AskFirst => Answer::Later,
            }
        })
    }

    fn may_decide(&self, request: &ConsentRequest) -> bool {
        !(request.needs_person() && self.approves_in_advance())
    }

    fn is_in_advance(&self) -> bool {
        self.approves_in_advance()
    }
}

/// What a call wants to do. Its `Display` text is safe to show in a terminal or a dialog.
#[derive(Clone, Debug)]
pub struct ConsentRequest {
    tool: String,
    arguments: Arc<str>,
    preview: Option<String>,
    /// Stands for the arguments and terms with their secrets, if there are any.
    hidden: Option<String>,
    pub(super) assurance: Assurance,
    pub(super) follows_effect: bool,
    caller: Caller,
}

impl ConsentRequest {
    pub(super) fn new(
        tool: &str,
        arguments: Json<'_>,
        preview: Option<String>,
        assurance: Assurance,
        caller: Caller,
    ) -> Self {
        Self {
            tool: tool.to_owned(),
            arguments: arguments.canonical().into(),
            preview,
            hidden: None,
            assurance,
            follows_effect: false,
            caller,
        }
    }

    pub(super) fn hiding(mut self, secrets: Option<&SecretArguments>) -> Self {
        if let Some(secrets) = secrets {
            self.hidden = Some(secrets.hash(&self.fingerprint()));
            self.arguments = secrets.masked().into();
            self.preview = self.preview.map(|terms| secrets.hide_in_json(&terms));
        }
        self
    }

    /// The tool's name.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The checked arguments, as JSON with sorted keys and `[redacted]` for each secret.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    /// The terms that the tool gave to [`confirm`](super::ToolContext::confirm), as JSON. There
    /// are none when it is `#[tool(confirm)]` that asks.
    pub fn preview(&self) -> Option<&str> {
        self.preview.as_deref()
    }

    /// Whether the tool asked with [`confirm_in_person`](super::ToolContext::confirm_in_person).
    /// An approver that follows a rule, with nobody looking, must not approve such a request.
    pub fn needs_person(&self) -> bool {
        self.assurance == Assurance::InPerson
    }

    /// Whether a nested call has already run with consent. Starting the call afresh, without its
    /// [`Transcript`](crate::frontend::Transcript), would run that again.
    pub fn follows_effect(&self) -> bool {
        self.follows_effect
    }

    /// Who the call is made for.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// Text that is equal for two requests, in any process, exactly when their tool, arguments and
    /// terms are. It contains all three but for secrets, so hash it before it leaves the server.
    pub fn fingerprint(&self) -> String {
        let shown = [
            &*self.tool,
            &self.arguments,
            self.preview().unwrap_or_default(),
        ];
        Vec::from_iter(shown.into_iter().chain(self.hidden.as_deref())).join("\n")
    }
}

impl fmt::Display for ConsentRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Allow {} to run", self.tool)?;
        if self.arguments() != "{}" {
            f.write_str(" with ")?;
            write_visibly(f, &self.arguments)?;
        }
        f.write_char('?')?;
        let Some(preview) = self.preview() else {
            return Ok(());
        };
        let text = serde_json::from_str::<String>(preview);
        // Indented, so that text from a model cannot pass for the question itself.
        text.as_deref()
            .unwrap_or(preview)
            .lines()
            .try_for_each(|line| {
                f.write_str("\n  ")?;
                write_visibly(f, line)
            })
    }
}

/// Spells out the characters that could move a cursor, reorder text or hide in it.
pub(super) fn write_visibly(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    text.chars().try_for_each(|letter| {
        let hidden = matches!(letter,
            '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{feff}' | '\u{e0000}'..='\u{e007f}');
        if hidden || letter.is_control() { write!(f, "{}", letter.escape_unicode()) } else { f.write_char(letter) }
    })
}

/// A preview as JSON text, the same each time even if it holds a `HashMap`.
pub(super) fn terms(preview: &(impl Serialize + ?Sized)) -> Result<String, ToolError> {
    let json = crate::output::to_json(preview).map_err(|error| {
        ToolError::failed(format!("the preview cannot be written as JSON: {error}"))
    })?;
    let document = Document::parse(json, MAX_NESTING)
        .map_err(|_| ToolError::failed("the preview is too large or nested too deeply"))?;
    Ok(document.root().canonical())
}
