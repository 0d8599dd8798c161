//! Everything about a tool that a model or a policy sees, apart from its parameters.

use proc_macro2::{Span, TokenStream};
use syn::LitStr;
use syn::ext::IdentExt;
use tool_runtime_rules::{Hints, Policy};

use super::options::ToolOptions;
use super::{Example, Parameter, names, policy};
use crate::faults::Faults;
use crate::syntax::{Function, Written, doc_text};

pub struct Interface {
    /// The name and where it is written, unless it was refused.
    pub name: Option<(String, Span)>,
    pub description: Option<TokenStream>,
    pub tags: Vec<LitStr>,
    pub similes: Vec<LitStr>,
    pub examples: Vec<Example>,
    pub hints: Hints,
    pub policy: Policy,
}

impl Interface {
    /// `complete` says that `parameters` lacks none.
    pub fn read(
        mut options: ToolOptions,
        written: &Written,
        function: &Function,
        (parameters, complete): (&mut [Parameter], bool),
        faults: &mut Faults,
    ) -> Self {
        let ident = &function.signature.ident;
        let name = match written.has("name") {
            true => (options.name.as_ref()).map(|name| (name.value(), name.span())),
            false => Some((ident.unraw().to_string(), ident.span())),
        };
        let name = faults.check(name, |(name, span)| {
            names::check_tool_name(&name, span).map(|()| (name, span))
        });

        let description = match written.has("description") {
            true => faults.check(options.description.take(), |text| text.non_empty("description")),
            false => faults.keep(doc_text(&function.attributes).ok_or_else(|| {
                let message = r#"a model picks tools by their descriptions; add a `///` comment, or `description = ".."`"#;
                syn::Error::new(ident.span(), message)
            })),
        };

        let rename = |case| names::rename_all(case, parameters);
        let renamed = faults.check(options.rename_all.as_ref(), rename);
        names::check_argument_names(parameters, faults);

        let examples = (options.example.iter())
            // Without the right names, every example would look wrong.
            .filter(|_| renamed.is_some() || !written.has("rename_all"))
            .filter_map(|list| Example::read(list, parameters, complete, faults))
            .collect();
        let (hints, policy) = policy::read(&options, written, faults);
        Self {
            name,
            description,
            tags: options.tags.unwrap_or_default(),
            similes: options.similes.unwrap_or_default(),
            examples,
            hints,
            policy,
        }
    }
}
