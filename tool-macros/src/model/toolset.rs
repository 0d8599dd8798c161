//! An `impl` block, some of whose functions are tools, resources or prompts.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Attribute, ItemImpl, Meta, Path, Type};

use super::options::ToolsetOptions;
use super::{Kind, Place, Tool};
use crate::faults::Faults;
use crate::syntax::{Block, Function, Item, OptionList, types};

pub struct Toolset {
    pub header: ItemImpl,
    /// The block's type, unless the block cannot hold tools.
    pub owner: Option<Type>,
    pub members: Vec<Member>,
}

pub enum Member {
    Method(Box<Method>),
    Other(TokenStream),
}

pub struct Method {
    pub tool: Tool,
    pub function: Function,
    /// Where its attribute is written.
    pub span: Span,
    /// Whether its types or options may say `Self`.
    pub names_self: bool,
}

impl Toolset {
    /// Reads the tools, and takes our attributes off the block's functions.
    pub fn read(options: TokenStream, block: Block, faults: &mut Faults) -> Self {
        let (options, _) = ToolsetOptions::read(options, faults);
        let Block { header, items } = block;
        let is_sound = check_header(&header, faults);
        let owner = types::with_lifetime(&header.self_ty, "'static");
        let members = items.into_iter().map(|item| match item {
            Item::Function(function) => member(*function, &owner, options.runtime.as_ref(), faults),
            Item::Other(tokens) => Member::Other(tokens),
        });
        Self {
            members: members.collect(),
            owner: is_sound.then_some(owner),
            header,
        }
    }
}

fn check_header(header: &ItemImpl, faults: &mut Faults) -> bool {
    if let Some((name, _)) = &header.trait_ {
        faults.on(name, "tools go in the type's own `impl` block; move them and `#[toolset]` there, and let them call the trait's methods");
    } else if let Some(generic) = header.generics.params.first() {
        faults.on(generic, "a toolset is found by its one type, so its `impl` cannot be generic; write it for a concrete type, such as `impl Server<Sqlite>`, or hold an `Arc<dyn Trait>`");
    } else {
        return true;
    }
    false
}

fn kind_of(attribute: &Attribute) -> Option<Kind> {
    let name = &attribute.path().segments.last()?.ident;
    Kind::ALL.into_iter().find(|kind| name == kind.noun())
}

fn member(
    mut function: Function,
    owner: &Type,
    runtime: Option<&Path>,
    faults: &mut Faults,
) -> Member {
    let kind = function.attributes.iter().find_map(kind_of);
    let is_ours = |attribute: &mut Attribute| kind_of(attribute).is_some();
    let ours: Vec<_> = function.attributes.extract_if(.., is_ours).collect();
    let (Some(kind), [attribute, others @ ..]) = (kind, &ours[..]) else {
        return Member::Other(function.into_token_stream());
    };
    for other in others {
        faults.on(other, "a method is published once; remove this attribute");
    }
    let options = match &attribute.meta {
        Meta::Path(_) => TokenStream::new(),
        Meta::List(list) => list.tokens.clone(),
        Meta::NameValue(_) => {
            faults.on(attribute, "options go in parentheses, after the name");
            TokenStream::new()
        }
    };
    if function.body.is_none() {
        let message = "a method needs a body; a definition goes outside the `impl` block";
        faults.on(&function.signature.ident, message);
        return Member::Other(TokenStream::new());
    }
    let names_self = function.names_self() || options.to_string().contains("Self");
    let place = Place::Toolset { owner, runtime };
    Member::Method(Box::new(Method {
        tool: Tool::read(kind, options, &mut function, place, faults),
        function,
        span: attribute.path().span(),
        names_self,
    }))
}
