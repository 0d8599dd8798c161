//! A definition's signature as a type, which each implementation is compared with.

use std::marker::PhantomData;

use super::refuse;
use crate::annotated::Descriptor;

/// What a `#[tool]` without a body gives to `#[tool(implements = ..)]`.
///
/// `Parameters` is a list of the form `(First, (Second, End))`.
pub struct Signature<Parameters, Returns> {
    definition: &'static Descriptor,
    names: &'static [&'static str],
    types: PhantomData<fn(Parameters) -> Returns>,
}

pub struct End;

#[doc(hidden)]
impl<Parameters: List, Returns> Signature<Parameters, Returns> {
    pub const fn new(definition: &'static Descriptor, names: &'static [&'static str]) -> Self {
        Self {
            definition,
            names,
            types: PhantomData,
        }
    }

    /// Checks the next parameter, and leaves the rest.
    #[track_caller]
    pub const fn parameter<T: Matches<Parameters::First, Parameters::Place>>(
        self,
        name: &str,
    ) -> Signature<Parameters::Rest, Returns> {
        match self.names {
            [expected, rest @ ..] if same_text(expected, name) => {
                Signature::new(self.definition, rest)
            }
            [expected, ..] => refuse(&[
                "the definition has `",
                expected,
                "` here; keep its names and their order",
            ]),
            [] => refuse(&["the definition has no such parameter; remove it, or add it there"]),
        }
    }

    /// Checks that no parameter is left, and that the function succeeds with the right type.
    #[track_caller]
    pub const fn end<R, T: Succeeds<Returns, Form>, E, Form>(
        self,
        _split: fn(R) -> Result<T, E>,
    ) -> &'static Descriptor {
        if let [missing, ..] = self.names {
            refuse(&[
                "the definition also has the parameter `",
                missing,
                "`; add it",
            ]);
        }
        self.definition
    }
}

const fn same_text(left: &str, right: &str) -> bool {
    let (mut left, mut right) = (left.as_bytes(), right.as_bytes());
    while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right)
        && *a == *b
    {
        (left, right) = (left_rest, right_rest);
    }
    left.is_empty() && right.is_empty()
}

pub trait List {
    type First;
    type Rest: List;
    /// `End` once the list is used up.
    type Place;
}

impl<First, Rest: List> List for (First, Rest) {
    type First = First;
    type Rest = Rest;
    type Place = ();
}

impl List for End {
    type First = ();
    type Rest = Self;
    type Place = Self;
}

#[diagnostic::on_unimplemented(
    message = "the definition takes `{Defined}` here, but this is `{Self}`",
    label = "write `{Defined}`"
)]
pub trait Matches<Defined, Place> {}

#[diagnostic::do_not_recommend]
impl<T> Matches<T, ()> for T {}

/// A parameter too many is reported by its name.
#[diagnostic::do_not_recommend]
impl<T> Matches<(), End> for T {}

#[diagnostic::on_unimplemented(
    message = "the definition returns `{Returns}`, but this gives `{Self}`",
    label = "return the definition's type",
    note = "only the error type is each implementation's own"
)]
pub trait Succeeds<Returns, Form> {}

pub enum Plain {}
pub enum Fallible {}

#[diagnostic::do_not_recommend]
impl<T> Succeeds<T, Plain> for T {}

#[diagnostic::do_not_recommend]
impl<T, E> Succeeds<Result<T, E>, Fallible> for T {}
