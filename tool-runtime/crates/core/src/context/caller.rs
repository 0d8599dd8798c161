//! Who a call is made for.

use std::any::Any;
use std::fmt;
use std::future::ready;
use std::sync::Arc;

use super::consent::{Approver, ErasedApprover};
use super::question::{CLIENT, ErasedRespondent};
use super::{Answer, ConsentRequest, Dialogue, Question, Respondent};
use crate::error::ToolError;
use crate::platform::BoxFuture;
use crate::store::Owner;

const DEFAULT_ID: &str = "default";
/// The channel of an approver that approves whatever it is asked.
pub(super) const IN_ADVANCE: &str = "caller";

/// Who a call is made for, and who may approve it. Cheap to clone.
///
/// The app, user and session are each `default` until set. It has no scopes until it is given some.
///
/// ```
/// use tool_runtime::Caller;
///
/// let caller = Caller::new().app("shop").user("ada").session("s-17");
/// assert_eq!(caller.user_id(), "ada");
/// ```
#[derive(Clone, Default)]
pub struct Caller {
    parts: Option<Arc<Parts>>,
    /// Apart from the rest, since a front end sets it anew for each call.
    channel: Option<Channel>,
}

/// Where the questions go that the approver does not take.
#[derive(Clone)]
enum Channel {
    Respondent(Arc<dyn ErasedRespondent>),
    Dialogue(Dialogue),
}

#[derive(Clone, Default)]
struct Parts {
    app: Option<String>,
    user: Option<String>,
    session: Option<String>,
    agent: Option<String>,
    invocation: Option<String>,
    scopes: Option<Granted>,
    approver: Option<Arc<dyn ErasedApprover>>,
    values: Vec<Arc<dyn Any + Send + Sync>>,
}

/// The scopes that a caller has.
#[derive(Clone, Debug)]
pub(crate) enum Granted {
    All,
    Only(Arc<[String]>),
}

/// Who shares a stored value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One session of one user.
    Session,
    /// All of one user's sessions within an app.
    User,
    /// All of an app's users.
    App,
    /// Every app on the store, for what is one thing in the outside world, such as a wallet.
    Store,
}

impl Caller {
    /// The default caller, with no approver.
    pub const fn new() -> Self {
        Self {
            parts: None,
            channel: None,
        }
    }

    /// Sets the app. Apps that share a store have their own state, artifacts and memory.
    #[must_use]
    pub fn app(self, id: impl Into<String>) -> Self {
        self.edit(|parts| parts.app = Some(id.into()))
    }

    /// Sets the user.
    #[must_use]
    pub fn user(self, id: impl Into<String>) -> Self {
        self.edit(|parts| parts.user = Some(id.into()))
    }

    /// Sets the session.
    #[must_use]
    pub fn session(self, id: impl Into<String>) -> Self {
        self.edit(|parts| parts.session = Some(id.into()))
    }

    /// Names the agent that makes the call.
    #[must_use]
    pub fn agent(self, name: impl Into<String>) -> Self {
        self.edit(|parts| parts.agent = Some(name.into()))
    }

    /// Sets the invocation: one run of an agent, whose calls share `temp:` state.
    #[must_use]
    pub fn invocation(self, id: impl Into<String>) -> Self {
        self.edit(|parts| parts.invocation = Some(id.into()))
    }

    /// Sets the scopes. A tool that declares some is for callers that have them all.
    #[must_use]
    pub fn scopes(self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let scopes = scopes.into_iter().map(Into::into).collect();
        self.edit(|parts| parts.scopes = Some(Granted::Only(scopes)))
    }

    /// Grants every scope, as the operator has, unless [`scopes`](Self::scopes) names them.
    #[must_use]
    pub fn all_scopes(self) -> Self {
        self.edit(|parts| _ = parts.scopes.get_or_insert(Granted::All))
    }

    /// Sets who is asked for consent. Without one, the answer is no.
    #[must_use]
    pub fn approver(self, approver: impl Approver) -> Self {
        self.edit(|parts| parts.approver = Some(Arc::new(approver)))
    }

    /// Sets who answers the questions that the approver does not.
    #[must_use]
    pub fn respondent(self, respondent: impl Respondent) -> Self {
        let channel = Some(Channel::Respondent(Arc::new(respondent)));
        Self { channel, ..self }
    }

    /// Leaves those questions in `dialogue` instead, which serves one call.
    #[must_use]
    pub fn dialogue(self, dialogue: Dialogue) -> Self {
        let channel = Some(Channel::Dialogue(dialogue));
        Self { channel, ..self }
    }

    /// Attaches a value that tools and hooks find by its type, such as verified claims or the
    /// user's message. It replaces an earlier one of that type.
    #[must_use]
    pub fn with<T: Any + Send + Sync>(self, value: T) -> Self {
        self.edit(|parts| {
            parts.values.retain(|earlier| !earlier.is::<T>());
            parts.values.push(Arc::new(value));
        })
    }

    /// The app.
    pub fn app_id(&self) -> &str {
        self.text(|parts| &parts.app).unwrap_or(DEFAULT_ID)
    }

    /// The user.
    #[inline]
    pub fn user_id(&self) -> &str {
        self.text(|parts| &parts.user).unwrap_or(DEFAULT_ID)
    }

