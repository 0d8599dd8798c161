//! A tool that is ready to call: its definition checked and its schemas compiled.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde_json::Value;
use tool_runtime_rules::Policy;

use super::body::{Body, ContextUse, Invocation};
use super::build_error::BuildError;
use super::definition::Definition;
use super::services::{Need, Services};
use crate::arguments::{Arguments, Input};
use crate::error::{ErrorKind, Issue, ToolError};
use crate::json::{Document, MAX_NESTING};
use crate::limits::Limits;
use crate::output::Output;
use crate::platform::BoxFuture;
use crate::schema::generate::{WideRanges, hide_wide_ranges};
use crate::schema::{Checker, Reading, Secrecy, is_faultless};
use crate::secrets::{SecretArguments, watched};

/// A definition and its code, ready for a [`Registry`](crate::Registry). Cheap to clone.
#[derive(Clone)]
pub struct Tool(
    Arc<Assembled>,
    /// The definition as an operator has changed it.
    Option<Arc<Definition>>,
);

struct Assembled {
    parts: Parts,
    /// Compiled at first use, if the schema plainly has no mistake.
    input: OnceLock<Checker>,
    /// What the input schema enforces and does not show.
    wide_ranges: Option<WideRanges>,
    /// Absent when the result's type already guarantees its schema.
    output: Option<Checker>,
    secrecy: Option<Box<Secrecy>>,
}

pub(crate) struct Parts {
    pub(crate) definition: Definition,
    pub(crate) schemas: Schemas,
    pub(crate) context_use: ContextUse,
    pub(crate) needs: Vec<Need>,
    /// Where the tool is defined, for error messages.
    pub(crate) origin: String,
    pub(crate) body: Box<dyn Body>,
}

/// Where a tool's schemas come from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Schemas {
    /// Given at run time, and enforced as written.
    Written,
    /// Straight from a `Generator`, for the very types that the body decodes and returns.
    Generated { result_has_constraints: bool },
    /// Another server's, which checks whatever we cannot.
    Imported,
}

/// What a registry takes as a tool: a [`Tool`], the result of building one, or an annotated
/// function's `NAME_TOOL` static.
pub trait IntoTool {
    /// Builds the tool.
    ///
    /// # Errors
    /// When its definition is faulty.
    fn into_tool(self) -> Result<Tool, BuildError>;
}

impl IntoTool for Tool {
    fn into_tool(self) -> Result<Tool, BuildError> {
        Ok(self)
    }
}

impl IntoTool for Result<Tool, BuildError> {
    fn into_tool(self) -> Self {
        self
    }
}

impl Tool {
    pub(crate) fn assemble(mut parts: Parts) -> Result<Self, BuildError> {
        let definition = &mut parts.definition;
        definition.policy.confirm |= definition.implies_confirm();
        let mut faults: Vec<String> = definition.faults().map(str::to_owned).collect();

        let mut compile = |side: &str, schema: &Value| {
            let (checker, unchecked) = Checker::compile(schema);
            let list = match parts.schemas {
                Schemas::Imported => &mut definition.unchecked,
                _ => &mut faults,
            };
            list.extend(unchecked.iter().map(|part| format!("{side} schema {part}")));
            checker
        };
        // A server that starts with many tools calls few of them soon.
        let can_wait = |schema: &Value| definition.examples.is_empty() && is_faultless(schema);
        let input = Some(&definition.input_schema)
            .filter(|schema| !can_wait(schema))
            .map(|schema| compile("input", schema));
        let checks_results = parts.schemas
            != Schemas::Generated {
                result_has_constraints: false,
            };
        let mut output = definition
            .output_schema
            .as_ref()
            .filter(|schema| checks_results || !can_wait(schema))
            .map(|schema| compile("output", schema));

        for (number, example) in (1..).zip(&definition.examples) {
            let sides = [
                (input.as_ref(), Some(&example.input)),
                (output.as_ref(), example.output.as_ref()),
            ];
            for (side, (checker, value)) in ["input", "output"].into_iter().zip(sides) {
                let body = (side == "input").then_some(&*parts.body);
                let issues = checker
                    .zip(value)
                    .map(|(checker, value)| example_issues(checker, body, value));
                let issues = issues.into_iter().flatten();
                faults
                    .extend(issues.map(|issue| {
                        format!("the {side} of example {number} is invalid: {issue}")
                    }));
            }
        }

        // The tool has run by then, so a result is not thrown away over how some text is spelled.
        output = output
            .filter(|_| checks_results)
            .map(Checker::without_formats);
        let mut wide_ranges = None;
        if let Schemas::Generated { .. } = parts.schemas {
            wide_ranges = Some(hide_wide_ranges(&mut definition.input_schema));
            definition.output_schema.as_mut().map(hide_wide_ranges);
        }
        let tool = Self(
            Arc::new(Assembled {
                secrecy: Secrecy::of(&parts.definition.input_schema).map(Box::new),
                parts,
                input: input.map(OnceLock::from).unwrap_or_default(),
                wide_ranges,
                output,
            }),
            None,
        );
        BuildError::of(
            faults
                .iter()
                .map(|fault| format!("{tool}: {fault}"))
                .collect(),
        )?;
        Ok(tool)
    }

