//! One row of a tool's parameter table. Its functions are compiled once for each type.

use std::any::Any;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, DeserializeOwned, Deserializer, Visitor};

use super::compile_time::Constant;
use crate::error::Issue;
use crate::json::Json;

pub(super) type SchemaOf = fn(&mut SchemaGenerator) -> Schema;

#[diagnostic::on_unimplemented(
    message = "a model cannot send a `{Self}`",
    label = "needs `Deserialize` and `JsonSchema`",
    note = "for `Uuid`, `Url` or `DateTime`, turn on that crate's `serde` feature and schemars' `uuid1`, `url2` or `chrono04` feature; other crates have theirs",
    note = "for a type of your own, add `#[derive(serde::Deserialize, schemars::JsonSchema)]`; if it is a service, write `#[inject] name: &Type`"
)]
pub trait Argument: DeserializeOwned + JsonSchema + Any {}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema + Any> Argument for T {}

pub struct Parameter {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) rules: &'static [Rule],
    pub(super) ty: &'static Type,
}

/// An `#[arg]` option. Numbers and defaults are JSON text, which keeps their digits.
#[derive(Clone, Copy)]
pub enum Rule {
    Flatten,
    Secret,
    Min(&'static str),
    Max(&'static str),
    MinOf(&'static Constant),
    MaxOf(&'static Constant),
    MinLen(u64),
    MaxLen(u64),
    Pattern(&'static str),
    Format(&'static str),
    Default(&'static str),
    TypeDefault(TypeDefault),
}

/// A bare `default`: the type's own.
#[derive(Clone, Copy)]
pub struct TypeDefault {
    /// Its JSON, if the type can be serialised.
    json: fn() -> Option<String>,
    pub(super) value: fn() -> Box<dyn Any>,
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default of its own",
    label = "a bare `default` means `Default::default()`",
    note = "add `#[derive(Default)]` to the type, or give the value as JSON: `default = ..`"
)]
pub trait HasDefault: Default + Any {}

#[diagnostic::do_not_recommend]
impl<T: Default + Any> HasDefault for T {}

impl TypeDefault {
    pub const fn of<T: HasDefault>(json: fn() -> Option<String>) -> Self {
        Self {
            json,
            value: || Box::new(T::default()),
        }
    }
}

pub(super) struct Type {
    pub(super) schema: SchemaOf,
    pub(super) is_optional: fn() -> bool,
    pub(super) verify: fn(Json<'_>) -> Result<(), Issue>,
}

impl Parameter {
    pub const fn new<T: Argument>(
        name: &'static str,
        description: &'static str,
        rules: &'static [Rule],
    ) -> Self {
        let ty = &const {
            Type {
                schema: SchemaGenerator::subschema_for::<T>,
                is_optional: || T::deserialize(Absent).is_ok(),
                verify: |value| value.decode::<T>().map(drop),
            }
        };
        Self {
            name,
            description,
            rules,
            ty,
        }
    }

    pub(super) fn is_flattened(&self) -> bool {
        self.rules.iter().any(|rule| matches!(rule, Rule::Flatten))
    }

    /// The default as JSON text, if it has that form.
    pub(super) fn default(&self) -> Option<String> {
        self.rules.iter().find_map(|rule| match rule {
            Rule::Default(json) => Some((*json).to_owned()),
            Rule::TypeDefault(default) => (default.json)(),
            _ => None,
        })
    }

    pub(super) fn type_default(&self) -> Option<TypeDefault> {
        self.rules.iter().find_map(|rule| match rule {
            Rule::TypeDefault(default) => Some(*default),
            _ => None,
        })
    }

    pub(super) fn is_required(&self) -> bool {
        self.default().is_none() && self.type_default().is_none() && !(self.ty.is_optional)()
    }
}

/// A value that is not there. As with a field that serde finds missing, only an `Option` takes it.
struct Absent;

impl<'de> Deserializer<'de> for Absent {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("missing"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        visitor.visit_none()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