    /// The session.
    pub fn session_id(&self) -> &str {
        self.text(|parts| &parts.session).unwrap_or(DEFAULT_ID)
    }

    /// The agent, if one was named.
    pub fn agent_name(&self) -> Option<&str> {
        self.text(|parts| &parts.agent)
    }

    /// The invocation, if one was set.
    pub fn invocation_id(&self) -> Option<&str> {
        self.text(|parts| &parts.invocation)
    }

    /// Whether it was granted this very scope, or all of them.
    pub fn has_scope(&self, scope: &str) -> bool {
        self.granted().is_some_and(|granted| match granted {
            Granted::All => true,
            Granted::Only(scopes) => scopes.iter().any(|own| own == scope),
        })
    }

    pub(crate) fn granted(&self) -> Option<&Granted> {
        self.parts.as_ref()?.scopes.as_ref()
    }

    /// The value of this type that was attached with [`with`](Self::with).
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.parts
            .as_ref()?
            .values
            .iter()
            .find_map(|value| value.downcast_ref())
    }

    /// Takes the app, session, agent and approver from `defaults` where this caller has none.
    #[must_use]
    pub fn with_defaults(self, defaults: &Self) -> Self {
        let Some(defaults) = &defaults.parts else {
            return self;
        };
        self.edit(|parts| {
            parts.app = parts.app.take().or_else(|| defaults.app.clone());
            parts.session = parts.session.take().or_else(|| defaults.session.clone());
            parts.agent = parts.agent.take().or_else(|| defaults.agent.clone());
            parts.approver = parts.approver.take().or_else(|| defaults.approver.clone());
        })
    }

    pub(crate) fn own_dialogue(&self) -> Option<&Dialogue> {
        match &self.channel {
            Some(Channel::Dialogue(dialogue)) => Some(dialogue),
            _ => None,
        }
    }

    pub(crate) fn can_be_asked(&self) -> bool {
        self.channel.is_some()
            || (self.parts.as_ref()).is_some_and(|parts| parts.approver.is_some())
    }

    /// Puts a question to the approver if it can take it, and else to the respondent or dialogue.
    pub(super) fn answer(&self, question: Question) -> BoxFuture<'static, Answer> {
        let parts = self.parts.as_deref();
        let approver = parts.and_then(|parts| parts.approver.clone());
        if let Question::Consent(request) = &question
            && let Some(approver) = approver.filter(|approver| approver.may_decide(request))
        {
            return approver.decide(request.clone());
        }
        match &self.channel {
            Some(Channel::Respondent(respondent)) => respondent.clone().answer(question),
            Some(Channel::Dialogue(dialogue)) if dialogue.takes(&question) => {
                Box::pin(ready(Answer::Later))
            }
            _ => Box::pin(ready(question.nobody_to_ask())),
        }
    }

    /// Whether the question goes to an approver that has decided in advance.
    pub(super) fn has_decided(&self, question: &Question) -> bool {
        let approver = (self.parts.as_deref()).and_then(|parts| parts.approver.as_ref());
        matches!((question, approver), (Question::Consent(request), Some(approver))
            if approver.is_in_advance() && approver.may_decide(request))
    }

    /// Who [`answer`](Self::answer) puts a request to, in the audit trail's words.
    pub(super) fn channel(&self, request: &ConsentRequest) -> &'static str {
        let parts = self.parts.as_deref();
        let approver = parts.and_then(|parts| parts.approver.as_ref());
        match approver.filter(|approver| approver.may_decide(request)) {
            Some(approver) if approver.is_in_advance() => IN_ADVANCE,
            Some(_) => "approver",
            None => match &self.channel {
                Some(Channel::Respondent(respondent)) => {
                    respondent.channel(&Question::Consent(request.clone()))
                }
                _ => CLIENT,
            },
        }
    }

    pub(crate) fn owner(&self, scope: Scope) -> Result<Owner, ToolError> {
        let (app, user, session) = (self.app_id(), self.user_id(), self.session_id());
        // An empty id would name the scope above, and so reach other people's data.
        if let Some((what, _)) = [("app", app), ("user", user), ("session", session)]
            .iter()
            .find(|(_, id)| id.is_empty())
        {
            return Err(ToolError::failed(format!(
                "the caller's {what} id is empty"
            )));
        }
        let (app, user, session) = match scope {
            Scope::Session => (app, user, session),
            Scope::User => (app, user, ""),
            Scope::App => (app, "", ""),
            Scope::Store => ("", "", ""),
        };
        let owner = Owner {
            app: app.into(),
            user: user.into(),
            session: session.into(),
        };
        owner.check()?;
        Ok(owner)
    }

    fn edit(mut self, change: impl FnOnce(&mut Parts)) -> Self {
        change(Arc::make_mut(self.parts.get_or_insert_default()));
        self
    }

    #[inline]
    fn text(&self, part: impl FnOnce(&Parts) -> &Option<String>) -> Option<&str> {
        part(self.parts.as_ref()?).as_deref()
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller")
            .field("app", &self.app_id())
            .field("user", &self.user_id())
            .field("session", &self.session_id())
            .finish_non_exhaustive()
    }
}
