//! Memory search for a backend with no term index: every search reads all of the user's memories.

use serde::Deserialize;

use super::{Backend, Filter, Key, Kind, Owner, terms};
use crate::error::ToolError;

/// A memory's name is hexadecimal and starts with its time, so this much of it serves as its id.
const ID_DIGITS: usize = 16;

#[derive(Deserialize)]
struct Memory {
    text: String,
}

pub(super) async fn matches(
    backend: &(impl Backend + ?Sized),
    owner: &Owner,
    wanted: &[String],
) -> Result<Vec<Vec<u64>>, ToolError> {
    let mut matches = vec![Vec::new(); wanted.len()];
    for (name, value) in memories(backend, owner, "").await? {
        let id = name.get(..ID_DIGITS).map(|id| u64::from_str_radix(id, 16));
        let (Some(Ok(id)), Ok(Memory { text })) = (id, serde_json::from_slice(&value)) else {
            return Err(super::failure("a stored memory is damaged"));
        };
        let own = terms::of_text(&text);
        for (_, ids) in (wanted.iter().zip(&mut matches)).filter(|(term, _)| own.contains(*term)) {
            ids.push(id);
        }
    }
    Ok(matches)
}

pub(super) async fn get_by_ids(
    backend: &(impl Backend + ?Sized),
    owner: &Owner,
    ids: &[u64],
) -> Result<Vec<Vec<u8>>, ToolError> {
    let mut values = Vec::new();
    for id in ids {
        let found = memories(backend, owner, &format!("{id:0ID_DIGITS$x}")).await?;
        values.extend(found.into_iter().map(|(_, value)| value));
    }
    Ok(values)
}

async fn memories(
    backend: &(impl Backend + ?Sized),
    owner: &Owner,
    prefix: &str,
) -> Result<Vec<(String, Vec<u8>)>, ToolError> {
    let filter = Filter::under(Key::new(Kind::Memory, owner.clone(), prefix)?);
    let mut found = Vec::new();
    for entry in backend.list(&filter).await? {
        let value = backend.get(&entry.key).await?;
        found.extend(value.map(|value| (entry.key.name, value)));
    }
    Ok(found)
}
