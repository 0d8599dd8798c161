//! RFC 8259 JSON, read into nodes.

use std::cell::Cell;
use std::collections::HashSet;

use super::document::Arena;
use super::node::{Node, Span};
use super::syntax_error::{Fault, SyntaxError};

/// The deepest nesting that any limit can allow. Parsing, checking and decoding all recurse.
pub const MAX_NESTING: usize = 256;

/// Keeps every offset within a `u32`, with room for the text that conversions add.
const MAX_BYTES: usize = 1 << 30;

/// Objects with more keys than this are searched for repeats with a hash set.
const FEW_KEYS: usize = 16;

thread_local! {
    /// Children wait here until their container closes. Reused, to save an allocation a call.
    static PENDING: Cell<Vec<Node>> = const { Cell::new(Vec::new()) };
}

/// Parses `text`, which starts at `offset` in a document whose source is `source_len` long.
pub(super) fn parse(
    text: &str,
    offset: usize,
    source_len: usize,
    arena: &mut Arena,
    max_nesting: usize,
) -> Result<Node, SyntaxError> {
    if text.len() + arena.text.len() > MAX_BYTES {
        return Err(SyntaxError::at(Fault::TooLong, " ", 0));
    }
    if arena.nodes.capacity() == 0 {
        // Typical arguments have a node for every six bytes or more.
        arena.nodes = Vec::with_capacity((text.len() / 6 + 4).min(1 << 16));
    }
    let mut parser = Parser {
        text,
        offset,
        source_len,
        arena,
        pending: PENDING.take(),
        levels_left: max_nesting.min(MAX_NESTING),
        fault: (Fault::CutOff, 0),
    };
    let parsed = parser.document();
    let (mut pending, (fault, at)) = (parser.pending, parser.fault);
    if pending.capacity() <= 4096 {
        pending.clear();
        PENDING.set(pending);
    }
    parsed.ok_or_else(|| SyntaxError::at(fault, text, at))
}

/// Each step takes the position to read from, and gives the position after what it read, or `None`
/// once it has noted a fault. That keeps the position in a register.
struct Parser<'a> {
    text: &'a str,
    offset: usize,
    source_len: usize,
    arena: &'a mut Arena,
    pending: Vec<Node>,
    levels_left: usize,
    fault: (Fault, usize),
}

