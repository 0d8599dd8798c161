//! One row of a tool's parameter table. Its functions are compiled once for each type.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, DeserializeOwned, Deserializer, Visitor};

use crate::error::Issue;
use crate::json::Json;

pub(super) type SchemaOf = fn(&mut SchemaGenerator) -> Schema;

#[diagnostic::on_unimplemented(
    message = "a model cannot send a `{Self}`",
    label = "needs `Deserialize` and `JsonSchema`",
    note = "for `Uuid`, `Url` or `DateTime`, turn on that crate's `serde` feature and schemars' `uuid1`, `url2` or `chrono04` feature; other crates have theirs",
    note = "for a type of your own, add `#[derive(serde::Deserialize, schemars::JsonSchema)]`; if it is a service, write `#[inject] name: &Type`"
)]
pub trait Argument: DeserializeOwned + JsonSchema {}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema> Argument for T {}

pub struct Parameter {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) rules: &'static [Rule],
    pub(super) ty: &'static Type,
}

/// An `#[arg]` option. Numbers and defaults are JSON text, which keeps their digits.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    Flatten,
    Secret,
    Min(&'static str),
    Max(&'static str),
    MinLen(u64),
    MaxLen(u64),
    Pattern(&'static str),
    Format(&'static str),
    Default(&'static str),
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
        self.rules.contains(&Rule::Flatten)
    }

    pub(super) fn default(&self) -> Option<&'static str> {
        self.rules.iter().find_map(|rule| match rule {
            Rule::Default(json) => Some(*json),
            _ => None,
        })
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
