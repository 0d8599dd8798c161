//! Other spellings of formatted text. What these give is held to the format again.

use percent_encoding::{AsciiSet, utf8_percent_encode};
use tool_runtime_rules::Format as Kind;

pub(super) fn of(kind: Kind) -> fn(&str) -> Option<String> {
    match kind {
        Kind::Uri => uri,
        Kind::Uuid => uuid,
        Kind::Time => time,
        Kind::DateTime => date_time,
        _ => |_| None,
    }
}

/// An address as a browser shows it. Spaces, braces and quotes are left to be refused, since they
/// may be prose or a template's placeholder.
fn uri(text: &str) -> Option<String> {
    const ESCAPED: &AsciiSet = &AsciiSet::EMPTY.add(b'|').add(b'^');
    let is_doubtful = |c: char| c.is_whitespace() || c.is_control();
    (!text.contains(is_doubtful)).then(|| utf8_percent_encode(text, ESCAPED).to_string())
}

/// Without dashes, in braces, or as a URN.
fn uuid(text: &str) -> Option<String> {
    let in_braces = || text.strip_prefix('{')?.strip_suffix('}');
    let bare = text.strip_prefix("urn:uuid:").or_else(in_braces);
    let mut bare = bare.unwrap_or(text).to_owned();
    if bare.len() == 32 && bare.is_ascii() {
        for position in [20, 16, 12, 8] {
            bare.insert(position, '-');
        }
    }
    Some(bare)
}

/// Without seconds, or with an offset such as `+0200` or `+02`. A missing offset is not guessed.
fn time(text: &str) -> Option<String> {
    let (clock, zone) = text.split_at(text.find(['Z', 'z', '+', '-'])?);
    let seconds = if clock.len() == 5 { ":00" } else { "" };
    Some(match zone.split_at_checked(3) {
        Some((hours, "")) => format!("{clock}{seconds}{hours}:00"),
        Some((hours, minutes)) if minutes.len() == 2 => {
            format!("{clock}{seconds}{hours}:{minutes}")
        }
        _ => format!("{clock}{seconds}{zone}"),
    })
}

/// As for a time, and with a space for the `T`, as SQL and Python write it.
fn date_time(text: &str) -> Option<String> {
    let (date, rest) = text.split_once(['T', 't', ' '])?;
    Some(format!("{date}T{}", time(rest)?))
}