impl Parser<'_> {
    fn document(&mut self) -> Option<Node> {
        let end = self.value(self.text.as_bytes(), 0)?;
        match token(self.text.as_bytes(), end) {
            (at, _) if at == self.text.len() => self.pending.pop(),
            (at, _) => self.fail(Fault::Trailing, at),
        }
    }

    #[cold]
    fn fail<T>(&mut self, fault: Fault, at: usize) -> Option<T> {
        self.fault = (fault, at);
        None
    }

    #[inline(always)]
    fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.offset + start..self.offset + end)
    }

    /// Reads one value onto `pending`.
    #[inline(always)]
    fn value(&mut self, bytes: &[u8], at: usize) -> Option<usize> {
        let (at, first) = token(bytes, at);
        match first {
            b'"' => self.string(bytes, at, || ()),
            b'0'..=b'9' | b'-' => self.number(bytes, at),
            b'{' => self.object(bytes, at),
            b'[' => self.array(bytes, at),
            b't' => self.word(bytes, at, "true", Node::True),
            b'f' => self.word(bytes, at, "false", Node::False),
            b'n' => self.word(bytes, at, "null", Node::Null),
            _ => self.fail(Fault::Value, at),
        }
    }

    #[inline(always)]
    fn word(&mut self, bytes: &[u8], at: usize, word: &str, node: Node) -> Option<usize> {
        if bytes[at..].starts_with(word.as_bytes()) {
            self.pending.push(node);
            Some(at + word.len())
        } else if word.as_bytes().starts_with(&bytes[at..]) {
            self.fail(Fault::CutOff, at)
        } else {
            self.fail(Fault::Value, at)
        }
    }

    fn array(&mut self, bytes: &[u8], at: usize) -> Option<usize> {
        let (items, end) = self.children(bytes, at, b']', |parser, at| parser.value(bytes, at))?;
        self.pending.push(Node::Array(items));
        Some(end)
    }

    fn object(&mut self, bytes: &[u8], at: usize) -> Option<usize> {
        // One bit for each key's length and ends: most objects are cleared without comparing.
        let (mut seen, mut may_repeat) = (0_u64, false);
        let (members, end) = self.children(bytes, at, b'}', |parser, at| {
            let (start, quote) = token(bytes, at);
            if quote != b'"' {
                return parser.fail(Fault::Key, start);
            }
            let end = parser.string(bytes, start, || may_repeat = true)?;
            let [first, last] = [start + 1, end - 2].map(|at| usize::from(byte(bytes, at)));
            let bit = 1 << (((end - start) * 3 + first * 5 + last) % 64);
            may_repeat |= seen & bit != 0;
            seen |= bit;
            match token(bytes, end) {
                (at, b':') => parser.value(bytes, at + 1),
                (at, _) => parser.fail(Fault::Colon, at),
            }
        })?;
        if may_repeat && self.repeats_a_key(members) {
            self.arena.has_duplicate_keys = true;
        }
        self.pending.push(Node::Object(members));
        Some(end)
    }

    /// Reads from an opening bracket to `close`, and moves what was between them to the arena.
    #[inline(always)]
    fn children(
        &mut self,
        bytes: &[u8],
        open: usize,
        close: u8,
        mut child: impl FnMut(&mut Self, usize) -> Option<usize>,
    ) -> Option<(Span, usize)> {
        if self.levels_left == 0 {
            return self.fail(Fault::TooDeep, open);
        }
        self.levels_left -= 1;
        let first = self.pending.len();
        let (mut at, next) = token(bytes, open + 1);
        if next != close {
            at = loop {
                match token(bytes, child(self, at)?) {
                    (comma, b',') => at = comma + 1,
                    (end, next) if next == close => break end,
                    (end, _) => return self.fail(Fault::Comma, end),
                }
            };
        }
        self.levels_left += 1;
        let start = self.arena.nodes.len();
        self.arena.nodes.extend_from_slice(&self.pending[first..]);
        self.pending.truncate(first);
        Some((Span::new(start..self.arena.nodes.len()), at + 1))
    }

    /// The bytes of a string that this parser has read.
    fn bytes(&self, span: Span) -> &[u8] {
        let start = span.range().start;
        let from = if start < self.offset + self.text.len() {
            &self.text.as_bytes()[start - self.offset..]
        } else {
            &self.arena.text.as_bytes()[start - self.source_len..]
        };
        &from[..span.len()]
    }

    #[inline(never)]
    fn repeats_a_key(&self, members: Span) -> bool {
        let nodes = self.arena.nodes[members.range()].iter().step_by(2);
        let mut keys = nodes.filter_map(|node| match node {
            Node::Text(key) => Some(*key),
            _ => None,
        });
        if members.len() / 2 > FEW_KEYS {
            let mut seen = HashSet::with_capacity(members.len() / 2);
            return keys.any(|key| !seen.insert(self.bytes(key)));
        }
        let mut earlier = [Span::EMPTY; FEW_KEYS];
        for (count, key) in keys.enumerate() {
            let same =
                |&other: &Span| other.len() == key.len() && self.bytes(other) == self.bytes(key);
            if earlier[..count].iter().any(same) {
                return true;
            }
            earlier[count] = key;
        }
        false
    }

    #[inline(always)]
    fn number(&mut self, bytes: &[u8], start: usize) -> Option<usize> {
        let is_negative = byte(bytes, start) == b'-';
        let first = start + usize::from(is_negative);
        let (magnitude, end) = self.digits(bytes, first)?;
        let has_leading_zero = byte(bytes, first) == b'0';
        if has_leading_zero && end - first > 1 {
            return self.fail(Fault::Number, start);
        }
        let is_plain = end - first <= 18 && !(is_negative && has_leading_zero);
        if !is_plain || matches!(byte(bytes, end), b'.' | b'e' | b'E') {
            return self.rest_of_number(bytes, start, end);
        }
        let value = if is_negative { -magnitude } else { magnitude };
        self.pending.push(Node::Int(value));
        Some(end)
    }

    /// Reads the fraction and exponent, if any, of a number that is not a plain integer.
    #[inline(never)]
    fn rest_of_number(&mut self, bytes: &[u8], start: usize, mut at: usize) -> Option<usize> {
        if byte(bytes, at) == b'.' {
            (_, at) = self.digits(bytes, at + 1)?;
        }
        if matches!(byte(bytes, at), b'e' | b'E') {
            let has_sign = matches!(byte(bytes, at + 1), b'+' | b'-');
            (_, at) = self.digits(bytes, at + 1 + usize::from(has_sign))?;
        }
        self.pending.push(Node::Number(self.span(start, at)));
        Some(at)
    }

    /// One or more digits: their value, which is right up to 18 of them, and their end.
    #[inline(always)]
    fn digits(&mut self, bytes: &[u8], start: usize) -> Option<(i64, usize)> {
        let (mut value, mut at) = (0_i64, start);
        while let digit @ b'0'..=b'9' = byte(bytes, at) {
            value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            at += 1;
        }
        match at == start {
            true => self.fail(Fault::Number, at),
            false => Some((value, at)),
        }
    }

    #[inline(always)]
    fn string(&mut self, bytes: &[u8], quote: usize, if_escaped: impl FnOnce()) -> Option<usize> {
        let end = end_of_plain_text(bytes, quote + 1);
        if byte(bytes, end) != b'"' {
            if_escaped();
            return self.escaped_string(quote + 1, end);
        }
        self.pending.push(Node::Text(self.span(quote + 1, end)));
        Some(end + 1)
    }

    #[inline(never)]
    fn escaped_string(&mut self, mut plain_start: usize, mut at: usize) -> Option<usize> {
        let (start, bytes) = (
            self.source_len + self.arena.text.len(),
            self.text.as_bytes(),
        );
        loop {
            self.arena.text.push_str(&self.text[plain_start..at]);
            let (character, end) = match byte(bytes, at) {
                b'"' => break,
                b'\\' => self.escape(at + 1)?,
                _ => return self.fail(Fault::Control, at),
            };
            self.arena.text.push(character);
            (plain_start, at) = (end, end_of_plain_text(bytes, end));
        }
        let text = Span::new(start..self.source_len + self.arena.text.len());
        self.pending.push(Node::Text(text));
        Some(at + 1)
    }

    /// Reads what follows a backslash.
    fn escape(&mut self, at: usize) -> Option<(char, usize)> {
        let character = match byte(self.text.as_bytes(), at) {
            same @ (b'"' | b'\\' | b'/') => char::from(same),
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => return self.unicode_escape(at),
            _ => return self.fail(Fault::Escape, at),
        };
        Some((character, at + 1))
    }

    /// Reads `uXXXX`, and the second half if it begins a surrogate pair.
    fn unicode_escape(&mut self, at: usize) -> Option<(char, usize)> {
        let (mut units, mut end) = ([self.code_unit(at + 1)?, 0], at + 5);
        if (0xD800..0xDC00).contains(&units[0]) && self.text[end..].starts_with("\\u") {
            (units[1], end) = (self.code_unit(end + 2)?, end + 6);
        }
        match char::decode_utf16(units).next() {
            Some(Ok(character)) => Some((character, end)),
            _ => self.fail(Fault::Escape, end),
        }
    }

    fn code_unit(&mut self, start: usize) -> Option<u16> {
        (start..start + 4).try_fold(0, |unit, at| {
            match char::from(byte(self.text.as_bytes(), at)).to_digit(16) {
                Some(digit) => Some(unit << 4 | digit as u16),
                None => self.fail(Fault::Escape, at),
            }
        })
    }
}

