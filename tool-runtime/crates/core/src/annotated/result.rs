//! From what a function returns to a call's result.
//!
//! The `Marker` parameters keep blanket impls apart from the others; inference finds the one that fits.

use std::borrow::Cow;
use std::error::Error;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;

use super::parameter::SchemaOf;
use crate::error::ToolError;
use crate::output::{Content, Output, PromptMessage};

/// The schema of the value in a result, if it is JSON.
pub const fn result_schema<R, T: Success<Marker>, E, Marker>(
    _split: fn(R) -> Result<T, E>,
) -> Option<SchemaOf> {
    T::SCHEMA
}

/// A prompt has no schema. This only holds its result to being messages.
pub const fn prompt_schema<R, T: Messages, E>(_split: fn(R) -> Result<T, E>) -> Option<SchemaOf> {
    None
}

#[diagnostic::on_unimplemented(
    message = "a prompt cannot return `{Self}`",
    label = "not a message",
    note = "return a `String`, which is one message from the user, or a `Vec<PromptMessage>`"
)]
pub trait Messages {}

macro_rules! messages {
    ($($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Messages for $ty {}
    )*};
}

messages!(
    String,
    &str,
    Cow<'_, str>,
    PromptMessage,
    Vec<PromptMessage>,
    Content,
    Vec<Content>,
    Output
);

pin_project_lite::pin_project! {
    /// A function's future, giving a call's result. An `async` block would hold that future twice.
    pub(super) struct Finishing<F, R, T, E> {
        #[pin]
        future: F,
        split: fn(R) -> Result<T, E>,
        finish: fn(Result<T, E>) -> Result<Output, ToolError>,
    }
}

impl<F, R, T, E> Finishing<F, R, T, E> {
    #[inline]
    pub(super) fn new<Route, A, B>(future: F, split: fn(R) -> Result<T, E>) -> Self
    where
        T: Success<A>,
        E: Failure<Route, B>,
    {
        Self {
            future,
            split,
            finish,
        }
    }
}

impl<F: Future<Output = R>, R, T, E> Future for Finishing<F, R, T, E> {
    type Output = Result<Output, ToolError>;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let returned = ready!(this.future.poll(task));
        Poll::Ready((this.finish)((this.split)(returned)))
    }
}

fn finish<T: Success<A>, E: Failure<Route, B>, Route, A, B>(
    result: Result<T, E>,
) -> Result<Output, ToolError> {
    match result {
        Ok(value) => value.into_output(),
        Err(error) => Err(error.into_error()),
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`",
    label = "needs `Serialize` and `JsonSchema`",
    note = "for `Uuid`, `Url` or `DateTime`, turn on that crate's `serde` feature and schemars' `uuid1`, `url2` or `chrono04` feature; other crates have theirs",
    note = "for a type of your own, add `#[derive(serde::Serialize, schemars::JsonSchema)]`, or return `Content`, `Vec<Content>` or `Output`"
)]
pub trait Success<Marker> {
    const SCHEMA: Option<SchemaOf> = None;

    fn into_output(self) -> Result<Output, ToolError>;
}

pub enum Blanket {}
pub enum Special {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + JsonSchema> Success<Blanket> for T {
    const SCHEMA: Option<SchemaOf> = Some(SchemaGenerator::subschema_for::<T>);

    fn into_output(self) -> Result<Output, ToolError> {
        Output::serialize(&self)
    }
}

#[diagnostic::do_not_recommend]
impl Success<Special> for Output {
    fn into_output(self) -> Result<Output, ToolError> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl Success<Special> for Content {
    fn into_output(self) -> Result<Output, ToolError> {
        Ok(self.into())
    }
}

#[diagnostic::do_not_recommend]
impl Success<Special> for Vec<Content> {
    fn into_output(self) -> Result<Output, ToolError> {
        Ok(Output::content(self))
    }
}

/// The route of an error that says for itself what `ToolError` it is.
pub struct ByConversion;

/// The route of every other error.
pub struct ByMessage;

#[diagnostic::on_unimplemented(
    message = "a tool cannot fail with `{Self}`",
    label = "this error has no message for the model",
    note = "implement `std::error::Error` or `Into<ToolError>` for it, or use `ToolError`, `String` or `anyhow::Error`"
)]
pub trait Failure<Route, Marker> {
    fn into_error(self) -> ToolError;
}

#[diagnostic::do_not_recommend]
impl<E: Into<ToolError>> Failure<ByConversion, Blanket> for E {
    fn into_error(self) -> ToolError {
        self.into()
    }
}

#[diagnostic::do_not_recommend]
impl<E: Into<Box<dyn Error + Send + Sync>>> Failure<ByMessage, Blanket> for E {
    fn into_error(self) -> ToolError {
        ToolError::from_error(self)
    }
}

#[diagnostic::do_not_recommend]
impl Failure<ByMessage, Special> for Box<dyn Error> {
    fn into_error(self) -> ToolError {
        ToolError::from_error(sendable(&*self))
    }
}

/// A copy of an error's chain that can leave its thread: each message, and any `ToolError` whole.
fn sendable(error: &(dyn Error + 'static)) -> Box<dyn Error + Send + Sync> {
    match ToolError::behind(error) {
        Some(own) => Box::new(own),
        None => Box::new(Copied {
            message: error.to_string(),
            source: error.source().map(sendable),
        }),
    }
}

#[derive(Debug)]
struct Copied {
    message: String,
    source: Option<Box<dyn Error + Send + Sync>>,
}

impl fmt::Display for Copied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for Copied {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.source.as_deref().map(|source| source as _)
    }
}
