//! The events of OpenAI's Responses. They repeat each item whole, so deltas matter only as text.

use std::collections::BTreeMap;

use super::{Assembler, Draft, Json, index_at};
use crate::wire::{at, text_at};

#[derive(Default)]
pub(super) struct Responses {
    /// By `output_index`, since some servers change an item's id midway.
    items: BTreeMap<i64, Draft>,
    /// The item that started last, for servers that give no index.
    current: i64,
    response: Option<Draft>,
}

impl Responses {
    fn end(&mut self, status: &str, response: Json<'_>) {
        let mut whole = Draft::shallow(response);
        if status != "completed" || at(response, &["status"]).is_none() {
            *whole.member("status") = status.into();
        }
        // Some servers do not repeat the items here.
        let repeated = at(response, &["output"]).map_or(0, |output| output.items().len());
        if repeated < self.items.len().max(1) {
            let items = std::mem::take(&mut self.items).into_values();
            *whole.member("output") = Draft::Array(items.collect());
        }
        self.response = Some(whole);
    }
}

impl Assembler for Responses {
    fn event(
        &mut self,
        name: &str,
        event: Json<'_>,
        text: &mut String,
    ) -> Result<(), &'static str> {
        let index = index_at(event, "output_index");
        let item = || at(event, &["item"]).map(Draft::shallow).ok_or("an `item`");
        let kind = text_at(event, &["type"]).unwrap_or(name);
        match kind.strip_prefix("response.").unwrap_or_default() {
            "output_item.added" => {
                let mut item = item()?;
                // So it stays if it is never done, and then it does not run.
                if item.text_at("type") == Some("function_call") {
                    *item.member("status") = "incomplete".into();
                }
                self.current = index.unwrap_or(self.items.len() as i64);
                self.items.insert(self.current, item);
            }
            "output_item.done" => {
                self.items.insert(index.unwrap_or(self.current), item()?);
            }
            "output_text.delta" | "refusal.delta" => {
                let item = self.items.get(&index.unwrap_or(self.current));
                if item.and_then(|item| item.text_at("phase")) != Some("commentary") {
                    text.extend(text_at(event, &["delta"]));
                }
            }
            status @ ("completed" | "incomplete" | "failed" | "cancelled") => {
                self.end(status, at(event, &["response"]).ok_or("a `response`")?);
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Option<Draft> {
        self.response
    }
}
