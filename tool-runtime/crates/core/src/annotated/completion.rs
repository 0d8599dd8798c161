//! `#[arg(complete = function)]`: a function that suggests values for what has been typed so far.

use std::any::Any;
use std::error::Error;

use serde::Serialize;

use super::call::{Implementation, Need, Reader, Started};
use super::parameter::Parameter;
use crate::context::ToolContext;
use crate::error::ToolError;
use crate::output::Output;
use crate::platform::MaybeSend;

pub struct Completion {
    /// The argument, as text.
    pub parameter: Parameter,
    pub implementation: Implementation,
}

/// `Form` keeps the signatures apart; inference finds the one that fits.
#[diagnostic::on_unimplemented(
    message = "this function cannot complete an argument",
    label = "needs the form `async fn(typed: &str) -> Vec<String>`",
    note = "it may take `&self` or a service first and `&ToolContext` last, and return a `Result`"
)]
pub trait Completer<'a, Form>: Copy {
    const NEEDS: &'static [Need];

    fn start(self, reader: Reader<'a>) -> Started<'a>;
}

pub const fn completer_needs<'a, F: Completer<'a, Form>, Form>(_: F) -> &'static [Need] {
    F::NEEDS
}

pub fn complete<'a, F: Completer<'a, Form>, Form>(function: F, reader: Reader<'a>) -> Started<'a> {
    function.start(reader)
}

macro_rules! completer {
    ($($service:ident)?; $($context:ident => $need:expr)?) => {
        #[diagnostic::do_not_recommend]
        impl<'a, F, Fut, $($service: Any)?> Completer<'a, (($($service,)?), ($($context,)?))> for F
        where
            F: Copy + FnOnce($(&'a $service,)? &'a str, $(&'a $context)?) -> Fut,
            Fut: Future<Output: Suggestions> + MaybeSend + 'a,
        {
            const NEEDS: &'static [Need] =
                &[$(Need::service::<$service>(),)? $($need)?];

            fn start(self, mut reader: Reader<'a>) -> Started<'a> {
                let typed = reader.borrowed_argument()?;
                let future = self($(reader.service::<$service>(),)? typed, $(reader.context::<$context>())?);
                Ok(Box::pin(async { future.await.into_output() }))
            }
        }
    };
}

completer!(;);
completer!(S;);
completer!(; ToolContext => Need::Context);
completer!(S; ToolContext => Need::Context);

pub trait Suggestions {
    fn into_output(self) -> Result<Output, ToolError>;
}

impl<T: Serialize> Suggestions for Vec<T> {
    fn into_output(self) -> Result<Output, ToolError> {
        Output::serialize(&self)
    }
}

impl<T: Serialize, E: Into<Box<dyn Error + Send + Sync>>> Suggestions for Result<Vec<T>, E> {
    fn into_output(self) -> Result<Output, ToolError> {
        self.map_err(ToolError::from_error)?.into_output()
    }
}
