//! Writes the block back, followed by a static for each tool. An `impl` block cannot hold those.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{ImplItem, Type};

use super::{descriptor, descriptor_name, kept_function};
use crate::model::{Member, Method, Toolset};
use crate::syntax::without_self;

pub fn toolset(toolset: Toolset) -> TokenStream {
    let Toolset {
        mut header,
        owner,
        members,
    } = toolset;
    let (mut statics, mut constants) = (TokenStream::new(), TokenStream::new());
    for (index, member) in members.into_iter().enumerate() {
        header.items.push(ImplItem::Verbatim(match member {
            Member::Other(tokens) => tokens,
            Member::Method(mut method) => {
                if let Some(owner) = &owner {
                    let (hidden, constant) = publish(&method, owner, index);
                    statics.extend(hidden);
                    constants.extend(constant);
                }
                method.tool.callable &= owner.is_some();
                kept_function(&method.tool, &method.function)
            }
        }));
    }
    let published = owner.map(|owner| {
        quote! {
            #[allow(dead_code, clippy::needless_update, clippy::multiple_inherent_impl)]
            const _: () = {
                #statics
                impl #owner { #constants }
            };
        }
    });
    quote!(#header #published)
}

/// A method's static, and the associated constant that names it.
fn publish(method: &Method, owner: &Type, index: usize) -> (TokenStream, TokenStream) {
    let Method { tool, function, .. } = method;
    let hidden = Ident::new(&format!("__METHOD_{index}"), Span::call_site());
    let mut descriptor = descriptor(tool, function, &hidden, method.span);
    if method.names_self {
        descriptor = without_self(descriptor, owner);
    }
    let is_condition = |attribute: &&syn::Attribute| attribute.path().is_ident("cfg");
    let conditions: Vec<_> = function.attributes.iter().filter(is_condition).collect();
    let (name, doc) = descriptor_name(tool, function);
    let (runtime, visibility) = (&tool.runtime, &function.visibility);
    let constant = quote! {
        #(#conditions)*
        #[doc = #doc]
        #visibility const #name: &'static #runtime::Descriptor = &#hidden;
    };
    (quote!(#(#conditions)* #descriptor), constant)
}
