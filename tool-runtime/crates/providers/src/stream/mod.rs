//! Streamed responses. Each dialect's events are assembled into the response that it would have sent
//! whole, which is then read as any other.

mod anthropic;
mod bedrock;
mod chat;
mod chat_calls;
mod draft;
mod framing;
mod gemini;
mod responses;

use tool_runtime_core::json::{Document, Json, MAX_NESTING};

use super::toolbox::{check_for_error, refused};
use super::{Dialect, ProviderError, Toolbox, Turn};
use draft::Draft;
use framing::{Frame, Framing};

/// Gathers one dialect's events.
trait Assembler: Send + Sync {
    /// Takes an event, adding to `text` what it says to the user. `name` is the one that its frame
    /// gave it. An error says what was expected.
    fn event(&mut self, name: &str, event: Json<'_>, text: &mut String)
    -> Result<(), &'static str>;

    /// Takes the `[DONE]` that ends a Chat Completions stream.
    fn done(&mut self) {}

    /// The whole response, if its final event came.
    fn finish(self: Box<Self>) -> Option<Draft>;
}

/// A response that is still arriving. [`Toolbox::stream`] makes one.
///
/// Nothing runs before [`finish`](Self::finish), so dropping it abandons the turn safely.
#[must_use]
pub struct TurnStream {
    toolbox: Toolbox,
    framing: Framing,
    assembler: Box<dyn Assembler>,
    /// Kept, since a turn that lacks one of its events must never run.
    failure: Option<ProviderError>,
}

impl Toolbox {
    /// Starts to read a streamed response. Asking the provider for one is up to the request.
    pub fn stream(&self) -> TurnStream {
        let assembler: Box<dyn Assembler> = match self.dialect {
            Dialect::OpenAi | Dialect::OpenAiStrict | Dialect::Ollama => {
                Box::<chat::Chat>::default()
            }
            Dialect::OpenAiResponses | Dialect::OpenAiResponsesStrict => {
                Box::<responses::Responses>::default()
            }
            Dialect::Anthropic | Dialect::AnthropicStrict => Box::<anthropic::Anthropic>::default(),
            Dialect::Gemini => Box::<gemini::Gemini>::default(),
            Dialect::Bedrock => Box::<bedrock::Bedrock>::default(),
        };
        TurnStream {
            toolbox: self.clone(),
            framing: Framing::new(self.dialect),
            assembler,
            failure: None,
        }
    }
}

impl TurnStream {
    /// Takes the next bytes of the response's body, split anywhere, and returns the text that they
    /// add to the answer.
    ///
    /// A body that is no stream, such as an error or a whole response, is kept for `finish` to read.
    ///
    /// # Errors
    /// When the provider sends an error, or something that is not this dialect's stream. Every later
    /// call then fails in the same way.
    pub fn push(&mut self, chunk: &[u8]) -> Result<String, ProviderError> {
        let mut text = String::new();
        if self.failure.is_none() {
            self.failure = self.read(chunk, &mut text).err();
        }
        self.failure.clone().map_or(Ok(text), Err)
    }

    /// Ends the response and runs its calls, as [`Toolbox::run`] does for a whole one.
    ///
    /// # Errors
    /// [`ProviderError::Interrupted`] if the stream's final event has not come, and as for
    /// [`push`](Self::push) and [`Toolbox::run`].
    pub async fn finish(mut self) -> Result<Turn, ProviderError> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let mut unused_text = String::new();
        if let Some(body) = self.framing.take_whole_body() {
            let body = String::from_utf8_lossy(&body);
            // Without `alt=sse`, Gemini sends its events as one array.
            if self.toolbox.dialect != Dialect::Gemini || !body.starts_with('[') {
                return self.toolbox.run(&body).await;
            }
            let events = Document::parse(&*body, MAX_NESTING);
            let events = events.map_err(|_| ProviderError::Interrupted)?;
            for event in events.root().items() {
                self.take_event("", event, &mut unused_text)?;
            }
        } else if let Some(frame) = self.framing.take_unterminated() {
            // Some servers close without the last blank line. Half an event does not parse.
            match self.take_frame(frame, &mut unused_text) {
                Ok(()) | Err(ProviderError::InvalidResponse { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        let response = self.assembler.finish().ok_or(ProviderError::Interrupted)?;
        let response = response.to_string();
        self.toolbox.run(&response).await
    }

    fn read(&mut self, mut chunk: &[u8], text: &mut String) -> Result<(), ProviderError> {
        while let Some(frame) = self
            .framing
            .next(&mut chunk)
            .map_err(|reason| self.toolbox.invalid(reason))?
        {
            self.take_frame(frame, text)?;
        }
        Ok(())
    }

    fn take_frame(&mut self, frame: Frame, text: &mut String) -> Result<(), ProviderError> {
        let event = Document::parse(frame.data.as_str(), MAX_NESTING);
        if frame.is_error {
            event.map_or(Ok(()), |event| check_for_error(event.root()))?;
            return Err(refused(&format!("{} {}", frame.name, frame.data)));
        }
        match (event, frame.data.trim()) {
            (Ok(event), _) => return self.take_event(&frame.name, event.root(), text),
            (_, "[DONE]") => self.assembler.done(),
            (_, "") => {}
            _ if frame.name == "ping" => {}
            (Err(error), _) => return Err(self.toolbox.invalid(error)),
        }
        Ok(())
    }

    fn take_event(
        &mut self,
        name: &str,
        event: Json<'_>,
        text: &mut String,
    ) -> Result<(), ProviderError> {
        check_for_error(event)?;
        self.assembler
            .event(name, event, text)
            .map_err(|expected| self.toolbox.invalid(format!("expected {expected}")))
    }
}

/// The whole number under `key`.
fn index_at(json: Json<'_>, key: &str) -> Option<i64> {
    match json.get(key)?.node() {
        tool_runtime_core::json::Node::Int(index) => Some(index),
        _ => None,
    }
}

/// The first of several alternative answers, which is the one that a whole response is read for.
fn first_alternative<'a>(event: Json<'a>, key: &str) -> Option<Json<'a>> {
    let mut alternatives = event.get(key)?.items();
    alternatives.find(|alternative| index_at(*alternative, "index").unwrap_or(0) == 0)
}
