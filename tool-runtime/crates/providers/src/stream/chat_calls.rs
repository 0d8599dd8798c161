//! Telling which call each piece of a Chat Completions stream belongs to. OpenAI numbers them, but
//! compatible servers leave out, skip or reuse indexes, and leave out, repeat or change ids.

use std::collections::HashMap;

use super::{Draft, Json, index_at};
use crate::wire::{at, text_at};

#[derive(Default)]
pub(super) struct Calls {
    calls: Vec<Call>,
    /// The latest call with each index, and with each id.
    by_index: HashMap<i64, usize>,
    by_id: HashMap<String, usize>,
}

#[derive(Default)]
struct Call {
    id: String,
    name: String,
    arguments: Arguments,
    is_custom: bool,
    /// Such as `extra_content`, which holds Gemini's signature.
    others: Draft,
}

/// One entry of a delta's `tool_calls`. What it leaves out is empty.
struct Piece<'a> {
    index: Option<i64>,
    id: &'a str,
    name: &'a str,
    arguments: &'a str,
}

impl Calls {
    pub fn add(&mut self, delta: Json<'_>) {
        let custom = at(delta, &["custom"]);
        let field = |key| at(custom.or(at(delta, &["function"]))?, &[key]);
        let arguments = field("arguments").or(field("input"));
        let arguments = arguments.map(|json| json.as_str().map_or(json.to_string(), str::to_owned));
        let piece = Piece {
            index: index_at(delta, "index"),
            id: text_at(delta, &["id"]).unwrap_or_default(),
            name: field("name").and_then(Json::as_str).unwrap_or_default(),
            arguments: arguments.as_deref().unwrap_or_default(),
        };
        let position = match self.owner(&piece) {
            Some(position) => position,
            None if piece.id.is_empty() && piece.name.is_empty() && piece.arguments.is_empty() => {
                return;
            }
            None => {
                self.calls.push(Call::default());
                self.calls.len() - 1
            }
        };
        self.by_index.extend(piece.index.zip(Some(position)));
        let call = &mut self.calls[position];
        if call.id.is_empty() && !piece.id.is_empty() {
            call.id = piece.id.into();
            self.by_id.insert(call.id.clone(), position);
        }
        call.extend(&piece);
        call.is_custom |= custom.is_some();
        for (key, _) in delta.members() {
            if !matches!(key, "index" | "id" | "type" | "function" | "custom")
                && let Some(value) = at(delta, &[key])
            {
                *call.others.member(key) = value.into();
            }
        }
    }

    /// The call that `piece` continues, unless it begins one.
    fn owner(&self, piece: &Piece<'_>) -> Option<usize> {
        let last = self.calls.len().checked_sub(1)?;
        let by_id = self.by_id.get(piece.id).copied();
        let position = match piece.index.map(|index| self.by_index.get(&index)) {
            Some(Some(&position)) if self.calls[position].id == piece.id => position,
            Some(Some(&position)) => by_id.unwrap_or(position),
            // A new index begins a call, unless the piece can only be more of an open one.
            Some(None) => {
                let position = by_id.or(piece.id.is_empty().then_some(last))?;
                let call = &self.calls[position];
                let is_open = !call.name.is_empty() && !call.arguments.is_closed();
                return (piece.name.is_empty() && is_open).then_some(position);
            }
            None => by_id.unwrap_or(last),
        };
        (!self.calls[position].is_followed_by(piece)).then_some(position)
    }

    pub fn finish(self) -> Draft {
        Draft::Array(self.calls.into_iter().map(Call::finish).collect())
    }
}

impl Call {
    /// Whether `piece` begins another call, though its index does not say so.
    fn is_followed_by(&self, piece: &Piece<'_>) -> bool {
        if self.name.is_empty() {
            return false;
        }
        let (has_id, has_name) = (!piece.id.is_empty(), !piece.name.is_empty());
        let is_closed = self.arguments.is_closed();
        let opens = piece.arguments.trim_start().starts_with('{');
        if has_id && !self.id.is_empty() && piece.id != self.id {
            // Some servers give every piece a new id.
            return match self.arguments.is_open() {
                true => has_name && piece.name != self.name,
                false => has_name || (is_closed && (opens || piece.arguments.is_empty())),
            };
        }
        if piece.name != self.name {
            return has_name && !self.arguments.text.is_empty();
        }
        is_closed && opens && !(has_id && self.is_restated_by(piece))
    }

    /// Some servers send `{}` before the arguments, or all of them again at the end.
    fn is_restated_by(&self, piece: &Piece<'_>) -> bool {
        let so_far = self.arguments.text.as_str();
        (so_far == "{}" || so_far == piece.arguments) && piece.arguments.starts_with('{')
    }

    fn extend(&mut self, piece: &Piece<'_>) {
        if piece.name != self.name {
            self.name.push_str(piece.name);
        }
        if self.arguments.is_closed() && self.is_restated_by(piece) {
            self.arguments = Arguments::default();
        }
        self.arguments.push(piece.arguments);
    }

    fn finish(mut self) -> Draft {
        let (kind, key) = match self.is_custom {
            true => ("custom", "input"),
            false => ("function", "arguments"),
        };
        *self.others.member("id") = Draft::Text(self.id);
        *self.others.member("type") = kind.into();
        *self.others.member(kind) = Draft::object([
            ("name", Draft::Text(self.name)),
            (key, Draft::Text(self.arguments.text)),
        ]);
        self.others
    }
}

/// A call's arguments so far. Their braces are counted as they come, since parsing them again for
/// each piece would cost the square of their length.
#[derive(Default)]
struct Arguments {
    text: String,
    depth: usize,
    has_opened: bool,
    is_in_string: bool,
    is_escaped: bool,
}

impl Arguments {
    fn push(&mut self, more: &str) {
        self.text.push_str(more);
        for byte in more.bytes() {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = true,
                b'"' => self.is_in_string = !self.is_in_string,
                _ if self.is_in_string => {}
                b'{' => (self.depth, self.has_opened) = (self.depth + 1, true),
                b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
    }

    fn is_open(&self) -> bool {
        self.depth > 0
    }

    fn is_closed(&self) -> bool {
        self.has_opened && self.depth == 0
    }
}
