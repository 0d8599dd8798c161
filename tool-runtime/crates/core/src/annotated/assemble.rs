//! Turns a descriptor into a tool, with the checks that need its types' schemas.

use serde_json::{Value, json};

use super::call::{Function, Need, Slot};
use super::completion::Completion;
use super::descriptor::{Address, Descriptor, Example, Interface};
use super::input_schema;
use crate::error::Issue;
use crate::limits::Limits;
use crate::schema::Reading;
use crate::schema::generate::{Generated, Generator};
use crate::tool::{self, BuildError, ContextUse, Definition, IntoTool, Parts, Schemas, Tool};

impl IntoTool for &'static Descriptor {
    fn into_tool(self) -> Result<Tool, BuildError> {
        let refuse = |fault| BuildError::new(format!("{self:?}: {fault}"));
        let completions = (self.interface().completions.iter())
            .map(|completion| Tool::assemble(completion_parts(self, completion).map_err(refuse)?));
        let parts = parts(self, completions.collect::<Result<_, _>>()?).map_err(refuse)?;
        let tool = Tool::assemble(parts)?;
        let describe = |issue: &Issue| format!("{tool}: a default is invalid: {issue}");
        BuildError::of(
            default_issues(&tool, self.interface())
                .iter()
                .map(describe)
                .collect(),
        )?;
        Ok(tool)
    }
}

fn parts(descriptor: &'static Descriptor, completions: Vec<Tool>) -> Result<Parts, String> {
    let interface = descriptor.interface();
    let input = input_schema::build(interface.parameters)?;
    let output = output_schema(interface);
    let implementation = descriptor.implementation.as_ref();
    // No Rust type stands behind a client's answer, so all of it is checked.
    let result_has_constraints =
        implementation.is_none() || output.as_ref().is_some_and(|output| output.has_constraints);
    let mut definition = definition(interface, input.schema)?;
    definition.output_schema = output.map(|output| output.schema);
    definition.client_only = implementation.is_none();

    let is_shared = interface.parameters.len() > 1;
    let slots = (interface.parameters.iter().zip(input.fields)).map(|(parameter, fields)| {
        Slot::new(parameter, fields.filter(|own| is_shared || own.is_union()))
    });
    let mut slots: Vec<_> = slots.collect::<Result<_, _>>()?;
    slots.shrink_to_fit();

    // A pending call takes its id from the context.
    let (context_use, needs) = needs(implementation.map_or(&[Need::Context], |own| own.needs))?;
    Ok(Parts {
        definition,
        schemas: Schemas::Generated {
            result_has_constraints,
        },
        context_use,
        needs,
        origin: descriptor.origin(),
        body: Box::new(Function {
            name: interface.name,
            slots,
            implementation,
            completions,
        }),
    })
}

fn completion_parts(of: &Descriptor, completion: &'static Completion) -> Result<Parts, String> {
    let Completion {
        parameter,
        implementation,
    } = completion;
    let Interface {
        name,
        address,
        policy,
        ..
    } = of.interface();
    let address = tool::Address::from(*address);
    let mut definition = Definition::completion(address.uri().unwrap_or(name), parameter.name);
    definition.policy.blocking = policy.blocking;
    definition.policy.timeout = policy.timeout;
    let (context_use, needs) = needs(implementation.needs)?;
    Ok(Parts {
        definition,
        schemas: Schemas::Written,
        context_use,
        needs,
        origin: of.origin(),
        body: Box::new(Function {
            name,
            slots: vec![Slot::new(parameter, None)?],
            implementation: Some(implementation),
            completions: Vec::new(),
        }),
    })
}

fn needs(declared: &[Need]) -> Result<(ContextUse, Vec<tool::Need>), String> {
    let (mut context_use, mut services) = (ContextUse::None, Vec::new());
    for need in declared {
        match *need {
            Need::Service(service) => services.push(service),
            _ if context_use != ContextUse::None => {
                return Err("a tool takes one context; remove the other".into());
            }
            Need::Context => context_use = ContextUse::Read,
            Need::ContextMut => context_use = ContextUse::Write,
        }
    }
    Ok((context_use, services))
}

fn definition(interface: &Interface, input_schema: Value) -> Result<Definition, String> {
    let (name, description) = (interface.name.into(), interface.description.trim().into());
    let mut definition = Definition::taking(name, description, input_schema)
        .with_tags(interface.tags.iter().copied())
        .with_scopes(interface.scopes.iter().copied())
        .with_hints(interface.hints)
        .with_policy(interface.policy.clone())
        .at(interface.address.into());
    definition.similes = interface
        .similes
        .iter()
        .map(|&simile| simile.into())
        .collect();
    let examples = interface
        .examples
        .iter()
        .map(example)
        .collect::<Result<_, _>>();
    definition.examples = examples.map_err(|error| format!("an example: {error}"))?;
    definition.title = interface.title.map(Into::into);
    definition.icon = interface.icon.map(Into::into);
    if let Some(meta) = interface.meta {
        definition.meta = serde_json::from_str(meta).map_err(|error| format!("`meta`: {error}"))?;
    }
    if interface.waives_confirm {
        definition = definition.without_confirm();
    }
    Ok(definition)
}

fn example(example: &Example) -> serde_json::Result<tool::Example> {
    Ok(tool::Example {
        input: serde_json::from_str(example.input)?,
        output: example.output.map(serde_json::from_str).transpose()?,
        explanation: example.explanation.map(Into::into),
    })
}

/// A function that returns `()` has no output schema, and nor has a resource that is text.
fn output_schema(interface: &Interface) -> Option<Generated> {
    let mut generator = Generator::for_output();
    let root = interface.result?(generator.schemars());
    let output = generator.finish(root.into());
    let is_text = matches!(interface.address, Address::Resource { .. })
        && output.schema == json!({ "type": "string" });
    (output.schema["type"] != "null" && !is_text).then_some(output)
}

/// Sends the defaults as one call's arguments, and keeps what is said about them.
fn default_issues(tool: &Tool, interface: &Interface) -> Vec<Issue> {
    let (mut members, mut paths) = (Vec::new(), Vec::new());
    for parameter in interface.parameters {
        let Some(default) = parameter.default() else {
            continue;
        };
        members.push(format!("{}:{default}", Value::from(parameter.name)));
        let mut place = Issue::new("/", "");
        place.nest_under(parameter.name);
        paths.push(place.path);
    }
    if members.is_empty() {
        return Vec::new();
    }
    let arguments = format!("{{{}}}", members.join(","));
    // The required arguments are all missing, which must not crowd out the rest.
    let limits = Limits {
        issues: usize::MAX,
        ..Limits::default()
    };
    let mut issues = match tool.read(&mut arguments.as_str().into(), Reading::Exact, &limits) {
        Ok(arguments) => tool.verify(arguments),
        Err(refusal) => refusal.issues().to_vec(),
    };
    issues.retain(|issue| {
        paths
            .iter()
            .any(|path| format!("{}/", issue.path).starts_with(path))
    });
    issues
}
