//! The events of Anthropic's Messages.

use std::collections::HashMap;

use super::{Assembler, Draft, Json, index_at};
use crate::wire::{at, is_true, text_at};

#[derive(Default)]
pub(super) struct Anthropic {
    message_id: Option<String>,
    blocks: Vec<Block>,
    /// Where each of the stream's indexes is in `blocks`. A fallback model uses an index again.
    positions: HashMap<Option<i64>, usize>,
    stop_reason: Draft,
    has_ended: bool,
}

struct Block {
    content: Draft,
    input: String,
    is_withdrawn: bool,
}

impl Anthropic {
    fn start(&mut self, index: Option<i64>, block: Json<'_>, text: &mut String) {
        if text_at(block, &["type"]) == Some("text") {
            text.extend(text_at(block, &["text"]));
        }
        self.positions.insert(index, self.blocks.len());
        self.blocks.push(Block {
            content: Draft::shallow(block),
            input: String::new(),
            is_withdrawn: false,
        });
    }

    fn block(&mut self, event: Json<'_>) -> Option<&mut Block> {
        let position = self.positions.get(&index_at(event, "index"))?;
        self.blocks.get_mut(*position)
    }
}

impl Block {
    fn extend(&mut self, delta: Json<'_>, text: &mut String) {
        match text_at(delta, &["type"]) {
            Some("input_json_delta") => self.input.extend(text_at(delta, &["partial_json"])),
            Some("citations_delta") => {
                let citation = at(delta, &["citation"]).map(Draft::from);
                self.content.member("citations").items().extend(citation);
            }
            Some("signature_delta" | "compaction_delta") => {
                self.content.set_members(delta, &["type"]);
            }
            // Any other delta has more of the block's text, under the same key.
            _ => {
                for (key, more) in delta.members().filter(|(key, _)| *key != "type") {
                    if let Some(more) = more.as_str() {
                        self.content.member(key).text().push_str(more);
                    }
                }
                if self.content.text_at("type") == Some("text") {
                    text.extend(text_at(delta, &["text"]));
                }
            }
        }
    }

    fn finish(mut self) -> Draft {
        // A call that code made has its input from the start, and no deltas.
        if !self.input.is_empty() {
            *self.content.member("input") = Draft::arguments(self.input);
        }
        self.content
    }
}

impl Assembler for Anthropic {
    fn event(
        &mut self,
        name: &str,
        event: Json<'_>,
        text: &mut String,
    ) -> Result<(), &'static str> {
        let mut stop_reason = None;
        match text_at(event, &["type"]).unwrap_or(name) {
            "message_start" => {
                let id = text_at(event, &["message", "id"]).unwrap_or_default();
                if self.message_id.is_some() && !self.blocks.is_empty() {
                    return match self.message_id.as_deref() == Some(id) {
                        true => Ok(()),
                        false => Err("one message in the stream"),
                    };
                }
                self.message_id = Some(id.into());
                let content = at(event, &["message", "content"]);
                for (index, block) in (0..).zip(content.into_iter().flat_map(Json::items)) {
                    self.start(Some(index), block, text);
                }
                stop_reason = at(event, &["message", "stop_reason"]);
            }
            "content_block_start" => {
                let block = at(event, &["content_block"]).ok_or("a `content_block` to start")?;
                self.start(index_at(event, "index"), block, text);
            }
            "content_block_delta" => {
                let block = self
                    .block(event)
                    .ok_or("a block to start before its deltas")?;
                block.extend(at(event, &["delta"]).ok_or("a `delta`")?, text);
            }
            "content_block_stop" => {
                if let Some(block) = self.block(event) {
                    block.is_withdrawn = is_true(event, "incomplete");
                }
            }
            "message_delta" => stop_reason = at(event, &["delta", "stop_reason"]),
            "message_stop" => self.has_ended = true,
            _ => {}
        }
        if let Some(reason) = stop_reason {
            self.stop_reason = reason.into();
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Option<Draft> {
        let blocks = self.blocks.into_iter().filter(|block| !block.is_withdrawn);
        let content = Draft::Array(blocks.map(Block::finish).collect());
        let response = Draft::object([("content", content), ("stop_reason", self.stop_reason)]);
        self.has_ended.then_some(response)
    }
}
