//! The events of Gemini's `streamGenerateContent`, each of which is a response with the next parts.

use super::{Assembler, Draft, Json, first_alternative};
use crate::wire::{at, is_true, text_at};

/// Deeper paths would overflow the stack of whatever walks the arguments.
const MAX_PATH_STEPS: usize = 100;

#[derive(Default)]
pub(super) struct Gemini {
    parts: Vec<Draft>,
    /// Whether the last part is plain text that more can join, and if so whether it is a thought.
    open_text: Option<bool>,
    /// The part of a call whose arguments are still coming, as they can on Vertex.
    open_call: Option<usize>,
    finish_reason: Option<String>,
}

impl Gemini {
    fn add_part(&mut self, part: Json<'_>, text: &mut String) {
        let (said, is_thought) = (text_at(part, &["text"]), is_true(part, "thought"));
        if !is_thought {
            text.extend(said);
        }
        // A signature must go back on the very part that it came on.
        let is_plain = |(key, _)| matches!(key, "text" | "thought");
        let kind = (said.is_some() && part.members().all(is_plain)).then_some(is_thought);
        match self.parts.last_mut() {
            Some(last) if kind.is_some() && kind == self.open_text => {
                last.member("text").text().extend(said);
            }
            _ => self.parts.push(Draft::shallow(part)),
        }
        self.open_text = kind;
    }

    fn add_call(&mut self, part: Json<'_>, call: Json<'_>) -> Result<(), &'static str> {
        let is_named = text_at(call, &["name"]).is_some_and(|name| !name.is_empty());
        let position = match (self.open_call, is_named) {
            (Some(position), false) => position,
            (Some(_), true) => return Err("a call to end before the next begins"),
            (None, true) => {
                self.parts.push(Draft::Null);
                self.parts.len() - 1
            }
            (None, false) if call.members().len() == 0 => return Ok(()),
            (None, false) => return Err("a `name` in each `functionCall`"),
        };
        self.parts[position].member("functionCall");
        self.parts[position].set_members(part, &["functionCall"]);
        let whole = self.parts[position].member("functionCall");
        if is_named {
            whole.set_members(call, &["partialArgs", "willContinue"]);
        } else if let Some(arguments) = at(call, &["args"]) {
            *whole.member("args") = arguments.into();
        }
        let mut will_continue = is_true(call, "willContinue");
        let mut last_continues = false;
        for piece in at(call, &["partialArgs"]).into_iter().flat_map(Json::items) {
            add_argument(whole.member("args"), piece).ok_or("a `jsonPath` to the next argument")?;
            last_continues = is_true(piece, "willContinue");
        }
        will_continue |= last_continues;
        self.open_call = will_continue.then_some(position);
        self.open_text = None;
        Ok(())
    }
}

fn add_argument(arguments: &mut Draft, piece: Json<'_>) -> Option<()> {
    let place = follow(arguments, text_at(piece, &["jsonPath"])?)?;
    if let Some(more) = text_at(piece, &["stringValue"]) {
        place.text().push_str(more);
    } else if let Some(value) = at(piece, &["numberValue"]).or(at(piece, &["boolValue"])) {
        *place = value.into();
    }
    Some(())
}

/// The place that a path such as `$.rows[0]['first name']` leads to, made if it is missing.
fn follow<'a>(mut place: &'a mut Draft, path: &str) -> Option<&'a mut Draft> {
    let mut rest = path.strip_prefix('$')?;
    for _ in 0..MAX_PATH_STEPS {
        if rest.is_empty() {
            return Some(place);
        }
        if let Some(after) = rest.strip_prefix('.') {
            let (key, after) = after.split_at(after.find(['.', '[']).unwrap_or(after.len()));
            (place, rest) = (place.member(key), after);
        } else if let Some((key, after)) = quoted_key(rest) {
            (place, rest) = (place.member(&key), after);
        } else {
            let (index, after) = rest.strip_prefix('[')?.split_once(']')?;
            let (index, items): (usize, _) = (index.parse().ok()?, place.items());
            if index == items.len() {
                items.push(Draft::Null);
            }
            (place, rest) = (items.get_mut(index)?, after);
        }
    }
    None
}

/// The key in the `['…']` or `["…"]` that `path` starts with, and the rest of the path.
fn quoted_key(path: &str) -> Option<(String, &str)> {
    let mut characters = path.strip_prefix('[')?.chars();
    let quote = characters.next().filter(|c| matches!(c, '\'' | '"'))?;
    // The escapes are JSON's, but for those of the quotes.
    let mut json = String::from('"');
    loop {
        match characters.next()? {
            c if c == quote => break,
            '"' => json.push_str("\\\""),
            '\\' => match characters.next()? {
                '\'' => json.push('\''),
                c => json.extend(['\\', c]),
            },
            c => json.push(c),
        }
    }
    json.push('"');
    let key = serde_json::from_str(&json).ok()?;
    Some((key, characters.as_str().strip_prefix(']')?))
}

impl Assembler for Gemini {
    fn event(&mut self, _: &str, event: Json<'_>, text: &mut String) -> Result<(), &'static str> {
        let Some(candidate) = first_alternative(event, "candidates") else {
            return Ok(());
        };
        let parts = at(candidate, &["content", "parts"]);
        for part in parts.into_iter().flat_map(Json::items) {
            match at(part, &["functionCall"]) {
                Some(call) => self.add_call(part, call)?,
                None => self.add_part(part, text),
            }
        }
        if let Some(reason) = text_at(candidate, &["finishReason"])
            && !matches!(reason, "" | "FINISH_REASON_UNSPECIFIED")
            && self.finish_reason.as_ref().is_none_or(|is| is == "STOP")
        {
            self.finish_reason = Some(reason.into());
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Option<Draft> {
        let reason = self.finish_reason?;
        if reason == "STOP" && self.open_call.is_some() {
            return None;
        }
        let content = [
            ("role", "model".into()),
            ("parts", Draft::Array(self.parts)),
        ];
        Some(Draft::object([
            ("content", Draft::object(content)),
            ("finishReason", Draft::Text(reason)),
        ]))
    }
}
