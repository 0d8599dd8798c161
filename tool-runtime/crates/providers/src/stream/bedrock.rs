//! The events of Bedrock's ConverseStream.

use std::collections::BTreeMap;

use aws_smithy_types::base64;

use super::{Assembler, Draft, Json, index_at};
use crate::wire::{at, text_at};

#[derive(Default)]
pub(super) struct Bedrock {
    blocks: BTreeMap<i64, Block>,
    /// Known from the final event on.
    stop_reason: Option<Draft>,
}

#[derive(Default)]
struct Block {
    content: Draft,
    text: Option<String>,
    citations: Vec<Draft>,
    input: String,
    /// An image, or redacted reasoning. Each piece is encoded on its own.
    bytes: Vec<u8>,
}

impl Block {
    fn extend(&mut self, delta: Json<'_>, text: &mut String) -> Result<(), &'static str> {
        if let Some(more) = text_at(delta, &["text"]) {
            self.text.get_or_insert_default().push_str(more);
            text.push_str(more);
        }
        if let Some(more) = text_at(delta, &["toolUse", "input"]) {
            let call = self.content.get("toolUse");
            call.ok_or("a `toolUse` to start before its deltas")?;
            self.input.push_str(more);
        }
        self.citations
            .extend(at(delta, &["citation"]).map(Draft::from));
        if let Some(parts) = at(delta, &["toolResult"]) {
            let content = self.content.member("toolResult").member("content");
            content.items().extend(parts.items().map(Draft::from));
        }
        for key in ["text", "signature"] {
            if let Some(more) = text_at(delta, &["reasoningContent", key]) {
                let reasoning = self.content.member("reasoningContent");
                let reasoning = reasoning.member("reasoningText");
                // The text is required, even of reasoning that is not shown.
                reasoning.member("text").text();
                reasoning.member(key).text().push_str(more);
            }
        }
        let redacted = text_at(delta, &["reasoningContent", "redactedContent"]);
        if let Some(encoded) = redacted.or(text_at(delta, &["image", "source", "bytes"])) {
            self.bytes
                .extend(base64::decode(encoded).map_err(|_| "bytes in base64")?);
        }
        Ok(())
    }

    fn finish(mut self) -> Option<Draft> {
        if self.content.get("toolUse").is_some() {
            *self.content.member("toolUse").member("input") = Draft::arguments(self.input);
        } else if !self.bytes.is_empty() {
            let place = match self.content.get("image") {
                Some(_) => self
                    .content
                    .member("image")
                    .member("source")
                    .member("bytes"),
                None => self
                    .content
                    .member("reasoningContent")
                    .member("redactedContent"),
            };
            *place = Draft::Text(base64::encode(self.bytes));
        } else if let Some(text) = self.text.filter(|_| matches!(self.content, Draft::Null)) {
            let text = Draft::object([("text", Draft::Text(text))]);
            if self.citations.is_empty() {
                return Some(text);
            }
            *self.content.member("citationsContent") = Draft::object([
                ("content", Draft::Array(vec![text])),
                ("citations", Draft::Array(self.citations)),
            ]);
        }
        Some(self.content).filter(|content| !matches!(content, Draft::Null))
    }
}

impl Assembler for Bedrock {
    fn event(
        &mut self,
        name: &str,
        event: Json<'_>,
        text: &mut String,
    ) -> Result<(), &'static str> {
        let index = index_at(event, "contentBlockIndex").unwrap_or(0);
        match name {
            "contentBlockStart" => {
                let block = self.blocks.entry(index).or_default();
                if block.content.get("toolUse").is_some() {
                    return Err("each block to start once");
                }
                for (kind, start) in at(event, &["start"]).into_iter().flat_map(Json::members) {
                    *block.content.member(kind) = Draft::shallow(start);
                }
            }
            // Text and reasoning have no event to start them.
            "contentBlockDelta" => {
                let delta = at(event, &["delta"]).ok_or("a `delta`")?;
                self.blocks.entry(index).or_default().extend(delta, text)?;
            }
            "messageStop" => {
                let reason = at(event, &["stopReason"]).ok_or("a `stopReason`")?;
                self.stop_reason = Some(reason.into());
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Option<Draft> {
        let content = self.blocks.into_values().filter_map(Block::finish);
        let message = Draft::object([
            ("role", "assistant".into()),
            ("content", Draft::Array(content.collect())),
        ]);
        Some(Draft::object([
            ("output", Draft::object([("message", message)])),
            ("stopReason", self.stop_reason?),
        ]))
    }
}
