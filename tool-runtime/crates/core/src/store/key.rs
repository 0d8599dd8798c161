//! How records are named and selected.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::error::{ErrorKind, ToolError};

// Together these fit one entry of a PostgreSQL index.
const MAX_ID_BYTES: usize = 256;
const MAX_NAME_BYTES: usize = 1024;

/// What a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    // In alphabetical order, so that keys sort as they do in a database.
    /// The number of an artifact's newest version, or the content of one version.
    Artifact,
    /// A call on the [audit trail](crate::audit), or the counters that number a user's.
    Audit,
    /// The outcome of a call that had an idempotency key.
    Call,
    /// A journal entry.
    Journal,
    /// A searchable memory.
    Memory,
    /// A state value.
    State,
    /// A value that can be redeemed once.
    Ticket,
}

impl Kind {
    const ALL: [Self; 7] = [
        Self::Artifact,
        Self::Audit,
        Self::Call,
        Self::Journal,
        Self::Memory,
        Self::State,
        Self::Ticket,
    ];

    /// The name under which this kind is stored.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Artifact => "artifact",
            Self::Audit => "audit",
            Self::Call => "call",
            Self::Journal => "journal",
            Self::Memory => "memory",
            Self::State => "state",
            Self::Ticket => "ticket",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Kind {
    type Err = ToolError;

    fn from_str(name: &str) -> Result<Self, ToolError> {
        Self::ALL
            .into_iter()
            .find(|kind| kind.as_str() == name)
            .ok_or_else(|| {
                let kinds = Self::ALL.map(Self::as_str).join(", ");
                super::failure(format!(
                    "{name:?} is not a kind of record; the kinds are {kinds}"
                ))
            })
    }
}

/// Whose a record is. Parts below its scope are empty: a user's record has no session.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Owner {
    /// The app.
    pub app: String,
    /// The user, within the app.
    pub user: String,
    /// The session, within the user's.
    pub session: String,
}

/// By app, user and session.
impl Ord for Owner {
    fn cmp(&self, other: &Self) -> Ordering {
        // An empty `String` points at no memory, which makes `memcmp` very slow with AVX-512.
        let compare = |ours: &str, theirs: &str| match ours.is_empty() || theirs.is_empty() {
            true => ours.len().cmp(&theirs.len()),
            false => ours.cmp(theirs),
        };
        compare(&self.app, &other.app)
            .then_with(|| compare(&self.user, &other.user))
            .then_with(|| compare(&self.session, &other.session))
    }
}

impl PartialOrd for Owner {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The full name of a record.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Key {
    /// Whose it is.
    #[serde(flatten)]
    pub owner: Owner,
    /// What it holds.
    pub kind: Kind,
    /// Its name among the owner's records of that kind.
    pub name: String,
}

impl Key {
    /// `owner` has been checked.
    #[inline]
    pub(crate) fn new(kind: Kind, owner: Owner, name: &str) -> Result<Self, ToolError> {
        check_name(name)?;
        let name = name.to_owned();
        Ok(Self { owner, kind, name })
    }

    pub(super) fn check(&self) -> Result<(), ToolError> {
        self.owner.check()?;
        check_name(&self.name)
    }
}

fn check_name(name: &str) -> Result<(), ToolError> {
    storable("a key or name", name, MAX_NAME_BYTES)
}

impl Owner {
    pub(crate) fn check(&self) -> Result<(), ToolError> {
        storable("the app id", &self.app, MAX_ID_BYTES)?;
        storable("the user id", &self.user, MAX_ID_BYTES)?;
        storable("the session id", &self.session, MAX_ID_BYTES)
    }
}

/// Every store refuses what any store cannot hold, so that moving between them changes nothing.
fn storable(what: &str, text: &str, max_bytes: usize) -> Result<(), ToolError> {
    if text.len() > max_bytes {
        let message = format!("{what} has {} bytes; the limit is {max_bytes}", text.len());
        return Err(ToolError::new(ErrorKind::LimitExceeded, message));
    }
    if text.bytes().any(|byte| byte == 0) {
        return Err(ToolError::failed(format!(
            "{what} may not contain a NUL character"
        )));
    }
    Ok(())
}

/// A record without its value, as listed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Entry {
    /// Its full name.
    #[serde(flatten)]
    pub key: Key,
    /// The size of its value.
    pub bytes: u64,
}

/// Selects records. A part that is `None` matches anything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// Only this app's.
    pub app: Option<String>,
    /// Only this user's; `""` selects what belongs to a whole app.
    pub user: Option<String>,
    /// Only this session's; `""` selects what belongs to no one session.
    pub session: Option<String>,
    /// Only this kind.
    pub kind: Option<Kind>,
    /// Only names that start with this.
    pub prefix: String,
}

impl Filter {
    /// Selects `key` and the keys whose names extend its name.
    pub(crate) fn under(key: Key) -> Self {
        Self {
            app: Some(key.owner.app),
            user: Some(key.owner.user),
            session: Some(key.owner.session),
            kind: Some(key.kind),
            prefix: key.name,
        }
    }

    /// Whether this selects `key`.
    pub fn matches(&self, key: &Key) -> bool {
        let agrees =
            |wanted: &Option<String>, id: &str| wanted.as_ref().is_none_or(|wanted| wanted == id);
        agrees(&self.app, &key.owner.app)
            && agrees(&self.user, &key.owner.user)
            && agrees(&self.session, &key.owner.session)
            && self.kind.is_none_or(|kind| kind == key.kind)
            && key.name.starts_with(&self.prefix)
    }

    /// No key that this selects sorts before the one returned.
    pub(super) fn lowest(&self) -> Key {
        let id = |part: &Option<String>| part.clone().unwrap_or_default();
        Key {
            owner: Owner {
                app: id(&self.app),
                user: id(&self.user),
                session: id(&self.session),
            },
            kind: self.kind.unwrap_or(Kind::ALL[0]),
            name: self.prefix.clone(),
        }
    }

    /// Whether the keys that this selects are neighbours when sorted.
    pub(super) fn is_contiguous(&self) -> bool {
        self.app.is_some() && self.user.is_some() && self.session.is_some() && self.kind.is_some()
    }

    pub(super) fn check(&self) -> Result<(), ToolError> {
        self.lowest().check()
    }
}
