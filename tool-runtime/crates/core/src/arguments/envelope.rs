//! What models put around their arguments: a code fence, quotes, a byte-order mark, or nothing at all.

use std::fmt::Display;

use crate::error::ToolError;
use crate::json::{Document, Node, Span, SyntaxError};
use crate::limits::Limits;
use crate::schema::Reading;

const NO_ARGUMENTS: Node = Node::Object(Span::EMPTY);

#[inline]
pub(super) fn parse(
    document: &mut Document<'_>,
    reading: Reading,
    limits: &Limits,
) -> Result<(), ToolError> {
    if reading == Reading::Tolerant && !document.source().starts_with('{') {
        *document = Document::unparsed(bare(document.source()).to_owned().into());
    }
    document
        .parse_source(limits.nesting)
        .map_err(|error| unreadable_text(document.source(), error, limits))
}

#[cold]
fn unreadable_text(text: &str, error: SyntaxError, limits: &Limits) -> ToolError {
    match text.strip_prefix("```") {
        Some(rest) if !rest.contains("```") => {
            not_json("the code fence is cut off before it closes")
        }
        _ => unreadable(error, limits),
    }
}

/// Reads `null` as no arguments, and a string as the arguments inside it.
#[cold]
pub(super) fn unwrap(document: &mut Document<'_>, limits: &Limits) -> Result<(), ToolError> {
    if let Some(inner) = document.root().as_str() {
        *document = Document::unparsed(inner.to_owned().into());
        parse(document, Reading::Tolerant, limits)?;
    }
    if document.root().node() == Node::Null {
        document.set_root(NO_ARGUMENTS);
    }
    Ok(())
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
        return ToolError::limit_exceeded(
            "the arguments are nested too deeply",
            "nesting",
            limits.nesting,
        );
    }
    not_json(error)
}

fn not_json(cause: impl Display) -> ToolError {
    ToolError::invalid_argument(
        "",
        format!("{cause}; send one complete JSON object and nothing else"),
    )
}
