//! `#[tool]` and its kin. Use them through the `tool-runtime` crate, which documents them.
//!
//! `syntax` reads tokens, `model` decides what they mean and finds the mistakes, and `expand`
//! writes a static description of the tool. Everything that runs lives in `tool-runtime`.

mod expand;
mod faults;
mod model;
mod syntax;

use proc_macro::TokenStream;

use faults::Faults;
use model::{Kind, Place, Tool, Toolset};
use syntax::{Block, Function};

#[allow(missing_docs, reason = "rustdoc would append it to the re-export's")]
#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    function(Kind::Tool, options, item)
}

#[allow(missing_docs, reason = "rustdoc would append it to the re-export's")]
#[proc_macro_attribute]
pub fn resource(options: TokenStream, item: TokenStream) -> TokenStream {
    function(Kind::Resource, options, item)
}

#[allow(missing_docs, reason = "rustdoc would append it to the re-export's")]
#[proc_macro_attribute]
pub fn prompt(options: TokenStream, item: TokenStream) -> TokenStream {
    function(Kind::Prompt, options, item)
}

fn function(kind: Kind, options: TokenStream, item: TokenStream) -> TokenStream {
    let parsed = syn::parse::<Function>(item.clone());
    expand(parsed, item, |mut function, faults| {
        let is_method = function.signature.receiver().is_some() || function.names_self();
        let mut tool = Tool::read(kind, options.into(), &mut function, Place::Module, faults);
        if !is_method {
            return expand::tool(&tool, &function);
        }
        let message = "this is a method; put `#[toolset]` on its `impl` block, and give the value of `self` to `.provide(..)`";
        faults.on(&function.signature.ident, message);
        tool.callable = false;
        expand::kept_function(&tool, &function)
    })
}

#[allow(missing_docs, reason = "rustdoc would append it to the re-export's")]
#[proc_macro_attribute]
pub fn toolset(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(Block::parse(item.clone().into()), item, |block, faults| {
        expand::toolset(Toolset::read(options.into(), block, faults))
    })
}

/// Whatever is sound is still expanded, so that the compiler's own checks report in the same run.
fn expand<T>(
    parsed: syn::Result<T>,
    item: TokenStream,
    write: impl FnOnce(T, &mut Faults) -> proc_macro2::TokenStream,
) -> TokenStream {
    let mut faults = Faults::default();
    let written = match faults.keep(parsed) {
        Some(parsed) => write(parsed, &mut faults).into(),
        None => item,
    };
    TokenStream::from_iter([faults.into_compile_errors().into(), written])
}