/// The byte at `at`, or zero past the end, which no rule accepts.
#[inline(always)]
fn byte(bytes: &[u8], at: usize) -> u8 {
    bytes.get(at).copied().unwrap_or(0)
}

/// The position and value of the first byte from `at` on that is not white space.
#[inline(always)]
fn token(bytes: &[u8], at: usize) -> (usize, u8) {
    match byte(bytes, at) {
        first if first > b' ' => (at, first),
        _ => token_after_space(bytes, at),
    }
}

/// Out of line, since a loop at every token slows the parser even where it never runs.
#[inline(never)]
fn token_after_space(bytes: &[u8], mut at: usize) -> (usize, u8) {
    while matches!(byte(bytes, at), b' ' | b'\n' | b'\r' | b'\t') {
        at += 1;
    }
    (at, byte(bytes, at))
}

/// The position of the first quote, backslash or control character, or the end.
#[inline(always)]
pub(super) fn end_of_plain_text(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 0xFF;
    let bytes_below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
    let bytes_equal = |word: u64, byte: u8| bytes_below(word ^ (ONES * u64::from(byte)), 1);
    // Eight bytes at a time; the lowest flagged byte is always a true match.
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk);
        let flags = bytes_below(word, b' ') | bytes_equal(word, b'"') | bytes_equal(word, b'\\');
        match flags & (ONES << 7) {
            0 => at += 8,
            found => return at + found.trailing_zeros() as usize / 8,
        }
    }
    let rest = bytes.get(at..).unwrap_or_default();
    at + short_plain_length(rest)
}

#[inline(never)]
fn short_plain_length(bytes: &[u8]) -> usize {
    let plain = bytes.iter().take_while(|byte| !needs_escape(**byte));
    plain.count()
}

#[inline(always)]
pub(super) fn needs_escape(byte: u8) -> bool {
    (byte < b' ') | (byte == b'"') | (byte == b'\\')
}
