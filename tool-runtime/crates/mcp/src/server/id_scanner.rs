//! Finds the id of a message that cannot be parsed, so that its sender is not left waiting.

use tool_runtime_core::json::{Document, Json};

use super::id::Id;

const MAX_BYTES: usize = 4096;

/// A message's outer object with everything nested left out, gathered in constant memory.
///
/// The whole message must pass through, since some clients write the id last.
#[derive(Default)]
pub(crate) struct IdScanner {
    text: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl IdScanner {
    pub(crate) fn of(start: &[u8]) -> Self {
        let mut scanner = Self::default();
        scanner.extend(start);
        scanner
    }

    pub(crate) fn extend(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let depth_before = self.depth;
            match (self.in_string, byte) {
                (true, _) if self.escaped => self.escaped = false,
                (true, b'\\') => self.escaped = true,
                (_, b'"') => self.in_string = !self.in_string,
                (false, b'{' | b'[') => self.depth += 1,
                (false, b'}' | b']') => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if depth_before.min(self.depth) <= 1 && self.text.len() < MAX_BYTES {
                self.text.push(byte);
            }
        }
    }

    /// The id, if the message is a request, and whether it calls a tool.
    pub(super) fn request(&self) -> Option<(Id, bool)> {
        let document = Document::parse(str::from_utf8(&self.text).ok()?, 2).ok()?;
        let method = document.root().get("method").and_then(Json::as_str)?;
        Some((
            Id::read(document.root().get("id")?)?,
            method == "tools/call",
        ))
    }
}
