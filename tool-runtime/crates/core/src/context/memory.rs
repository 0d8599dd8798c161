//! What a user's sessions remember for one another.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::{Scope, ToolContext, codec};
use crate::error::{ErrorKind, ToolError};
use crate::store::{Change, Key, Kind, now, terms};

const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_QUERY_BYTES: usize = 4 << 10;

/// Something remembered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recollection {
    /// Names it for removal.
    pub id: String,
    /// The text, as it was added.
    pub text: String,
    /// The agent that added it.
    pub author: Option<String>,
    /// When it was added, in milliseconds since 1970.
    pub timestamp: u64,
}

/// By hand, so that a crate whose tools need no derive does not build one.
impl JsonSchema for Recollection {
    fn schema_name() -> Cow<'static, str> {
        "Recollection".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let required: &[&str] = match generator.contract().is_serialize() {
            true => &["id", "text", "author", "timestamp"],
            false => &["id", "text", "timestamp"],
        };
        json_schema!({
            "description": "Something remembered.",
            "type": "object",
            "properties": {
                "id": { "description": "Names it for removal.", "type": "string" },
                "text": { "description": "The text, as it was added.", "type": "string" },
                "author": { "description": "The agent that added it.", "type": ["string", "null"] },
                "timestamp": {
                    "description": "When it was added, in milliseconds since 1970.",
                    "type": "integer",
                    "format": "uint64",
                    "minimum": 0,
                },
            },
            "required": required,
        })
    }
}

/// Searches the memory of this app and user.
#[derive(Clone, Copy, Debug)]
pub struct Memory<'a>(pub(super) &'a ToolContext);

/// Changes the memory of this app and user when the call succeeds.
#[derive(Debug)]
pub struct MemoryMut<'a>(pub(super) &'a mut ToolContext);

impl Memory<'_> {
    /// Up to `limit` committed memories that share a word with `query`, best first.
    ///
    /// More shared words and rarer ones rank higher, then newer memories. The query is plain text:
    /// no character or word in it is an operator.
    pub async fn search(&self, query: &str, limit: usize) -> Result<Vec<Recollection>, ToolError> {
        within("a memory query", query, MAX_QUERY_BYTES)?;
        let owner = self.0.caller.owner(Scope::User)?;
        let backend = self.0.store.backend();
        let terms = Vec::from_iter(terms::of_query(query));
        let best = rank(&backend.matches(&owner, &terms).await?, limit);
        if best.is_empty() {
            return Ok(Vec::new());
        }
        let found = backend.get_by_ids(&owner, &best).await?;
        found
            .iter()
            .map(|bytes| codec::decode("a memory", bytes))
            .collect()
    }
}

impl MemoryMut<'_> {
    /// Remembers `text`, and returns the new memory's id.
    pub fn add(&mut self, text: impl Into<String>) -> Result<String, ToolError> {
        let text = text.into();
        within("a memory", &text, MAX_TEXT_BYTES)?;
        let timestamp = now();
        let id = format!(
            "{timestamp:011x}{:016x}",
            RandomState::new().hash_one(&text)
        );
        let terms = Vec::from_iter(terms::of_text(&text));
        let author = self.0.caller.agent_name().map(str::to_owned);
        let value = codec::encode(
            &id,
            &Recollection {
                id: id.clone(),
                text,
                author,
                timestamp,
            },
        )?;
        let key = self.key(&id)?;
        self.0.staged.memories.push(Change::Put {
            key,
            value,
            expires: None,
            terms,
        });
        Ok(id)
    }

    /// Forgets the memory with this id, if there is one.
    pub fn remove(&mut self, id: &str) -> Result<(), ToolError> {
        let key = self.key(id)?;
        self.0.staged.memories.push(Change::Remove(key));
        Ok(())
    }

    fn key(&self, id: &str) -> Result<Key, ToolError> {
        Key::new(Kind::Memory, self.0.caller.owner(Scope::User)?, id)
    }
}

/// The best `limit` records, given the records that have each term.
///
/// The databases' own scores are not used: PostgreSQL's ignores how rare a word is, and SQLite's
/// depends on what other users have stored.
fn rank(matches: &[Vec<u64>], limit: usize) -> Vec<u64> {
    let mut scores =
        HashMap::<u64, f64>::with_capacity(matches.iter().map(Vec::len).max().unwrap_or(0));
    for numbers in matches {
        let rarity = 1.0 / (numbers.len() as f64 + 2.0).ln();
        for &number in numbers {
            *scores.entry(number).or_default() += rarity;
        }
    }
    let mut scored = Vec::from_iter(scores);
    let best_first = |a: &(u64, f64), b: &(u64, f64)| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0));
    if limit < scored.len() {
        scored.select_nth_unstable_by(limit, best_first);
        scored.truncate(limit);
    }
    scored.sort_unstable_by(best_first);
    scored.into_iter().map(|(number, _)| number).collect()
}

fn within(what: &str, text: &str, max_bytes: usize) -> Result<(), ToolError> {
    if text.len() > max_bytes {
        let message = format!(
            "{what} may have {max_bytes} bytes, and this one has {}",
            text.len()
        );
        return Err(ToolError::new(ErrorKind::LimitExceeded, message));
    }
    Ok(())
}
