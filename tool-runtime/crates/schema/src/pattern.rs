//! JSON Schema's regular expressions (ECMA-262), run on the `regex` crate in linear time.

use regex::{Regex, RegexBuilder};

const SPACE: &str =
    r"\t-\r \u{A0}\u{1680}\u{2000}-\u{200A}\u{2028}\u{2029}\u{202F}\u{205F}\u{3000}\u{FEFF}";

/// Bytes that one schema's patterns may compile to. A dozen characters can take megabytes.
pub(super) const PATTERN_ROOM: usize = 64 << 20;

#[derive(Debug)]
pub(super) struct Pattern {
    pub(super) source: String,
    regex: Regex,
}

impl Pattern {
    /// Compiles a pattern, and takes its size out of `room`.
    pub(super) fn new(source: &str, room: &mut usize) -> Result<Self, String> {
        let translated = translate(source)?;
        // `regex` does not tell a size, but it says whether one was enough.
        let mut size = 16 << 10;
        let compiled = loop {
            *room = room.checked_sub(size).ok_or_else(|| {
                format!(
                    "the schema's patterns take more than {} MiB",
                    PATTERN_ROOM >> 20
                )
            })?;
            match RegexBuilder::new(&translated).size_limit(size).build() {
                Err(regex::Error::CompiledTooBig(_)) if size < 8 << 20 => size *= 8,
                compiled => break compiled,
            }
        };
        let regex = compiled.map_err(|error| {
            // The lines before the last quote the translation, which the author never wrote.
            let text = error.to_string();
            let reason = text.lines().last().unwrap_or_default();
            format!(
                "bad pattern {source:?}: {}",
                reason.trim_start_matches("error: ")
            )
        })?;
        let source = source.to_owned();
        Ok(Self { source, regex })
    }

    #[inline]
    pub(super) fn matches(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }
}

/// Rewrites what the two syntaxes read differently. Above all `\d` and `\w` are ASCII in a
/// schema, where `regex` would let Arabic-Indic digits into an amount.
fn translate(source: &str) -> Result<String, String> {
    let mut out = String::with_capacity(source.len());
    let (mut rest, mut in_class) = (source, false);
    while let Some(first) = rest.chars().next() {
        let second = rest[first.len_utf8()..].chars().next();
        let (taken, replacement) = match (first, second) {
            ('\\', Some('d')) => (2, "[0-9]"),
            ('\\', Some('D')) => (2, "[^0-9]"),
            ('\\', Some('w')) => (2, "[0-9A-Za-z_]"),
            ('\\', Some('W')) => (2, "[^0-9A-Za-z_]"),
            ('\\', Some('s')) => (2, &*format!("[{SPACE}]")),
            ('\\', Some('S')) => (2, &*format!("[^{SPACE}]")),
            ('\\', Some('b')) if in_class => (2, r"\x08"),
            ('\\', Some('b')) => (2, r"(?-u:\b)"),
            ('\\', Some('B')) => (2, r"(?-u:\B)"),
            ('\\', Some('0')) => (2, r"\x00"),
            ('\\', Some('<' | '>')) => (2, &rest[1..2]),
            ('\\', Some(escaped)) => (1 + escaped.len_utf8(), &rest[..=escaped.len_utf8()]),
            ('[', Some(':')) if in_class && rest.contains(":]") => {
                return Err(format!(
                    "bad pattern {source:?}: JSON Schema has no [:name:] classes; list the characters"
                ));
            }
            ('[' | '&' | '~', _) if in_class => (1, &*format!("\\{first}")),
            ('-', Some('-')) if in_class => (2, r"-\-"),
            ('[', _) if rest.starts_with("[^]") => (3, "(?s:.)"),
            ('[', Some(']')) => (2, r"[^\x00-\u{10FFFF}]"),
            ('[' | ']', _) => {
                in_class = first == '[';
                (1, &rest[..1])
            }
            ('.', _) if !in_class => (1, r"[^\n\r\u{2028}\u{2029}]"),
            _ => (first.len_utf8(), &rest[..first.len_utf8()]),
        };
        out.push_str(replacement);
        rest = &rest[taken..];
    }
    Ok(out)
}
