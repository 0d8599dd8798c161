//! Tools made at run time, from a closure or a trait implementation.

use std::error::Error;
use std::marker::PhantomData;
use std::panic::Location;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::assembled::{Parts, Schemas, Tool};
use super::body::{Body, ContextUse, Invocation};
use super::build_error::BuildError;
use super::definition::Definition;
use crate::arguments::Arguments;
use crate::context::ToolContext;
use crate::error::{Effect, Issue, ToolError};
use crate::output::Output;
use crate::platform::{BoxFuture, MaybeSend};

/// The code of a tool that is a value of your own type. Give it to [`Tool::new`].
///
/// ```
/// use tool_runtime::{Arguments, Handler, Output, ToolContext, ToolError};
///
/// struct Greeter {
///     greeting: String,
/// }
///
/// impl Handler for Greeter {
///     async fn call(&self, arguments: Arguments<'_>, _: &mut ToolContext) -> Result<Output, ToolError> {
///         let name: &str = arguments.field("name")?;
///         Ok(Output::text(format!("{}, {name}!", self.greeting)))
///     }
/// }
/// ```
pub trait Handler: Send + Sync + 'static {
    /// Runs the tool on arguments that have passed its schema.
    fn call(
        &self,
        arguments: Arguments<'_>,
        context: &mut ToolContext,
    ) -> impl Future<Output = Result<Output, ToolError>> + MaybeSend;

    /// What the tool refuses in arguments that passed its schema, found without running it, so that
    /// nobody is asked to consent to a call that cannot work.
    fn verify(&self, arguments: Arguments<'_>) -> Vec<Issue> {
        let _ = arguments;
        Vec::new()
    }
}

impl Tool {
    /// A tool whose code is a [`Handler`]. Unless it is read-only, its calls take turns within a
    /// session.
    ///
    /// # Errors
    /// When the definition is faulty, or a schema has a keyword that would not be enforced.
    #[track_caller]
    pub fn new(definition: Definition, handler: impl Handler) -> Result<Self, BuildError> {
        Self::written(definition, ContextUse::Write, Box::new(Handled(handler)))
    }

    /// A tool that stands for one that runs elsewhere, which `origin` names in errors. The parts of
    /// its schemas that cannot be checked here are left to that place, and listed in
    /// [`Definition::unchecked`]. Schemas of older drafts are brought up to date. Its calls do not take turns.
    ///
    /// # Errors
    /// When the definition is faulty.
    pub fn remote(
        mut definition: Definition,
        origin: impl Into<String>,
        handler: impl Handler,
    ) -> Result<Self, BuildError> {
        upgrade_schemas(&mut definition);
        Self::assemble(Parts {
            definition,
            schemas: Schemas::Imported,
            context_use: ContextUse::Read,
            needs: Vec::new(),
            origin: origin.into(),
            body: Box::new(Handled(handler)),
        })
    }

    /// A tool whose code is a closure. It takes the arguments as a `serde_json::Value` or as a
    /// type of your own.
    ///
    /// ```
    /// use serde_json::Value;
    /// use tool_runtime::{Definition, Tool, ToolError};
    ///
    /// let definition = Definition::new("ping", "Answers, to show that it is there.");
    /// let tool = Tool::from_fn(definition, |_: Value| async { Ok::<_, ToolError>("pong") })?;
    /// # Ok::<(), tool_runtime::BuildError>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Tool::new`].
    #[track_caller]
    pub fn from_fn<A, T, E, Fut>(
        definition: Definition,
        function: impl Fn(A) -> Fut + Send + Sync + 'static,
    ) -> Result<Self, BuildError>
    where
        A: DeserializeOwned + 'static,
        T: Serialize + 'static,
        E: Into<Box<dyn Error + Send + Sync>>,
        Fut: Future<Output = Result<T, E>> + MaybeSend + 'static,
    {
        let write = writer::<T>(&definition);
        let body = Typed::boxed(move |arguments, _| {
            let future = function(arguments);
            Box::pin(async move { write(&future.await.map_err(ToolError::from_error)?) })
        });
        Self::written(definition, ContextUse::None, body)
    }