    /// The name that it is called by.
    pub fn name(&self) -> &str {
        &self.definition().name
    }

    /// What it says about itself.
    #[inline]
    pub fn definition(&self) -> &Definition {
        self.1.as_deref().unwrap_or(&self.0.parts.definition)
    }

    /// The same tool under another policy.
    pub(crate) fn with_policy(self, mut policy: Policy) -> Self {
        policy.confirm |= self.definition().implies_confirm();
        let definition = self.definition().clone().with_policy(policy);
        Self(self.0, Some(Arc::new(definition)))
    }

    pub(crate) fn context_use(&self) -> ContextUse {
        self.0.parts.context_use
    }

    /// The tool, followed by the completions that were declared with it.
    pub(crate) fn with_completions(self) -> impl Iterator<Item = Self> {
        let completions = self.0.parts.body.completions().to_vec();
        std::iter::once(self).chain(completions)
    }

    pub(crate) fn origin(&self) -> &str {
        &self.0.parts.origin
    }

    /// A sentence for each service that the tool needs and was not given.
    pub(crate) fn missing_services(&self, services: &Services) -> impl Iterator<Item = String> {
        let missing = self
            .0
            .parts
            .needs
            .iter()
            .filter(|need| !services.meets(need));
        missing.map(move |need| {
            format!(
                "{self} needs a `{}`; give the builder one with `.provide(value)`",
                (need.type_name)()
            )
        })
    }

    pub(crate) fn takes_secrets(&self) -> bool {
        self.0.secrecy.is_some()
    }

    /// The secrets among these arguments, if there are any.
    pub(crate) fn secrets(
        &self,
        arguments: Arguments<'_>,
        hash_key: Option<&Arc<[u8]>>,
    ) -> Option<Arc<SecretArguments>> {
        let secrecy = self.0.secrecy.as_ref()?;
        SecretArguments::find(secrecy, arguments.document(), hash_key.cloned()).map(watched)
    }

    #[inline]
    fn input_checker(&self) -> &Checker {
        self.0.input.get_or_init(|| {
            let mut schema = self.0.parts.definition.input_schema.clone();
            if let Some(hidden) = &self.0.wide_ranges {
                hidden.restore(&mut schema);
            }
            let (checker, mistakes) = Checker::compile(&schema);
            debug_assert!(mistakes.is_empty(), "{self}: {mistakes:?}");
            checker
        })
    }

