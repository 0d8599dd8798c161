//! The static data that describes an annotated function.

use std::fmt;
use std::panic::Location;

use tool_runtime_rules::{Hints, Policy};

use super::call::Implementation;
use super::completion::Completion;
use super::parameter::{Parameter, SchemaOf};
use crate::tool;

/// An annotated function, as a registry takes it.
///
/// `#[tool] async fn add` defines one named `ADD_TOOL`, so `.register(&ADD_TOOL)` adds that tool
/// without [`discover!`](crate::discover).
pub struct Descriptor {
    #[doc(hidden)]
    pub module: &'static str,
    #[doc(hidden)]
    pub location: &'static Location<'static>,
    #[doc(hidden)]
    pub contract: Contract,
    /// `None` for a definition, and for code that belongs to the other side.
    #[doc(hidden)]
    pub implementation: Option<Implementation>,
}

pub enum Contract {
    Own(&'static Interface),
    Implements(&'static Descriptor),
}

#[derive(Clone, Copy)]
pub enum Address {
    Tool,
    Resource {
        uri: &'static str,
        mime_type: Option<&'static str>,
    },
    Prompt,
}

impl From<Address> for tool::Address {
    fn from(address: Address) -> Self {
        match address {
            Address::Tool => Self::Tool,
            Address::Resource { uri, mime_type } => Self::Resource {
                uri: uri.into(),
                mime_type: mime_type.map(Into::into),
            },
            Address::Prompt => Self::Prompt,
        }
    }
}

pub struct Interface {
    pub address: Address,
    pub completions: &'static [Completion],
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: &'static [Parameter],
    pub result: Option<SchemaOf>,
    pub tags: &'static [&'static str],
    pub similes: &'static [&'static str],
    pub examples: &'static [Example],
    pub title: Option<&'static str>,
    pub icon: Option<&'static str>,
    /// A JSON object.
    pub meta: Option<&'static str>,
    pub scopes: &'static [&'static str],
    pub hints: Hints,
    pub waives_confirm: bool,
    pub policy: Policy,
}

/// Values are JSON text.
pub struct Example {
    pub input: &'static str,
    pub output: Option<&'static str>,
    pub explanation: Option<&'static str>,
}

impl Interface {
    pub const EMPTY: Self = Self {
        address: Address::Tool,
        completions: &[],
        name: "",
        description: "",
        parameters: &[],
        result: None,
        tags: &[],
        similes: &[],
        examples: &[],
        title: None,
        icon: None,
        meta: None,
        scopes: &[],
        hints: Hints::NONE,
        waives_confirm: false,
        policy: Policy::NONE,
    };
}

impl Descriptor {
    #[doc(hidden)]
    #[track_caller]
    pub const fn at(module: &'static str) -> Self {
        Self {
            module,
            location: Location::caller(),
            contract: Contract::Own(&Interface::EMPTY),
            implementation: None,
        }
    }

    pub(super) fn interface(&self) -> &'static Interface {
        match self.contract {
            Contract::Own(interface) => interface,
            Contract::Implements(definition) => definition.interface(),
        }
    }

    /// The descriptor that holds this one's interface: its definition, or else itself.
    pub(super) fn definition(&self) -> &Self {
        match self.contract {
            Contract::Own(_) => self,
            Contract::Implements(definition) => definition,
        }
    }

    pub(super) fn origin(&self) -> String {
        format!("{}:{}", self.location.file(), self.location.line())
    }
}

/// The tool's name and where it is written.
impl fmt::Debug for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let interface = self.interface();
        let noun = tool::Address::from(interface.address).noun();
        write!(f, "{noun} `{}` ({})", interface.name, self.origin())
    }
}
