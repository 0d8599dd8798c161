use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use cap_std::fs::Metadata;
use cap_tempfile::TempFile;
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{Effect, ErrorKind, ToolContext, ToolError, tool};

use super::charset::Charset;
use super::root::{explain, shown};
use super::{Encoding, Root, timestamp};

/// A file after a write.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Saved {
    /// Always true: a failed write is an error, and leaves the file as it was.
    pub success: bool,
    /// The file, relative to the root folder.
    pub path: String,
    /// Its size now, in bytes.
    pub size: u64,
    /// When it changed.
    pub modified: Option<String>,
}

/// Writes a file in the root folder, making any missing folders. Changing an existing file needs consent.
#[tool(
    title = "Write a file",
    destructive,
    confirm = false,
    open_world = false,
    tags("files")
)]
pub async fn file_write(
    /// The file, relative to the root folder.
    #[arg(min_len = 1, max_len = 4096)]
    path: &str,
    /// What to write.
    content: &str,
    /// `utf8` for text, `base64` for anything else; `binary` takes one Latin-1 character a byte.
    #[arg(default = "utf8")]
    encoding: Encoding,
    /// Adds to the end of the file instead of replacing it.
    #[arg(default = false)]
    append: bool,
    #[inject] root: &Root,
    ctx: &ToolContext,
) -> Result<Saved, ToolError> {
    let prepared = async {
        let bytes = decode(content, encoding)
            .map_err(|reason| ToolError::invalid_argument("/content", reason))?;
        if path.ends_with('/') {
            return Err(ToolError::invalid_argument(
                "/path",
                "name a file, not a folder",
            ));
        }
        let real = root.resolve(path)?;
        let approved = root.file(&real, path)?;
        if let Some(old) = &approved {
            // A rename needs no permission on the file that it replaces.
            if old.permissions().readonly() {
                return Err(ToolError::new(
                    ErrorKind::Denied,
                    format!("`{path}` is read-only"),
                ));
            }
            let (name, new) = (shown(&real), bytes.len());
            let preview = if append {
                format!("Append {new} bytes to {name}")
            } else {
                format!("Replace {name} ({} bytes) with {new} bytes", old.len())
            };
            ctx.confirm(preview).await?;
        }
        Ok((bytes, real, approved))
    };
    let (bytes, real, approved) =
        (prepared.await).map_err(|error| error.with_effect(Effect::Nothing))?;
    let change = Change {
        root: root.clone(),
        real,
        bytes,
        encoding,
        append,
        approved,
    };
    tokio::task::spawn_blocking(move || change.apply())
        .await
        .map_err(|error| ToolError::failed(error.to_string()))?
}

fn decode(content: &str, encoding: Encoding) -> Result<Vec<u8>, String> {
    match encoding {
        Encoding::Utf8 | Encoding::Utf8Hyphenated => Ok(content.into()),
        Encoding::Base64 => {
            let unwrapped: String = content.split_ascii_whitespace().collect();
            BASE64_STANDARD_NO_PAD
                .decode(unwrapped.trim_end_matches('='))
                .map_err(|error| format!("not base64: {error}"))
        }
        Encoding::Binary => content
            .chars()
            .map(|c| {
                u8::try_from(c)
                    .map_err(|_| format!("`{c}` is not a Latin-1 character; use utf8 or base64"))
            })
            .collect(),
    }
}

struct Change {
    root: Root,
    real: PathBuf,
    bytes: Vec<u8>,
    /// How the model wrote the bytes.
    encoding: Encoding,
    append: bool,
    /// The file for which consent was given, or `None` for a new one.
    approved: Option<Metadata>,
}

impl Change {
    fn apply(mut self) -> Result<Saved, ToolError> {
        let path = shown(&self.real);
        let _turn = self
            .root
            .writing
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let current = self.root.file(&self.real, &path)?;
        let version = |file: &Metadata| (file.len(), file.modified().ok());
        let is_covered = match (&self.approved, &current) {
            (_, None) => true,
            (None, Some(_)) => false,
            (Some(approved), Some(current)) => self.append || version(approved) == version(current),
        };
        if !is_covered {
            let message = format!(
                "`{path}` changed in the meantime and was left alone; read it, then write again"
            );
            return Err(ToolError::new(ErrorKind::Conflict, message));
        }
        if self.append && current.is_some() {
            self.bytes = self
                .bytes_to_append()
                .map_err(|error| explain(&path, &error).with_effect(Effect::Nothing))?;
        }
        let saved = self
            .replace(current)
            .map_err(|error| explain(&path, &error))?;
        Ok(Saved {
            success: true,
            path,
            size: saved.len(),
            modified: timestamp(saved.modified()),
        })
    }

    /// Text is added in the file's own charset, since a file that mixes two cannot be read.
    fn bytes_to_append(&self) -> io::Result<Vec<u8>> {
        let mut file = self.root.dir.open(&self.real)?;
        let charset = Charset::of(&mut file, None)?;
        let reason = match self.encoding {
            Encoding::Utf8 | Encoding::Utf8Hyphenated if charset.is_text(&mut file)? => {
                return Ok(charset.encode(&String::from_utf8_lossy(&self.bytes)));
            }
            Encoding::Utf8 | Encoding::Utf8Hyphenated => {
                "it is neither UTF-8 text nor UTF-16 text with a byte-order mark, so text would corrupt \
                 it; append bytes in its own encoding, as base64"
            }
            Encoding::Base64 if charset.is_utf16() && !self.bytes.len().is_multiple_of(2) => {
                "it is UTF-16, so an odd number of bytes would corrupt it; append text as utf8, which is converted"
            }
            Encoding::Binary if charset.is_utf16() => {
                "it is UTF-16, so Latin-1 would corrupt it; append text as utf8, which is converted"
            }
            Encoding::Base64 | Encoding::Binary => return Ok(self.bytes.clone()),
        };
        Err(io::Error::other(reason))
    }

    /// Builds the new file beside the old one and renames it, so nobody sees half of a write.
    fn replace(&self, old: Option<Metadata>) -> io::Result<Metadata> {
        let (parent, name) = self
            .real
            .parent()
            .zip(self.real.file_name())
            .ok_or(io::ErrorKind::IsADirectory)?;
        let parent = Path::new(".").join(parent);
        self.root.dir.create_dir_all(&parent)?;
        let folder = self.root.dir.open_dir(&parent)?;

        let mut new = TempFile::new(&folder)?;
        if let Some(old) = old {
            new.as_file().set_permissions(old.permissions())?;
            if self.append {
                io::copy(&mut folder.open(name)?, &mut new)?;
            }
        }
        new.write_all(&self.bytes)?;
        new.as_file().sync_all()?;
        let saved = new.as_file().metadata()?;
        new.replace(name)?;
        Ok(saved)
    }
}
