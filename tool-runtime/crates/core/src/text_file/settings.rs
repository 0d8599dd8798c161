//! `.env` files.
//!
//! The dotenv crates read only UTF-8, take the backslashes of a Windows path for escapes, and quote
//! a faulty line in their errors, key and all.

use std::path::Path;

/// One `NAME=value` of a `.env` file.
#[non_exhaustive]
pub struct Setting {
    /// Where it starts, counted from 1.
    pub line: usize,
    /// Its name.
    pub name: String,
    /// Its value, without quotes or a comment.
    pub value: String,
}

/// Reads a `.env` file, which [`read_file`](crate::secrets::read_file) hides.
///
/// # Errors
/// When it cannot be read, or at a line that is not understood. The message repeats no value.
pub fn read_settings(path: &Path) -> Result<Vec<Setting>, String> {
    let bytes = crate::secrets::read_file(path)
        .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    // Comments in a legacy encoding do no harm, and joining two files leaves a mark in the middle.
    let text = (super::decode_lossy(&bytes).0)
        .replace('\u{feff}', "")
        .replace("\r\n", "\n")
        .replace(['\r', '\u{85}', '\u{2028}', '\u{2029}'], "\n");
    parse(&text).map_err(|(line, fault)| format!("{}, line {line}: {fault}", path.display()))
}

/// A line that is not understood is an error, since it could be a spending cap or hide one.
fn parse(text: &str) -> Result<Vec<Setting>, (usize, &'static str)> {
    if let Some(index) = text.lines().position(|line| line.contains('\0')) {
        return Err((index + 1, "the file mixes encodings; save it as UTF-8"));
    }
    let mut settings = Vec::new();
    let mut lines = (1..).zip(text.lines());
    while let Some((number, line)) = lines.next() {
        let line = line.trim_start();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (name, rest) = assignment(line).ok_or((number, "expected NAME=value"))?;
        let value = match rest.trim_start().split_at_checked(1) {
            Some((quote @ ("\"" | "'"), rest)) => {
                let following = lines.by_ref().map(|(_, line)| line);
                quoted(rest, quote, following).map_err(|fault| (number, fault))?
            }
            _ => without_comment(rest).trim().to_owned(),
        };
        if value.contains(char::REPLACEMENT_CHARACTER) {
            return Err((
                number,
                "the value is not UTF-8 text; save the file as UTF-8",
            ));
        }
        settings.push(Setting {
            line: number,
            name: name.to_owned(),
            value,
        });
    }
    Ok(settings)
}

/// The name that a line sets, and all that follows its `=`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start();
    let (name, rest) = line
        .strip_prefix("export ")
        .unwrap_or(line)
        .split_once('=')?;
    let name = name.trim();
    let is_name = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    (is_name && !name.is_empty()).then_some((name, rest))
}

/// A quoted value, from just after its opening quote. It may run over lines, as a certificate
/// does, but never over one that could be a setting.
fn quoted<'a>(
    mut line: &'a str,
    quote: &str,
    mut following: impl Iterator<Item = &'a str>,
) -> Result<String, &'static str> {
    // The `=` that pads base64 has nothing after it.
    let is_setting = |line: &str| {
        assignment(line)
            .is_some_and(|(_, rest)| !rest.trim_matches(['=', '"', '\'', ' ']).is_empty())
    };
    let mut value = String::new();
    loop {
        match closing(line, quote) {
            Some(end) => return Ok(value + &line[..end]),
            None if line.contains(quote) => {
                return Err("only a comment may follow the closing quote");
            }
            None => value.extend([line, "\n"]),
        }
        line = following
            .next()
            .filter(|line| !is_setting(line))
            .ok_or("the quote is never closed")?;
    }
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
