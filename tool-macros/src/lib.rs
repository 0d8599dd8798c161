//! The `#[tool]` attribute. Use it through the `tool-runtime` crate, which documents it.
//!
//! `syntax` reads tokens, `model` decides what they mean and finds the mistakes, and `expand`
//! writes a static description of the tool. Everything that runs lives in `tool-runtime`.

mod expand;
mod faults;
mod model;
mod syntax;

use proc_macro::TokenStream;

use faults::Faults;
use model::Tool;
use syntax::Function;

#[allow(missing_docs, reason = "rustdoc would append it to the re-export's")]
#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = match syn::parse::<Function>(item.clone()) {
        Ok(function) => function,
        Err(error) => return TokenStream::from_iter([error.into_compile_error().into(), item]),
    };
    // Whatever is sound is still expanded, so that the compiler's own checks report in the same run.
    let mut faults = Faults::default();
    let tool = Tool::read(options.into(), &mut function, &mut faults);
    let mut tokens = faults.into_compile_errors();
    tokens.extend(expand::tool(&tool, &function));
    tokens.into()
}
