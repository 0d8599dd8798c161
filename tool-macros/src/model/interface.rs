//! Everything about a tool that a model or a policy sees, apart from its parameters.

use proc_macro2::{Span, TokenStream};
use syn::LitStr;
use syn::ext::IdentExt;
use tool_runtime_rules::{Hints, Policy, icon_fault, scope_fault};

use super::options::ToolOptions;
use super::{Example, Kind, Parameter, names, policy};
use crate::faults::Faults;
use crate::syntax::{Function, Json, JsonKind, Written, doc_text};

pub struct Interface {
    /// Where a resource is.
    pub uri: Option<LitStr>,
    pub mime_type: Option<TokenStream>,
    /// The name and where it is written, unless it was refused.
    pub name: Option<(String, Span)>,
    pub description: Option<TokenStream>,
    pub title: Option<TokenStream>,
    pub icon: Option<TokenStream>,
    pub meta: Option<Json>,
    pub scopes: Vec<LitStr>,
    pub tags: Vec<LitStr>,
    pub similes: Vec<LitStr>,
    pub examples: Vec<Example>,
    pub hints: Hints,
    /// Whether `confirm = false` is written.
    pub waives_confirm: bool,
    pub policy: Policy,
}

impl Interface {
    /// `complete` says that `parameters` lacks none.
    pub fn read(
        kind: Kind,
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
        let name = faults.check(name, |(name, span)| match kind {
            Kind::Tool => names::check_tool_name(&name, span).map(|()| (name, span)),
            _ if name.is_empty() => Err(syn::Error::new(span, "`name` is empty; write one")),
            _ => Ok((name, span)),
        });

        let description = match written.has("description") {
            true => faults.check(options.description.take(), |text| text.non_empty("description")),
            false => faults.keep(doc_text(&function.attributes).ok_or_else(|| {
                let reader = if kind == Kind::Tool { "model" } else { "user" };
                let message = format!(r#"a {reader} picks {}s by their descriptions; add a `///` comment, or `description = ".."`"#, kind.noun());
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
        let (hints, policy) = policy::read(kind, &options, written, faults);
        let scopes = options.scopes.unwrap_or_default();
        for scope in &scopes {
            if let Some(message) = scope_fault(&scope.value()) {
                faults.on(scope, message);
            }
        }
        Self {
            uri: None,
            mime_type: faults.check(options.mime_type, |text| text.non_empty("mime_type")),
            name,
            description,
            title: faults.check(options.title, |text| text.non_empty("title")),
            icon: faults.check(options.icon, |text| text.checked(icon_fault)),
            meta: faults.check(options.meta.0, meta),
            scopes,
            tags: options.tags.unwrap_or_default(),
            similes: options.similes.unwrap_or_default(),
            examples,
            hints,
            waives_confirm: options.confirm == Some(false),
            policy,
        }
    }
}

fn meta(tokens: TokenStream) -> syn::Result<Json> {
    let meta: Json = syn::parse2(tokens)?;
    let message = r#"`meta` is a JSON object, without quotes around it: `{"key": "value"}`"#;
    match meta.kind {
        JsonKind::Object(_) => Ok(meta),
        _ => Err(syn::Error::new(meta.span, message)),
    }
}
