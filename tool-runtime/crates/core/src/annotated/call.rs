//! Gives an annotated function its parameters.

use std::any::Any;
use std::borrow::Cow;
use std::future::ready;
use std::slice;

use serde::Deserialize;

use super::flattened::Fields;
use super::parameter::{Argument, Parameter};
use super::result::{Failure, Finishing, Success};
use crate::arguments::Arguments;
use crate::context::ToolContext;
use crate::error::PendingCall;
use crate::error::{Effect, Issue, ToolError};
use crate::json::{Document, Json, MAX_NESTING, Node};
use crate::output::Output;
use crate::platform::{BoxFuture, MaybeSend};
use crate::tool::{self, Body, Invocation, Tool};

pub struct Implementation {
    pub needs: &'static [Need],
    pub call: for<'a> fn(Reader<'a>) -> Started<'a>,
}

/// What a function takes besides its arguments.
pub enum Need {
    Context,
    ContextMut,
    Service(tool::Need),
}

impl Need {
    pub const fn service<T: Any>() -> Self {
        Self::Service(tool::Need::of::<T>())
    }
}

#[diagnostic::on_unimplemented(
    message = "a model cannot send a reference to `{Self}`",
    label = "only `&str` and the `ToolContext` are borrowed without `#[inject]`",
    note = "if it is a service, put `#[inject]` before the parameter; if the model sends it, take it by value"
)]
pub trait Context {
    fn of(context: &mut ToolContext) -> &mut Self;
}

#[diagnostic::do_not_recommend]
impl Context for ToolContext {
    fn of(context: &mut ToolContext) -> &mut Self {
        context
    }
}

/// A call that has read its parameters, or the reason that it could not.
pub type Started<'a> = Result<BoxFuture<'a, Result<Output, ToolError>>, ToolError>;

/// Boxes a call's future. When it is not `Send`, the compiler shows the bound's line to the author.
#[inline]
pub fn start<'a, F, R: 'a, T: Success<A> + 'a, E: Failure<Route, B> + 'a, Route, A, B>(
    split: fn(R) -> Result<T, E>,
    _route: Route,
    future: F,
) -> Started<'a>
where
    F: Future<Output = R> + 'a,
    F: MaybeSend, // Keep the value in a block that ends before the `.await`, or use a `Send` type.
{
    Ok(Box::pin(Finishing::new(future, split)))
}

/// A parameter of a registered tool.
pub(super) struct Slot {
    parameter: &'static Parameter,
    /// What an absent argument reads as, instead of `null`.
    default: Option<Box<Document<'static>>>,
    /// Makes a default that has no JSON form.
    make_default: Option<fn() -> Box<dyn Any>>,
    /// Its fields, if it is flattened and they are not simply all the arguments.
    fields: Option<Box<Fields>>,
    is_flattened: bool,
}

impl Slot {
    pub(super) fn new(
        parameter: &'static Parameter,
        fields: Option<Fields>,
    ) -> Result<Self, String> {
        let default = parameter.default();
        let without_json = parameter.type_default().filter(|_| default.is_none());
        let default = default.map(|json| Document::parse(json, MAX_NESTING).map(Box::new));
        Ok(Self {
            parameter,
            default: (default.transpose())
                .map_err(|error| format!("the default of `{}`: {error}", parameter.name))?,
            make_default: without_json.map(|default| default.value),
            fields: fields.map(Box::new),
            is_flattened: parameter.is_flattened(),
        })
    }

    /// The default, if the argument is absent and JSON cannot stand in for it.
    #[inline]
    fn made_default(&self, arguments: Arguments<'_>) -> Option<Box<dyn Any>> {
        let make = self.make_default?;
        matches!(self.named_value(arguments).node(), Node::Null).then(make)
    }

    #[inline(always)]
    fn named_value<'a>(&'a self, arguments: Arguments<'a>) -> Json<'a> {
        match arguments.json().get(self.parameter.name) {
            Some(sent) if !matches!(sent.node(), Node::Null) => sent,
            _ => match &self.default {
                Some(default) => default.root(),
                None => arguments.document().view(Node::Null),
            },
        }
    }

    fn fields<'a>(&self, arguments: Arguments<'a>) -> Result<Cow<'a, Document<'a>>, Issue> {
        match &self.fields {
            Some(fields) => fields.of(arguments).map(Cow::Owned),
            None => Ok(Cow::Borrowed(arguments.document())),
        }
    }

    fn verify(&self, arguments: Arguments<'_>) -> Option<Issue> {
        let verify = self.parameter.ty.verify;
        if self.is_flattened {
            return self
                .fields(arguments)
                .and_then(|fields| verify(fields.root()))
                .err();
        }
        if self.made_default(arguments).is_some() {
            return None;
        }
        let mut issue = verify(self.named_value(arguments)).err()?;
        issue.nest_under(self.parameter.name);
        Some(issue)
    }
}

