use std::io::{self, Read, Seek, SeekFrom};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolError, tool};

use super::charset::Charset;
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
#[tool(
    title = "Read a file",
    read_only,
    open_world = false,
    blocking,
    tags("files")
)]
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
    /// The charset of text that is not UTF-8, such as `windows-1252`.
    charset: Option<&str>,
    #[inject] root: &Root,
) -> Result<Page, ToolError> {
    let named = crate::charset::named(charset)?;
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
    let charset = Charset::of(&mut file, named).map_err(failed)?;
    let is_text = matches!(encoding, Encoding::Utf8 | Encoding::Utf8Hyphenated);
    let offset = match offset {
        _ if !is_text => offset,
        0 => charset.mark,
        _ if !charset.is_utf16() || offset.is_multiple_of(2) => offset,
        _ => {
            let reason = "the file is UTF-16, whose characters start at even bytes";
            return Err(ToolError::invalid_argument("/offset", reason));
        }
    };
    file.seek(SeekFrom::Start(offset)).map_err(failed)?;
    file.take(limit.into())
        .read_to_end(&mut bytes)
        .map_err(failed)?;

    let mut end = offset + bytes.len() as u64;
    let content = match encoding {
        Encoding::Base64 => BASE64_STANDARD.encode(&bytes),
        Encoding::Binary => bytes.into_iter().map(char::from).collect(),
        Encoding::Utf8 | Encoding::Utf8Hyphenated => {
            // UTF-16 without a mark passes for UTF-8 with a NUL beside each letter.
            let is_unmarked = |text: &str| text.matches('\0').count() * 3 > text.len();
            let page = charset.decode_page(&bytes, end < size);
            let page = page.filter(|(text, _)| named.is_some() || !is_unmarked(text));
            let (text, used) = page.ok_or_else(|| {
                ToolError::failed(format!(
                    "this page of `{path}` is not {} text; start at a `nextOffset`, name its `charset` (such as \
                     windows-1252, shift_jis or utf-16le), or set `encoding` to `base64` if it is not text",
                    charset.name()
                ))
            })?;
            end = offset + used as u64;
            text.into_owned()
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