    /// As [`Tool::from_fn`], for a closure that also takes the context.
    ///
    /// ```
    /// use serde_json::Value;
    /// use tool_runtime::{Definition, Tool};
    ///
    /// let definition = Definition::new("whoami", "Names the current user.");
    /// let tool = Tool::from_fn_with_context(definition, |_: Value, ctx| {
    ///     Box::pin(async move { Ok(ctx.caller().user_id().to_owned()) })
    /// })?;
    /// # Ok::<(), tool_runtime::BuildError>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Tool::new`].
    #[track_caller]
    pub fn from_fn_with_context<A: DeserializeOwned + 'static, T: Serialize + 'static>(
        definition: Definition,
        function: impl Fn(A, &mut ToolContext) -> BoxFuture<'_, Result<T, ToolError>>
        + Send
        + Sync
        + 'static,
    ) -> Result<Self, BuildError> {
        let write = writer::<T>(&definition);
        let body = Typed::boxed(move |arguments, context| {
            let future = required(context).map(|context| function(arguments, context));
            Box::pin(async move { write(&future?.await?) })
        });
        Self::written(definition, ContextUse::Write, body)
    }

    #[track_caller]
    fn written(
        definition: Definition,
        context_use: ContextUse,
        body: Box<dyn Body>,
    ) -> Result<Self, BuildError> {
        let caller = Location::caller();
        let context_use = match context_use {
            ContextUse::Write if definition.read_only => ContextUse::Read,
            declared => declared,
        };
        Self::assemble(Parts {
            definition,
            schemas: Schemas::Written,
            context_use,
            needs: Vec::new(),
            origin: format!("{}:{}", caller.file(), caller.line()),
            body,
        })
    }
}

/// What turns a closure's value into its result.
fn writer<T: Serialize + 'static>(definition: &Definition) -> fn(&T) -> Result<Output, ToolError> {
    match definition.address.uri() {
        Some(_) => Output::of_resource,
        None => Output::serialize,
    }
}

fn upgrade_schemas(definition: &mut Definition) {
    let input = Some(&mut definition.input_schema);
    for (side, schema) in [
        ("input", input),
        ("output", definition.output_schema.as_mut()),
    ] {
        let dropped = schema.into_iter().flat_map(crate::schema::upgrade);
        (definition.unchecked).extend(dropped.map(|part| format!("{side} schema {part}")));
    }
}

fn required(context: Option<&mut ToolContext>) -> Result<&mut ToolContext, ToolError> {
    context.ok_or_else(|| ToolError::failed("the tool was run without its context"))
}

struct Handled<H>(H);

impl<H: Handler> Body for Handled<H> {
    fn run<'a>(&'a self, invocation: Invocation<'a>) -> BoxFuture<'a, Result<Output, ToolError>> {
        Box::pin(async move {
            self.0
                .call(invocation.arguments, required(invocation.context)?)
                .await
        })
    }

    fn verify(&self, arguments: Arguments<'_>) -> Vec<Issue> {
        self.0.verify(arguments)
    }
}

/// A closure over arguments of type `A`.
struct Typed<A, F>(F, PhantomData<fn(A)>);

impl<A, F> Typed<A, F>
where
    A: DeserializeOwned + 'static,
    F: Fn(A, Option<&mut ToolContext>) -> BoxFuture<'_, Result<Output, ToolError>>
        + Send
        + Sync
        + 'static,
{
    fn boxed(function: F) -> Box<dyn Body> {
        Box::new(Self(function, PhantomData))
    }
}

impl<A, F> Body for Typed<A, F>
where
    A: DeserializeOwned + 'static,
    F: Fn(A, Option<&mut ToolContext>) -> BoxFuture<'_, Result<Output, ToolError>>
        + Send
        + Sync
        + 'static,
{
    fn run<'a>(&'a self, invocation: Invocation<'a>) -> BoxFuture<'a, Result<Output, ToolError>> {
        match invocation.arguments.parse() {
            Ok(arguments) => self.0(arguments, invocation.context),
            Err(error) => Box::pin(std::future::ready(Err(error.with_effect(Effect::Nothing)))),
        }
    }

    fn verify(&self, arguments: Arguments<'_>) -> Vec<Issue> {
        arguments.json().decode::<A>().err().into_iter().collect()
    }
}
