//! The audit trail: who did what, on which terms, and what came of it.
//!
//! On a durable [`Store`], a call leaves a [`Record`] if it asks for consent, is refused by a guard,
//! or is of a tool whose [`Policy`](crate::Policy) has `audit`.

pub(crate) mod time;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::ToolError;
use crate::store::{Filter, Kind, Store, failure};

/// What the name of every record starts with.
pub(crate) const RECORDS: &str = "call/";

/// One call. Its JSON holds no secret argument, and very long values in it are cut short.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Record {
    /// When it was first recorded, in RFC 3339 and UTC.
    pub time: String,
    /// The caller's app.
    pub app: String,
    /// The caller's user.
    pub user: String,
    /// The caller's session.
    pub session: String,
    /// The caller's agent, if one was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// What was called: `tool`, `resource`, `prompt` or `completion`.
    #[serde(default = "tool_kind")]
    pub kind: String,
    /// Its name.
    pub tool: String,
    /// The checked arguments.
    pub arguments: Box<RawValue>,
    /// Each time that it asked for consent.
    pub consents: Vec<Consent>,
    /// How it ended, as far as is known.
    pub outcome: Outcome,
    /// What it returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Box<RawValue>>,
    /// The JSON of its [`ToolError`], whose `effect` says what it did to the world.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Box<RawValue>>,
}

/// One request for consent.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Consent {
    /// The tool's preview. There is none when the call as a whole is asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terms: Option<Box<RawValue>>,
    /// What came of it.
    pub answer: Verdict,
    /// Who answered: `operator`, `caller`, `approver`, or a
    /// [respondent's channel](crate::frontend::Respondent::channel).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
}

/// What came of a request for consent. In JSON it is spelled in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// No answer was taken up: none came, or the terms had changed by then.
    Asked,
    /// Yes.
    Approved,
    /// No.
    Declined,
    /// There was nobody to ask.
    Unavailable,
}

/// How a call ended. In JSON it is spelled in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It is running, or was cut off. It may have had its effect.
    Started,
    /// It stopped at a question, and has not gone on.
    Waiting,
    /// It returned a result.
    Succeeded,
    /// A guard or a person said no, and it did nothing.
    Refused,
    /// It ended with another error.
    Failed,
}

/// How much of the trail is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retention {
    /// How many of each user's calls that may have changed something are kept, and how many of that
    /// user's others. 10,000 by default.
    pub calls: u64,
    /// How long a record is kept. 90 days by default.
    pub lifetime: Duration,
}

fn tool_kind() -> String {
    "tool".into()
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            calls: 10_000,
            lifetime: Duration::from_secs(90 * 24 * 60 * 60),
        }
    }
}

/// The records of an app's calls, or of one user's, oldest first.
///
/// # Errors
/// When the store cannot be read.
pub async fn records(
    store: &Store,
    app: &str,
    user: Option<&str>,
) -> Result<Vec<Record>, ToolError> {
    let filter = Filter {
        app: Some(app.to_owned()),
        user: user.map(str::to_owned),
        session: Some(String::new()),
        kind: Some(Kind::Audit),
        prefix: RECORDS.to_owned(),
    };
    let mut records = Vec::<Record>::new();
    for entry in store.list(&filter).await? {
        // A record may expire between the listing and the reading.
        if let Some(stored) = store.get(&entry.key).await? {
            let damaged = |error| failure("an audit record is damaged").with_source(error);
            records.push(serde_json::from_slice(&stored).map_err(damaged)?);
        }
    }
    records.sort_by(|one, other| one.time.cmp(&other.time));
    Ok(records)
}
