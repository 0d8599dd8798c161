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
        at: 0,
        offset,
        source_len,
        arena,
        pending: PENDING.take(),
        levels_left: max_nesting.min(MAX_NESTING),
    };
    let parsed = parser.document();
    let Parser {
        mut pending, at, ..
    } = parser;
    if pending.capacity() <= 4096 {
        pending.clear();
        PENDING.set(pending);
    }
    parsed.map_err(|fault| SyntaxError::at(fault, text, at))
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    offset: usize,
    source_len: usize,
    arena: &'a mut Arena,
    pending: Vec<Node>,
    levels_left: usize,
}

impl Parser<'_> {
    fn document(&mut self) -> Result<Node, Fault> {
        self.value()?;
        self.next_token();
        match self.pending.pop() {
            Some(root) if self.at == self.text.len() => Ok(root),
            _ => Err(Fault::Trailing),
        }
    }

    /// The current byte, or zero at the end, which no rule accepts.
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn next_token(&mut self) -> u8 {
        loop {
            let byte = self.peek();
            if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                return byte;
            }
            self.at += 1;
        }
    }

    #[inline(always)]
    fn span_from(&self, start: usize) -> Span {
        Span::new(self.offset + start..self.offset + self.at)
    }

    /// Reads one value onto `pending`.
    #[inline(always)]
    fn value(&mut self) -> Result<(), Fault> {
        let node = match self.next_token() {
            b'"' => Node::Text(self.string()?),
            b'0'..=b'9' | b'-' => self.number()?,
            b'{' => Node::Object(self.object()?),
            b'[' => Node::Array(self.array()?),
            b't' => self.word("true", Node::True)?,
            b'f' => self.word("false", Node::False)?,
            b'n' => self.word("null", Node::Null)?,
            _ => return Err(Fault::Value),
        };
        self.pending.push(node);
        Ok(())
    }

    #[inline(always)]
    fn word(&mut self, word: &str, node: Node) -> Result<Node, Fault> {
        let rest = &self.text.as_bytes()[self.at..];
        if rest.starts_with(word.as_bytes()) {
            self.at += word.len();
            Ok(node)
        } else if word.as_bytes().starts_with(rest) {
            Err(Fault::CutOff)
        } else {
            Err(Fault::Value)
        }
    }

    fn array(&mut self) -> Result<Span, Fault> {
        self.container(b']', Self::value)
    }

    fn object(&mut self) -> Result<Span, Fault> {
        // One bit for each key's length and ends: most objects are cleared without comparing.
        let (mut seen, mut may_repeat) = (0_u64, false);
        let members = self.container(b'}', |parser| {
            if parser.next_token() != b'"' {
                return Err(Fault::Key);
            }
            let key = parser.string()?;
            let bit = 1
                << match *parser.bytes(key) {
                    [first, .., last] => {
                        (key.len() * 11 + usize::from(first) * 5 + usize::from(last)) % 64
                    }
                    [only] => usize::from(only) % 64,
                    [] => 0,
                };
            may_repeat |= seen & bit != 0;
            seen |= bit;
            parser.pending.push(Node::Text(key));
            if parser.next_token() != b':' {
                return Err(Fault::Colon);
            }
            parser.at += 1;
            parser.value()
        })?;
        if may_repeat && self.repeats_a_key(members) {
            self.arena.has_duplicate_keys = true;
        }
        Ok(members)
    }

    #[inline(always)]
    fn container(
        &mut self,
        close: u8,
        mut child: impl FnMut(&mut Self) -> Result<(), Fault>,
    ) -> Result<Span, Fault> {
        self.levels_left = self.levels_left.checked_sub(1).ok_or(Fault::TooDeep)?;
        let first = self.pending.len();
        self.at += 1;
        if self.next_token() != close {
            loop {
                child(self)?;
                match self.next_token() {
                    b',' => self.at += 1,
                    byte if byte == close => break,
                    _ => return Err(Fault::Comma),
                }
            }
        }
        self.at += 1;
        self.levels_left += 1;
        let start = self.arena.nodes.len();
        self.arena.nodes.extend_from_slice(&self.pending[first..]);
        self.pending.truncate(first);
        Ok(Span::new(start..self.arena.nodes.len()))
    }

    /// The bytes of a string that this parser has read.
    #[inline(always)]
    fn bytes(&self, span: Span) -> &[u8] {
        let start = span.range().start;
        let from = if start < self.offset + self.text.len() {
            &self.text.as_bytes()[start - self.offset..]
        } else {
            &self.arena.text.as_bytes()[start - self.source_len..]
        };
        &from[..span.len()]
    }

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
    fn number(&mut self) -> Result<Node, Fault> {
        let start = self.at;
        let negative = self.peek() == b'-';
        self.at += usize::from(negative);
        let leading_zero = self.peek() == b'0';
        let (magnitude, digits) = self.digits()?;
        if leading_zero && digits > 1 {
            self.at = start;
            return Err(Fault::Number);
        }
        let whole_end = self.at;
        if self.peek() == b'.' {
            self.at += 1;
            self.digits()?;
        }
        if matches!(self.peek(), b'e' | b'E') {
            self.at += 1;
            self.at += usize::from(matches!(self.peek(), b'+' | b'-'));
            self.digits()?;
        }
        let plain = self.at == whole_end && digits <= 18 && !(negative && leading_zero);
        Ok(match plain {
            true if negative => Node::Int(-magnitude),
            true => Node::Int(magnitude),
            false => Node::Number(self.span_from(start)),
        })
    }

    /// One or more digits: their value, which is right up to 18 of them, and their count.
    #[inline(always)]
    fn digits(&mut self) -> Result<(i64, usize), Fault> {
        let (start, mut value) = (self.at, 0_i64);
        while let digit @ b'0'..=b'9' = self.peek() {
            value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            self.at += 1;
        }
        match self.at - start {
            0 => Err(Fault::Number),
            count => Ok((value, count)),
        }
    }

    #[inline(always)]
    fn string(&mut self) -> Result<Span, Fault> {
        let start = self.at + 1;
        self.at = end_of_plain_text(self.text.as_bytes(), start);
        if self.peek() != b'"' {
            return self.escaped_string(start);
        }
        let span = self.span_from(start);
        self.at += 1;
        Ok(span)
    }

    #[inline(never)]
    fn escaped_string(&mut self, mut plain_start: usize) -> Result<Span, Fault> {
        let start = self.source_len + self.arena.text.len();
        loop {
            self.arena.text.push_str(&self.text[plain_start..self.at]);
            match self.peek() {
                b'"' => break,
                b'\\' => {
                    let character = self.escape()?;
                    self.arena.text.push(character);
                }
                _ => return Err(Fault::Control),
            }
            plain_start = self.at;
            self.at = end_of_plain_text(self.text.as_bytes(), plain_start);
        }
        self.at += 1;
        Ok(Span::new(start..self.source_len + self.arena.text.len()))
    }

    fn escape(&mut self) -> Result<char, Fault> {
        self.at += 1;
        let character = match self.peek() {
            byte @ (b'"' | b'\\' | b'/') => char::from(byte),
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => return self.unicode_escape(),
            _ => return Err(Fault::Escape),
        };
        self.at += 1;
        Ok(character)
    }

    /// Reads `uXXXX`, and the second half if it begins a surrogate pair.
    fn unicode_escape(&mut self) -> Result<char, Fault> {
        let mut units = [self.code_unit()?, 0];
        if (0xD800..0xDC00).contains(&units[0]) && self.text[self.at..].starts_with("\\u") {
            self.at += 1;
            units[1] = self.code_unit()?;
        }
        let decoded = char::decode_utf16(units).next();
        decoded.and_then(Result::ok).ok_or(Fault::Escape)
    }

    fn code_unit(&mut self) -> Result<u16, Fault> {
        let mut unit = 0;
        for _ in 0..4 {
            self.at += 1;
            let digit = char::from(self.peek()).to_digit(16).ok_or(Fault::Escape)?;
            unit = unit << 4 | digit as u16;
        }
        self.at += 1;
        Ok(unit)
    }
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
    while matches!(bytes.get(at), Some(&byte) if byte >= b' ' && byte != b'"' && byte != b'\\') {
        at += 1;
    }
    at
}
