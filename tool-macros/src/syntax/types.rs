//! The little that a type's spelling can tell. What depends on its meaning is asked of traits.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{GenericArgument, Lifetime, PathArguments, Type, TypeReference, parse_quote_spanned};

/// The type without parentheses, or the invisible ones that `macro_rules!` adds.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => bare(&inner.elem),
        Type::Paren(inner) => bare(&inner.elem),
        _ => ty,
    }
}

pub fn is_named(ty: &Type, name: &str) -> bool {
    matches!(bare(ty), Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == name))
}

pub fn as_reference(ty: &Type) -> Option<&TypeReference> {
    match bare(ty) {
        Type::Reference(reference) => Some(reference),
        _ => None,
    }
}

pub fn is_text_slice(reference: &TypeReference) -> bool {
    reference.mutability.is_none() && is_named(&reference.elem, "str")
}

/// `T`, of a type spelled `wrapper<T>`.
pub fn inside<'a>(ty: &'a Type, wrapper: &str) -> Option<&'a Type> {
    let Type::Path(ty) = bare(ty) else {
        return None;
    };
    let last = ty
        .path
        .segments
        .last()
        .filter(|last| last.ident == wrapper)?;
    let PathArguments::AngleBracketed(generics) = &last.arguments else {
        return None;
    };
    match generics.args.first()? {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    }
}

/// The notable parts of a type, at any depth.
#[derive(Default)]
pub struct Parts<'a> {
    pub references: Vec<&'a TypeReference>,
    pub opaque: Option<&'a syn::TypeImplTrait>,
}

pub fn parts(ty: &Type) -> Parts<'_> {
    let mut parts = Parts::default();
    parts.visit_type(ty);
    parts
}

impl<'a> Visit<'a> for Parts<'a> {
    fn visit_type_reference(&mut self, reference: &'a TypeReference) {
        self.references.push(reference);
        self.visit_type(&reference.elem);
    }

    fn visit_type_impl_trait(&mut self, opaque: &'a syn::TypeImplTrait) {
        self.opaque = Some(opaque);
    }
}

/// The type with `String` for each `&str`: same JSON, and no lifetime to name.
pub fn owned(ty: &Type, runtime: &syn::Path) -> Type {
    struct Own<'a>(&'a syn::Path);
    impl VisitMut for Own<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            if as_reference(ty).is_some_and(is_text_slice) {
                let runtime = self.0;
                *ty = parse_quote_spanned!(ty.span()=> #runtime::String);
            } else {
                syn::visit_mut::visit_type_mut(self, ty);
            }
        }
    }
    let mut ty = ty.clone();
    Own(runtime).visit_type_mut(&mut ty);
    ty
}

/// The type with every lifetime replaced, so that it can be written outside its function.
pub fn with_lifetime(ty: &Type, name: &str) -> Type {
    struct Replace(Lifetime);
    impl VisitMut for Replace {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            *lifetime = self.0.clone();
        }

        fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
            reference.lifetime = Some(self.0.clone());
            self.visit_type_mut(&mut reference.elem);
        }
    }
    let mut ty = ty.clone();
    Replace(Lifetime::new(name, Span::call_site())).visit_type_mut(&mut ty);
    ty
}
