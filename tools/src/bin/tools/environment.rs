//! Settings from the environment and a `.env` file.
//!
//! The dotenv crates read only UTF-8, take the backslashes of a Windows path for escapes, and quote
//! a faulty line in their errors, key and all.

use std::collections::HashMap;
use std::path::Path;

pub struct Environment {
    file: HashMap<String, String>,
}

impl Environment {
    /// No file is no error. Neither is a folder, since Python's environments often have this name.
    pub fn with_file(path: &Path) -> Result<Self, String> {
        if !path.is_file() {
            return Ok(Self {
                file: HashMap::new(),
            });
        }
        let bytes = tool_runtime::secrets::read_file(path)
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        let file = parse(&decode(&bytes))
            .map_err(|(line, fault)| format!("{}, line {line}: {fault}", path.display()))?;
        Ok(Self { file })
    }

    /// The real environment wins.
    pub fn get(&self, name: &str) -> Option<String> {
        std::env::var_os(name)
            .map(|value| value.to_string_lossy().into_owned())
            .or_else(|| self.file.get(name).cloned())
    }

    pub fn is_only_in_file(&self, name: &str) -> bool {
        self.file.get(name).is_some_and(|value| !value.is_empty())
            && std::env::var_os(name).is_none()
    }

    /// Lets the file set the options that have an environment variable, such as the store.
    pub fn defaults_for(&self, parser: clap::Command) -> clap::Command {
        parser.mut_args(|option| {
            match option
                .get_env()
                .and_then(|name| self.file.get(name.to_str()?))
            {
                Some(value) if !value.is_empty() => {
                    option.default_value(value.clone()).hide_default_value(true)
                }
                _ => option,
            }
        })
    }
}

/// Windows PowerShell's `>` writes UTF-16, and Notepad may add a byte-order mark.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&Vec::from_iter(
            bytes.as_chunks().0.iter().copied().map(unit),
        ))
    };
    let text = match bytes {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    text.replace('\u{feff}', "")
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

/// A line that is not understood is an error, since it could be a spending cap.
fn parse(text: &str) -> Result<HashMap<String, String>, (usize, &'static str)> {
    let mut settings = HashMap::new();
    let mut lines = (1..).zip(text.lines());
    while let Some((number, line)) = lines.next() {
        let line = line.trim_start();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let is_name = |name: &str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
        };
        let assignment = line.strip_prefix("export ").unwrap_or(line).split_once('=');
        let (name, rest) = assignment
            .filter(|(name, _)| is_name(name.trim()))
            .ok_or((number, "expected NAME=value"))?;
        let value = match rest.trim_start().split_at_checked(1) {
            Some((quote @ ("\"" | "'"), mut rest)) => {
                let mut value = String::new();
                let end = loop {
                    match closing(rest, quote) {
                        Some(end) => break end,
                        None => value.extend([rest, "\n"]),
                    }
                    rest = lines.next().ok_or((number, "the quote is never closed"))?.1;
                };
                value + &rest[..end]
            }
            _ => without_comment(rest).trim().to_owned(),
        };
        settings.insert(name.trim().to_owned(), value);
    }
    Ok(settings)
}

/// The first quote that nothing but a comment follows.
fn closing(text: &str, quote: &str) -> Option<usize> {
    text.match_indices(quote)
        .map(|(at, _)| at)
        .find(|at| matches!(text[at + 1..].trim_start().chars().next(), None | Some('#')))
}

/// A `#` starts a comment only after a space, so that a password may hold one.
fn without_comment(text: &str) -> &str {
    let start = text
        .match_indices('#')
        .map(|(at, _)| at)
        .find(|&at| text[..at].ends_with([' ', '\t']));
    &text[..start.unwrap_or(text.len())]
}
