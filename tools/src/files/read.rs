use std::io::{self, Read, Seek, SeekFrom};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolError, tool};

use super::root::explain;
use super::{Encoding, Root, timestamp};

/// Part or all of a file.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    /// The bytes that were read, in the encoding asked for.
    pub content: String,
    /// The size of the whole file, in bytes.
    pub size: u64,
    /// When it last changed.
    pub modified: Option<String>,
    /// When it was made, where the file system records that.
    pub created: Option<String>,
    /// Present when the file goes on: the `offset` that reads the next page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<u64>,
}

/// Reads a file in the root folder, a page at a time.
#[tool(read_only, blocking, tags("files"))]
pub async fn file_read(
    /// The file, relative to the root folder.
    #[arg(min_len = 1, max_len = 4096)]
    path: &str,
    /// `utf8` for text, `base64` for anything else; `binary` gives one Latin-1 character a byte.
    #[arg(default = "utf8")]
    encoding: Encoding,
    /// The byte to start at.
    #[arg(default = 0)]
    offset: u64,
    /// The most bytes to read.
    #[arg(min = 4, max = 2_000_000, default = 120_000)]
    limit: u32,
    #[inject] root: &Root,
) -> Result<Page, ToolError> {
    let failed = |error: io::Error| explain(path, &error);
    let real = root.resolve(path)?;
    let found = root
        .file(&real, path)?
        .ok_or_else(|| failed(io::ErrorKind::NotFound.into()))?;
    let size = found.len();
    if offset > size {
        return Err(ToolError::invalid_argument(
            "/offset",
            format!("the file has only {size} bytes"),
        ));
    }

    // Base64 pages of whole triples can be joined without decoding them.
    let limit = if encoding == Encoding::Base64 {
        limit - limit % 3
    } else {
        limit
    };
    let mut bytes = Vec::new();
    let mut file = root.dir.open(&real).map_err(failed)?;
    file.seek(SeekFrom::Start(offset)).map_err(failed)?;
    file.take(limit.into())
        .read_to_end(&mut bytes)
        .map_err(failed)?;

    let mut end = offset + bytes.len() as u64;
    let content = match encoding {
        Encoding::Base64 => BASE64_STANDARD.encode(&bytes),
        Encoding::Binary => bytes.into_iter().map(char::from).collect(),
        Encoding::Utf8 | Encoding::Utf8Hyphenated => {
            let text = whole_characters(&bytes, end < size).map_err(|valid| {
                let at = offset + valid as u64;
                ToolError::failed(format!(
                    "`{path}` is not UTF-8 text at byte {at}; read it as base64, or start at a `nextOffset`"
                ))
            })?;
            end = offset + text.len() as u64;
            text.to_owned()
        }
    };
    Ok(Page {
        content,
        size,
        modified: timestamp(found.modified()),
        created: timestamp(found.created()),
        next_offset: (end < size).then_some(end),
    })
}

/// Leaves a character that the page's end cuts for the next page. Fails with the valid length.
fn whole_characters(bytes: &[u8], file_goes_on: bool) -> Result<&str, usize> {
    match str::from_utf8(bytes) {
        Err(cut) if file_goes_on && cut.error_len().is_none() => {
            whole_characters(&bytes[..cut.valid_up_to()], false)
        }
        text => text.map_err(|error| error.valid_up_to()),
    }
}
