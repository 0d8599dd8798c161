//! Reads what a server sends. rmcp's types refuse a whole message over one odd part of it.

use rmcp::model::{ErrorCode, ErrorData, RequestId, ServerJsonRpcMessage, ServerResult};
use tool_runtime_core::json::{Document, Json, MAX_NESTING, Node};

use super::listing;

/// The longest message that is read. A registry's own limit on results is lower by default.
pub(super) const MOST_BYTES: usize = 64 << 20;

/// A parsed message, or the `result` of one.
pub(super) type Parsed = Document<'static>;

/// Parses a message, mending it first if it is nearly JSON. An error is the text.
pub(super) fn parse(bytes: Vec<u8>) -> Result<Parsed, String> {
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    Document::parse_owned(text, MAX_NESTING)
        .or_else(|(text, _)| Document::parse_owned(mend(&text), MAX_NESTING))
        .map(without_repeated_keys)
        .map_err(|(text, _)| text)
}

/// Keeps the last of each repeated key, as other clients do. The checker would refuse both.
fn without_repeated_keys(message: Parsed) -> Parsed {
    let rewritten = || {
        let value: serde_json::Value = message.source().parse().ok()?;
        Document::parse(value.to_string(), MAX_NESTING).ok()
    };
    (message.has_duplicate_keys().then(rewritten).flatten()).unwrap_or(message)
}

/// Replaces what servers' own JSON writers let through: half of a surrogate pair from a string that
/// JavaScript cut, Python's `NaN` and `Infinity`, and control characters that were not escaped.
fn mend(text: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(text.len());
    let (mut rest, mut in_string) = (text.trim_start_matches('\u{feff}'), false);
    while let Some(first) = rest.chars().next() {
        let same = |length| (length, &rest[..length]);
        let (length, replacement) = match first {
            '\\' => match (unit(rest), rest.get(6..).and_then(unit)) {
                (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => same(12),
                (Some(0xD800..0xE000), _) => (6, "\u{FFFD}"),
                _ => same(if rest[1..].starts_with(['\\', '"']) {
                    2
                } else {
                    1
                }),
            },
            '"' => {
                in_string = !in_string;
                same(1)
            }
            ..' ' if in_string => (1, &*format!(r"\u{:04x}", u32::from(first))),
            _ => {
                let mut words = ["NaN", "Infinity", "-Infinity"].into_iter();
                let word = words.find(|word| !in_string && rest.starts_with(word));
                word.map_or(same(first.len_utf8()), |word| (word.len(), "null"))
            }
        };
        mended.push_str(replacement);
        rest = &rest[length..];
    }
    mended
}

/// A member that is there and is not `null`.
pub(super) fn member<'a>(object: Json<'a>, key: &str) -> Option<Json<'a>> {
    object.get(key).filter(|value| value.node() != Node::Null)
}

/// The request that a message answers. Some servers give a number back in quotes.
pub(super) fn answered_id(message: &Parsed) -> Option<i64> {
    let root = message.root();
    let id = root
        .get("id")
        .filter(|_| member(root, "method").is_none())?;
    match id.node() {
        Node::Int(id) => Some(id),
        _ => id.as_str()?.parse().ok(),
    }
}

/// Narrows an answer to its result.
pub(super) fn into_result(mut answer: Parsed) -> Result<Parsed, ErrorData> {
    if let Some(error) = member(answer.root(), "error") {
        let code = error.get("code").and_then(|code| code.decode().ok());
        let message = error.get("message").unwrap_or(error);
        let message = (message.as_str()).map_or_else(|| message.to_string(), str::to_owned);
        let code = code.map_or(ErrorCode::INTERNAL_ERROR, ErrorCode);
        return Err(ErrorData::new(code, message, None));
    }
    let result = answer.root().get("result").map(Json::node);
    answer.set_root(result.unwrap_or(Node::Null));
    Ok(answer)
}

/// Any message but the answer to a call, in rmcp's types.
pub(super) fn typed(message: &Parsed) -> Option<ServerJsonRpcMessage> {
    let id = answered_id(message).map(RequestId::Number);
    let page = message.root().get("result").and_then(listing::page);
    if let (Some(id), Some(page)) = (&id, page) {
        let page = ServerResult::ListToolsResult(page);
        return Some(ServerJsonRpcMessage::response(page, id.clone()));
    }
    serde_json::from_str(message.source()).ok().or_else(|| {
        // Its request would otherwise wait for ever.
        let unread = ErrorData::internal_error("its answer cannot be read", None);
        let error = into_result(message.clone()).err().unwrap_or(unread);
        Some(ServerJsonRpcMessage::error(error, Some(id?)))
    })
}
