//! A record of what the tools promise, and whether later tools keep that promise.
//!
//! A snapshot is the JSON that `list --json` prints. Commit one, and hold the tools to it in a test:
//!
//! ```
//! # use tool_runtime::{Registry, snapshot};
//! # let registry = Registry::builder().build().unwrap();
//! # let committed = snapshot::take(&registry);
//! snapshot::assert_compatible(&registry, &committed);
//! ```

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tool_runtime_schema::compare::{Direction, compare};

use crate::{Definition, RateLimit, Registry, ToolError};

/// One way in which a tool differs from its snapshot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Whether it may break a caller. What cannot be decided does.
    pub breaking: bool,
    /// The tool's name.
    pub tool: String,
    /// `/input` or `/output` and then a JSON pointer, in which `*` stands for any item or key.
    /// Empty for a change to the tool itself.
    pub path: String,
    /// What changed there.
    pub message: String,
}

/// The snapshot of a registry's tools.
pub fn take(registry: &Registry) -> String {
    let tools = registry.list();
    let described: Vec<_> = tools
        .iter()
        .map(|tool| Description::of(tool.definition()))
        .collect();
    serde_json::to_string_pretty(&described).expect("a definition has only text keys")
}

/// How a registry's tools differ from a snapshot, breaking changes first.
///
/// # Errors
/// When `snapshot` is not one.
pub fn diff(registry: &Registry, snapshot: &str) -> Result<Vec<Change>, ToolError> {
    let (before, mut after) = (read(snapshot)?, read(&take(registry))?);
    let unavailable = BTreeMap::from_iter(registry.unavailable());
    let mut changes = Vec::new();
    for (name, old) in before {
        match (after.remove(&name), unavailable.get(&name)) {
            (Some(new), _) => changes.extend(old.changes(&new)),
            (None, None) => changes.push(old.change(true, "was removed")),
            (None, Some(hint)) => {
                changes.push(old.change(true, format!("is not available: {hint}")))
            }
        }
    }
    changes.extend(after.values().map(|new| new.change(false, "was added")));
    changes.sort_by_key(|change| !change.breaking);
    Ok(changes)
}

/// For a test: `assert_compatible(&registry, include_str!("tools.json"))`.
///
/// # Panics
/// With a list of the changes that may break a caller, or when `snapshot` is not one.
#[track_caller]
pub fn assert_compatible(registry: &Registry, snapshot: &str) {
    let changes = match diff(registry, snapshot) {
        Ok(changes) => changes,
        Err(error) => panic!("{error}"),
    };
    let breaking = changes.iter().filter(|change| change.breaking);
    let lines: Vec<_> = breaking.map(Change::to_string).collect();
    assert!(
        lines.is_empty(),
        "these changes may break callers:\n{}",
        lines.join("\n")
    );
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.breaking { "breaking" } else { "safe" };
        let place = format!("{} {}", self.tool, self.path);
        write!(f, "{verdict:8}  {}: {}", place.trim_end(), self.message)
    }
}

/// A tool as a snapshot holds it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Description<'a> {
    #[serde(flatten)]
    definition: &'a Definition,
    confirm: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    audit: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    policy: BTreeMap<&'static str, String>,
}

impl<'a> Description<'a> {
    pub(crate) fn of(definition: &'a Definition) -> Self {
        let policy = &definition.policy;
        let rate = |limit: RateLimit| format!("{} in {:?}", limit.calls, limit.per);
        let settings = [
            ("timeout", policy.timeout.map(|time| format!("{time:?}"))),
            (
                "retries",
                (policy.retries > 0).then(|| policy.retries.to_string()),
            ),
            ("rateLimit", policy.rate_limit.map(rate)),
            ("rateLimitPerUser", policy.rate_limit_per_user.map(rate)),
            ("cache", policy.cache.map(|time| format!("{time:?}"))),
        ];
        Self {
            definition,
            confirm: policy.confirm,
            audit: policy.audit,
            policy: settings
                .into_iter()
                .filter_map(|(name, value)| Some((name, value?)))
                .collect(),
        }
    }
}

/// The parts of a [`Description`] that callers rely on, and the rest as it stands.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Contract {
    name: String,
    input_schema: Value,
    output_schema: Option<Value>,
    #[serde(default)]
    read_only: bool,
    #[serde(default)]
    idempotent: bool,
    #[serde(default)]
    confirm: bool,
    #[serde(default)]
    scopes: Vec<String>,
    #[serde(flatten)]
    rest: BTreeMap<String, Value>,
}

fn read(snapshot: &str) -> Result<BTreeMap<String, Contract>, ToolError> {
    let tools: Vec<Contract> = serde_json::from_str(snapshot.trim_start_matches('\u{feff}'))
        .map_err(|error| {
            ToolError::failed(format!(
                "the snapshot is not what `list --json` prints: {error}"
            ))
        })?;
    Ok(tools
        .into_iter()
        .map(|tool| (tool.name.clone(), tool))
        .collect())
}

impl Contract {
    fn changes(&self, new: &Self) -> Vec<Change> {
        let mut changes =
            self.schema_changes(Direction::Input, &self.input_schema, &new.input_schema);
        match (&self.output_schema, &new.output_schema) {
            (Some(old), Some(new)) => {
                changes.extend(self.schema_changes(Direction::Output, old, new))
            }
            (Some(_), None) => changes.push(self.change(true, "no longer has an output schema")),
            (None, Some(_)) => changes.push(self.change(false, "now has an output schema")),
            (None, None) => {}
        }
        let may_repeat = |tool: &Self| tool.idempotent || tool.read_only;
        let repeats = match self.read_only == new.read_only {
            true => [may_repeat(self), may_repeat(new)],
            false => [true; 2],
        };
        let promises = [
            (
                [self.read_only, new.read_only],
                "is no longer read-only",
                "is now read-only",
            ),
            (repeats, "is no longer idempotent", "is now idempotent"),
            (
                [!self.confirm, !new.confirm],
                "now needs consent",
                "no longer needs consent",
            ),
        ];
        for ([held, holds], broken, made) in promises {
            if held != holds {
                changes.push(self.change(held, if held { broken } else { made }));
            }
        }
        for (breaking, verb, these, those) in [
            (true, "now needs", new, self),
            (false, "no longer needs", self, new),
        ] {
            let scopes = these
                .scopes
                .iter()
                .filter(|scope| !those.scopes.contains(scope));
            changes.extend(
                scopes.map(|scope| self.change(breaking, format!("{verb} the scope `{scope}`"))),
            );
        }
        let added = new.rest.keys().filter(|key| !self.rest.contains_key(*key));
        for key in self.rest.keys().chain(added) {
            if self.rest.get(key) != new.rest.get(key) {
                changes.push(self.change(false, format!("its `{key}` changed")));
            }
        }
        changes
    }

    fn schema_changes(&self, direction: Direction, old: &Value, new: &Value) -> Vec<Change> {
        let side = match direction {
            Direction::Input => "/input",
            Direction::Output => "/output",
        };
        let at = |path: &str, change| Change {
            path: format!("{side}{path}"),
            ..change
        };
        let found = compare(old, new, direction);
        if found.is_empty() && old != new {
            return vec![at(
                "",
                self.change(false, "changed, and allows the same values"),
            )];
        }
        (found.into_iter())
            .map(|found| at(&found.path, self.change(found.is_breaking, found.message)))
            .collect()
    }

    fn change(&self, breaking: bool, message: impl Into<String>) -> Change {
        Change {
            breaking,
            tool: self.name.clone(),
            path: String::new(),
            message: message.into(),
        }
    }
}
