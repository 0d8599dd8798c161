//! The chunks of OpenAI's Chat Completions, and of the servers that imitate it.

use super::chat_calls::Calls;
use super::{Assembler, Draft, Json, first_alternative};
use crate::wire::{at, text_at};
use tool_runtime_core::json::Node;

#[derive(Default)]
pub(super) struct Chat {
    /// The content as blocks, though most servers send only text.
    content: Vec<Draft>,
    calls: Calls,
    /// The message's other fields: a refusal, and each server's own form of reasoning.
    others: Draft,
    finish_reason: Option<String>,
    is_done: bool,
}

impl Chat {
    fn add_text(&mut self, more: &str, text: &mut String) {
        if more.is_empty() {
            return;
        }
        if self.content.last().and_then(|last| last.text_at("type")) != Some("text") {
            self.content.push(Draft::object([("type", "text".into())]));
        }
        if let Some(last) = self.content.last_mut() {
            last.member("text").text().push_str(more);
        }
        text.push_str(more);
    }

    fn add_content(&mut self, content: Json<'_>, text: &mut String) {
        self.add_text(content.as_str().unwrap_or_default(), text);
        for block in content.items() {
            match text_at(block, &["text"]) {
                Some(more) => self.add_text(more, text),
                None => add_item(&mut self.content, block),
            }
        }
    }
}

/// Adds a piece of a field that we do not know. Prose and lists grow, and the rest is replaced.
fn merge(whole: &mut Draft, key: &str, piece: Json<'_>) {
    const PROSE: [&str; 6] = [
        "content",
        "reasoning",
        "refusal",
        "summary",
        "text",
        "thinking",
    ];
    let is_prose = PROSE.iter().any(|word| key.ends_with(word));
    match (piece.node(), piece.as_str()) {
        (Node::Null, _) | (_, Some("")) => {}
        (_, Some(more)) if is_prose => whole.member(key).text().push_str(more),
        (Node::Array(_), _) => {
            for item in piece.items() {
                add_item(whole.member(key).items(), item);
            }
        }
        _ => *whole.member(key) = piece.into(),
    }
}

/// Joins a piece of prose to the last item if it is more of the same, and else starts an item.
fn add_item(items: &mut Vec<Draft>, piece: Json<'_>) {
    let kind = text_at(piece, &["type"]);
    let is_prose = matches!(
        kind,
        Some("text" | "thinking" | "reasoning.text" | "reasoning.summary")
    );
    let is_unsigned = |last: &Draft| last.text_at("signature").is_none_or(str::is_empty);
    match items.last_mut() {
        Some(last) if is_prose && last.text_at("type") == kind && is_unsigned(last) => {
            for (key, more) in piece.members() {
                merge(last, key, more);
            }
        }
        _ if is_prose => items.push(Draft::shallow(piece)),
        _ => items.push(piece.into()),
    }
}

impl Assembler for Chat {
    fn event(&mut self, _: &str, event: Json<'_>, text: &mut String) -> Result<(), &'static str> {
        // Chunks of usage, and Azure's first, have no choice.
        let Some(choice) = first_alternative(event, "choices") else {
            return Ok(());
        };
        for (key, piece) in at(choice, &["delta"]).into_iter().flat_map(Json::members) {
            match key {
                "role" | "index" => {}
                "content" => self.add_content(piece, text),
                "tool_calls" => piece.items().for_each(|delta| self.calls.add(delta)),
                _ => merge(&mut self.others, key, piece),
            }
        }
        text.extend(text_at(choice, &["delta", "refusal"]));
        // Some servers give several reasons. One that forbids the calls is never taken back.
        let may_change = |earlier: &String| matches!(earlier.as_str(), "stop" | "tool_calls");
        if let Some(reason) = text_at(choice, &["finish_reason"]).filter(|is| !is.is_empty())
            && self.finish_reason.as_ref().is_none_or(may_change)
        {
            self.finish_reason = Some(reason.into());
        }
        Ok(())
    }

    fn done(&mut self) {
        self.is_done = true;
    }

    fn finish(mut self: Box<Self>) -> Option<Draft> {
        let reason = self.finish_reason.filter(|_| self.is_done)?;
        let mut message = self.others;
        *message.member("role") = "assistant".into();
        *message.member("content") = match self.content.as_mut_slice() {
            [] => Draft::Null,
            [only] if only.text_at("type") == Some("text") => std::mem::take(only.member("text")),
            _ => Draft::Array(self.content),
        };
        *message.member("tool_calls") = self.calls.finish();
        Some(Draft::object([
            ("message", message),
            ("finish_reason", Draft::Text(reason)),
        ]))
    }
}
