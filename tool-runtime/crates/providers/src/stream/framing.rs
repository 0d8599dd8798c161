//! Cutting a body's bytes into events.

use std::borrow::Cow;
use std::mem;
use std::num::NonZeroUsize;

use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use aws_smithy_types::event_stream::Message;
use sse_core::{SseDecoder, SseEvent};

use crate::Dialect;

/// One event can repeat the whole response, images and all.
const MAX_EVENT_BYTES: NonZeroUsize = NonZeroUsize::new(256 << 20).unwrap();

pub(super) struct Frame {
    pub name: Cow<'static, str>,
    pub data: String,
    pub is_error: bool,
}

pub(super) enum Framing {
    /// Nothing but white space has come.
    Unknown {
        is_binary: bool,
    },
    /// JSON or a web page, where a stream was expected.
    Whole(Vec<u8>),
    ServerSent(SseDecoder),
    /// Amazon's event stream, with the bytes that its decoder has yet to take.
    Binary(MessageFrameDecoder, Vec<u8>),
}

impl Framing {
    pub fn new(dialect: Dialect) -> Self {
        Self::Unknown {
            is_binary: dialect == Dialect::Bedrock,
        }
    }

    /// Takes bytes from `chunk` until a frame is complete, or none is left.
    pub fn next(&mut self, chunk: &mut &[u8]) -> Result<Option<Frame>, String> {
        match self {
            Self::Unknown { is_binary } => {
                *chunk = chunk.trim_ascii_start();
                *self = match chunk.first() {
                    None => return Ok(None),
                    Some(b'{' | b'[' | b'<') => Self::Whole(Vec::new()),
                    Some(_) if *is_binary => {
                        Self::Binary(MessageFrameDecoder::new_with_size_limits(), Vec::new())
                    }
                    Some(_) => Self::ServerSent(SseDecoder::with_limit(MAX_EVENT_BYTES)),
                };
                self.next(chunk)
            }
            Self::Whole(body) => {
                body.extend_from_slice(mem::take(chunk));
                Ok(None)
            }
            Self::ServerSent(decoder) => {
                while let Some(event) = decoder.next(chunk) {
                    if let SseEvent::Message(event) = event.map_err(|error| error.to_string())? {
                        return Ok(Some(Frame {
                            is_error: event.event == "error",
                            name: event.event,
                            data: event.data,
                        }));
                    }
                }
                Ok(None)
            }
            Self::Binary(decoder, held) => {
                let mut unread = bytes::Buf::chain(held.as_slice(), &mut *chunk);
                let decoded = decoder.decode_frame(&mut unread);
                let taken = held.len() - unread.first_ref().len();
                held.drain(..taken);
                match decoded.map_err(|error| error.to_string())? {
                    DecodedFrame::Complete(message) => Ok(Some(binary_frame(&message))),
                    DecodedFrame::Incomplete => {
                        held.extend_from_slice(mem::take(chunk));
                        Ok(None)
                    }
                }
            }
        }
    }

    /// The body, if it was no stream.
    pub fn take_whole_body(&mut self) -> Option<Vec<u8>> {
        match self {
            Self::Whole(body) => Some(mem::take(body)),
            _ => None,
        }
    }

    /// The server-sent event that the body ended in, if any.
    pub fn take_unterminated(&mut self) -> Option<Frame> {
        match self {
            Self::ServerSent(_) => self.next(&mut b"\n\n".as_slice()).ok()?,
            _ => None,
        }
    }
}

fn binary_frame(message: &Message) -> Frame {
    let header = |name: &str| {
        let mut headers = message.headers().iter();
        let header = headers.find(|header| header.name().as_str() == name)?;
        Some(header.value().as_string().ok()?.as_str())
    };
    let names = [":event-type", ":exception-type", ":error-code"];
    let name = names.into_iter().find_map(header).unwrap_or_default();
    Frame {
        name: name.to_owned().into(),
        data: header(":error-message")
            .map_or_else(|| String::from_utf8_lossy(message.payload()), Cow::Borrowed)
            .into_owned(),
        is_error: matches!(header(":message-type"), Some("exception" | "error")),
    }
}
