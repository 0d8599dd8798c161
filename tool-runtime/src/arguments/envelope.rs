//! What models put around their arguments: a code fence, quotes, a byte-order mark, or nothing at all.

use std::borrow::Cow;

use crate::error::ToolError;
use crate::json::{Document, Node, Span, SyntaxError};
use crate::limits::{Limits, exceeded};
use crate::schema::Reading;

const NO_ARGUMENTS: Node = Node::Object(Span::EMPTY);

#[inline]
pub(super) fn parse<'a>(
    text: Cow<'a, str>,
    reading: Reading,
    limits: &Limits,
) -> Result<Document<'a>, ToolError> {
    let text = match text {
        _ if text.starts_with('{') || reading != Reading::Tolerant => text,
        Cow::Borrowed(text) => bare(text).into(),
        Cow::Owned(text) => bare(&text).to_owned().into(),
    };
    Document::parse(text, limits.nesting).map_err(|error| unreadable(error, limits))
}

/// Reads `null` as no arguments, and a string as the arguments inside it.
#[inline]
pub(super) fn unwrap<'a>(
    mut document: Document<'a>,
    reading: Reading,
    limits: &Limits,
) -> Result<Document<'a>, ToolError> {
    if reading != Reading::Tolerant {
        return Ok(document);
    }
    if let Some(inner) = document.root().as_str() {
        document = parse(inner.to_owned().into(), reading, limits)?;
    }
    if matches!(document.root().node(), Node::Null) {
        document.set_root(NO_ARGUMENTS);
    }
    Ok(document)
}

/// The text without a byte-order mark and one complete code fence.
#[cold]
fn bare(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim();
    let ticks = &text[..text.len() - text.trim_start_matches('`').len()];
    match text[ticks.len()..].strip_suffix(ticks) {
        _ if text.is_empty() => "{}",
        Some(fenced) if ticks.len() >= 3 => {
            // What follows the opening fence names the language.
            fenced
                .trim_start_matches(' ')
                .trim_start_matches(|c: char| c.is_ascii_alphanumeric())
        }
        _ => text,
    }
}

#[cold]
pub(super) fn unreadable(error: SyntaxError, limits: &Limits) -> ToolError {
    if error.is_too_deep() {
        return exceeded(
            "the arguments are nested too deeply",
            "nesting",
            limits.nesting,
        );
    }
    ToolError::invalid_argument(
        "",
        format!("{error}; send one complete JSON object and nothing else"),
    )
}
