//! Reading, writing and listing files inside one folder. Provide a [`Root`] to the registry.

mod charset;
mod list;
mod private;
mod read;
mod root;
mod write;

use std::io;

use schemars::JsonSchema;
use serde::Deserialize;

pub use list::{Entry, EntryKind, Listing, file_list};
pub use read::{Page, file_read};
pub use root::Root;
pub use write::{Saved, file_write};

/// How a file's bytes are written as text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(
    missing_docs,
    reason = "variant docs would lengthen every model's prompt"
)]
#[schemars(description = "")]
pub enum Encoding {
    Utf8,
    #[serde(rename = "utf-8")]
    Utf8Hyphenated,
    Base64,
    Binary,
}

/// A file time as RFC 3339, where the file system keeps it.
fn timestamp(time: io::Result<cap_std::time::SystemTime>) -> Option<String> {
    let time = jiff::Timestamp::try_from(time.ok()?.into_std()).ok()?;
    Some(format!("{time:.3}"))
}