pub(super) struct Function {
    pub(super) name: &'static str,
    pub(super) slots: Vec<Slot>,
    pub(super) implementation: Option<&'static Implementation>,
    pub(super) completions: Vec<Tool>,
}

impl Function {
    /// Ends a call that only the client can run, once the arguments' types have accepted them too.
    fn hand_over(&self, invocation: Invocation<'_>) -> ToolError {
        let issues = self.verify(invocation.arguments);
        if !issues.is_empty() {
            return ToolError::invalid_arguments(issues);
        }
        ToolError::pending(PendingCall {
            id: invocation
                .context
                .and_then(|context| context.call_id().map(str::to_owned)),
            name: self.name.to_owned(),
            arguments: invocation.arguments.to_string(),
        })
    }
}

impl Body for Function {
    #[inline]
    fn run<'a>(&'a self, invocation: Invocation<'a>) -> BoxFuture<'a, Result<Output, ToolError>> {
        match self.implementation {
            Some(implementation) => (implementation.call)(Reader {
                slots: self.slots.iter(),
                invocation,
            })
            .unwrap_or_else(|refusal| Box::pin(std::future::ready(Err(refusal)))),
            None => Box::pin(ready(Err(self.hand_over(invocation)))),
        }
    }

    fn completions(&self) -> &[Tool] {
        &self.completions
    }

    fn verify(&self, arguments: Arguments<'_>) -> Vec<Issue> {
        self.slots
            .iter()
            .filter_map(|slot| slot.verify(arguments))
            .collect()
    }
}

/// Hands out one call's parameters, arguments in the order of the table.
pub struct Reader<'a> {
    slots: slice::Iter<'a, Slot>,
    invocation: Invocation<'a>,
}

impl<'a> Reader<'a> {
    pub fn argument<T: Argument>(&mut self) -> Result<T, ToolError> {
        let slot = self.next_slot();
        if slot.is_flattened || slot.make_default.is_some() {
            return self.unusual_argument(slot);
        }
        self.decode(slot, slot.named_value(self.invocation.arguments))
    }

    fn unusual_argument<T: Argument>(&self, slot: &Slot) -> Result<T, ToolError> {
        let arguments = self.invocation.arguments;
        if slot.is_flattened {
            let fields = slot.fields(arguments);
            return self.decode(
                slot,
                fields.map_err(|issue| self.refusal(slot, issue))?.root(),
            );
        }
        match slot.made_default(arguments).map(<Box<dyn Any>>::downcast) {
            Some(Ok(default)) => Ok(*default),
            _ => self.decode(slot, slot.named_value(arguments)),
        }
    }

    pub fn borrowed_argument<T: Deserialize<'a>>(&mut self) -> Result<T, ToolError> {
        let slot = self.next_slot();
        self.decode(slot, slot.named_value(self.invocation.arguments))
    }

    #[inline]
    fn next_slot(&mut self) -> &'a Slot {
        self.slots
            .next()
            .expect("the macro writes a table row for each argument")
    }

    #[inline(always)]
    fn decode<'v, T: Deserialize<'v>>(&self, slot: &Slot, value: Json<'v>) -> Result<T, ToolError> {
        match value.decode() {
            Ok(value) => Ok(value),
            Err(issue) => Err(self.refusal(slot, issue)),
        }
    }

    /// Names the later arguments' faults too, so that one correction is enough.
    #[cold]
    fn refusal(&self, slot: &Slot, mut issue: Issue) -> ToolError {
        if !slot.is_flattened {
            issue.nest_under(slot.parameter.name);
        }
        let later = self
            .slots
            .clone()
            .filter_map(|slot| slot.verify(self.invocation.arguments));
        ToolError::invalid_arguments([issue].into_iter().chain(later).collect())
            .with_effect(Effect::Nothing)
    }

    pub fn optional_service<T: Any>(&self) -> Option<&'a T> {
        self.invocation.services.get()
    }

    pub fn service<T: Any>(&self) -> &'a T {
        self.optional_service()
            .expect("a registry refuses a tool whose service is missing")
    }

    pub fn context<T: Context + ?Sized>(&mut self) -> &'a mut T {
        T::of(
            self.invocation
                .context
                .take()
                .expect("a tool that needs the context is given one, and takes it once"),
        )
    }
}