    /// Reads arguments and holds them to the input schema.
    #[inline]
    pub(crate) fn read<'a>(
        &self,
        input: &'a mut Input<'_>,
        reading: Reading,
        limits: &Limits,
    ) -> Result<Arguments<'a>, ToolError> {
        let document = input.read(reading, limits)?;
        match self
            .input_checker()
            .check(document, reading, limits.of_checking())
        {
            Ok(()) => Ok(Arguments::new(document)),
            Err(issues) => Err(self.refuse(issues, Arguments::new(document), limits)),
        }
    }

    /// Adds what the Rust types refuse in the other arguments, so that one correction is enough.
    #[cold]
    fn refuse(
        &self,
        mut issues: Vec<Issue>,
        arguments: Arguments<'_>,
        limits: &Limits,
    ) -> ToolError {
        let argument = |issue: &Issue| issue.path.split('/').nth(1).map(str::to_owned);
        let refused: Vec<_> = issues.iter().map(argument).collect();
        if issues.len() < limits.issues && !refused.contains(&None) {
            let is_new =
                |issue: &Issue| !issue.path.is_empty() && !refused.contains(&argument(issue));
            issues.extend(self.verify(arguments).into_iter().filter(is_new));
        }
        let is_full = issues.len() >= limits.issues;
        issues.truncate(limits.issues.max(1));
        let secrets = self.secrets(arguments, None);
        let error = ToolError::invalid_arguments(issues).hiding(secrets.as_deref());
        match is_full {
            true => error.with_message(format!(
                "invalid arguments, perhaps more than are listed: the limit `issues` is {}",
                limits.issues
            )),
            false => error,
        }
    }

    /// What the tool's Rust types refuse in arguments that passed the schema.
    pub(crate) fn verify(&self, arguments: Arguments<'_>) -> Vec<Issue> {
        let verify = std::panic::AssertUnwindSafe(|| self.0.parts.body.verify(arguments));
        let panicked = |_| {
            vec![Issue::new(
                "",
                "the tool panicked while reading these arguments",
            )]
        };
        std::panic::catch_unwind(verify).unwrap_or_else(panicked)
    }

    #[inline]
    pub(crate) fn run<'a>(
        &'a self,
        invocation: Invocation<'a>,
    ) -> BoxFuture<'a, Result<Output, ToolError>> {
        self.0.parts.body.run(invocation)
    }

    /// Holds a result to the size limit and the output schema.
    #[inline]
    pub(crate) fn check_result(&self, output: &Output, limits: &Limits) -> Result<(), ToolError> {
        if output.size() > limits.result_bytes {
            return Err(ToolError::limit_exceeded(
                "the tool ran, but its result is too long",
                "result_bytes",
                limits.result_bytes,
            ));
        }
        self.0
            .output
            .as_ref()
            .map_or(Ok(()), |checker| check_output(checker, output, limits))
    }
}

fn check_output(checker: &Checker, output: &Output, limits: &Limits) -> Result<(), ToolError> {
    let checked = match output
        .structured()
        .map(|json| Document::parse(json, MAX_NESTING))
    {
        Some(Ok(mut document)) => {
            checker.check(&mut document, Reading::Exact, limits.of_checking())
        }
        Some(Err(error)) => Err(vec![Issue::new("", error.to_string())]),
        None => Err(vec![Issue::new("", "the result holds no JSON")]),
    };
    let message = "the tool ran, but its result breaks its output schema";
    checked.map_err(|issues| ToolError::new(ErrorKind::InvalidResult, message).with_issues(issues))
}

/// Examples teach the model, so they are held to the exact spelling.
fn example_issues(checker: &Checker, body: Option<&dyn Body>, value: &Value) -> Vec<Issue> {
    let mut document = match Document::from_value(value, MAX_NESTING) {
        Ok(document) => document,
        Err(error) => return vec![Issue::new("", error.to_string())],
    };
    match checker.check(
        &mut document,
        Reading::Exact,
        Limits::default().of_checking(),
    ) {
        Ok(()) => body
            .map(|body| body.verify(Arguments::new(&document)))
            .unwrap_or_default(),
        Err(issues) => issues,
    }
}

/// The tool's name and where it is defined.
impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = self.definition().address.noun();
        write!(f, "{noun} `{}` ({})", self.name(), self.origin())
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
