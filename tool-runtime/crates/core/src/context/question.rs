//! What a call asks of a person, and who answers.

use std::fmt;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use super::ConsentRequest;
use super::form::Form;
use super::page::PageRequest;
use crate::digest::sha256;
use crate::platform::{BoxFuture, MaybeSend};

/// Something that a call needs to know before it goes on. Its `Display` text is safe to show in a
/// terminal or a dialog.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Question {
    /// May the call go ahead? The answer has no content.
    Consent(ConsentRequest),
    /// What are these fields' values? The answer is a JSON object.
    Form(Form),
    /// Will the user open this web page? The answer has no content.
    Page(PageRequest),
}

impl Question {
    /// The tool that asks.
    pub fn tool(&self) -> &str {
        match self {
            Self::Consent(request) => request.tool(),
            Self::Form(form) => form.tool(),
            Self::Page(request) => request.tool(),
        }
    }

    /// A name that is the same, in any process, exactly when everything that is shown is the same.
    /// An answer counts only for the question with this name.
    pub fn id(&self) -> String {
        let (kind, fingerprint) = match self {
            Self::Consent(request) => ("consent", request.fingerprint()),
            Self::Form(form) => ("form", form.fingerprint()),
            Self::Page(request) => ("page", request.fingerprint()),
        };
        let hash = sha256(&[&fingerprint]);
        format!("{kind}-{}", BASE64_URL_SAFE_NO_PAD.encode(hash))
    }

    pub(super) fn nobody_to_ask(&self) -> Answer {
        let advice = match self {
            Self::Consent(request) => return request.assurance.nobody_to_ask(),
            Self::Form(_) => "this client cannot show its user a form",
            Self::Page(_) => "this client cannot send its user to a web page",
        };
        Answer::Unavailable(advice.to_owned())
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Consent(request) => request.fmt(f),
            Self::Form(form) => form.fmt(f),
            Self::Page(request) => request.fmt(f),
        }
    }
}

/// What came of a [`Question`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// Yes, with the JSON text of whatever was filled in.
    Accept(Option<String>),
    /// No.
    Decline,
    /// Nobody can be asked. The text tells the model why, or what would help.
    Unavailable(String),
    /// Not yet. The call ends, having done nothing, and may be repeated.
    Later,
}

/// The channel of an answer that a front end got from its client's user.
pub(super) const CLIENT: &str = "client";

/// Puts a call's questions before a person. A front end implements it, and gives it to
/// [`Caller::respondent`](super::Caller::respondent).
pub trait Respondent: Send + Sync + 'static {
    /// Answers one question. The call's timeout is paused meanwhile.
    fn answer(&self, question: &Question) -> impl Future<Output = Answer> + MaybeSend;

    /// A word for the audit trail on how the answer to `question` came, such as `terminal`.
    fn channel(&self, question: &Question) -> &'static str {
        let _ = question;
        CLIENT
    }
}

pub(super) trait ErasedRespondent: Send + Sync {
    /// The future borrows nothing, so that it can outlive the run that asked.
    fn answer(self: Arc<Self>, question: Question) -> BoxFuture<'static, Answer>;

    fn channel(&self, question: &Question) -> &'static str;
}

impl<R: Respondent> ErasedRespondent for R {
    fn answer(self: Arc<Self>, question: Question) -> BoxFuture<'static, Answer> {
        Box::pin(async move { Respondent::answer(&*self, &question).await })
    }

    fn channel(&self, question: &Question) -> &'static str {
        Respondent::channel(self, question)
    }
}
