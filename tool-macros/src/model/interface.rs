//! Everything about a tool that a model or a policy sees, apart from its parameters.

use proc_macro2::{Span, TokenStream};
use syn::LitStr;
use syn::ext::IdentExt;

use super::{Example, Parameter, Policy, names};
use crate::faults::Faults;
use crate::syntax::{Function, Setting, doc_text};

pub struct Interface {
    /// The name and where it is written, unless it was refused.
    pub name: Option<(String, Span)>,
    pub description: Option<TokenStream>,
    pub tags: Vec<LitStr>,
    pub similes: Vec<LitStr>,
    pub examples: Vec<Example>,
    pub policy: Policy,
}

impl Interface {
    pub fn read(
        options: &[Setting],
        function: &Function,
        parameters: &mut [Parameter],
        complete: bool,
        faults: &mut Faults,
    ) -> Self {
        let option = |name: &str| options.iter().find(|option| option.name == name);
        let ident = &function.signature.ident;

        let name = match option("name") {
            Some(option) => option
                .value::<LitStr>(r#""get_weather""#)
                .map(|name| (name.value(), name.span())),
            None => Ok((ident.unraw().to_string(), ident.span())),
        };
        let name =
            faults.keep(name.and_then(|(name, span)| {
                names::check_tool_name(&name, span).map(|()| (name, span))
            }));

        let description = faults.keep(match option("description") {
            Some(option) => option.text(),
            None => doc_text(&function.attributes).ok_or_else(|| {
                let message = r#"a model picks tools by their descriptions; add a `///` comment, or `description = ".."`"#;
                syn::Error::new(ident.span(), message)
            }),
        });

        let renamed = option("rename_all").is_none_or(|option| {
            let case = option.value(r#""camelCase""#);
            faults
                .keep(case.and_then(|case| names::rename_all(&case, parameters)))
                .is_some()
        });
        names::check_argument_names(parameters, faults);

        let mut strings = |name| {
            option(name)
                .and_then(|option| faults.keep(option.strings()))
                .unwrap_or_default()
        };
        let (tags, similes) = (strings("tags"), strings("similes"));
        let examples = options
            .iter()
            // Without the right names, every example would look wrong.
            .filter(|option| option.name == "example" && renamed)
            .filter_map(|option| Example::read(option, parameters, complete, faults))
            .collect();
        Self {
            name,
            description,
            tags,
            similes,
            examples,
            policy: Policy::read(options, faults),
        }
    }
}
