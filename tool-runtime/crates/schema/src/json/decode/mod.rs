//! Deserialising Rust values from a document, without rounding an integer on the way.

mod children;
mod number;

use std::any::type_name;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer, MapDeserializer};
use serde::de::{self, Deserializer, Error as _, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};

use super::decimal::Decimal;
use super::node::Node;
use super::view::Json;
use crate::Issue;
use crate::wording::excerpt;
use children::{Items, Members};
use number::{Exact, out_of_range, read_float};

/// The name under which `Box<RawValue>` asks a deserializer for a value's JSON text.
const RAW_VALUE: &str = "$serde_json::private::RawValue";

impl<'a> Json<'a> {
    /// Deserialises the value. The issue's path starts from here.
    #[inline(always)]
    pub fn decode<T: Deserialize<'a>>(self) -> Result<T, Issue> {
        T::deserialize(self).map_err(|error| *error.0)
    }

    /// Visits a number as an integer if it is whole, however it is spelled.
    #[inline(never)]
    fn visit_exactly<V: Visitor<'a>>(text: &str, visitor: V) -> Result<V::Value, DecodeError> {
        match Exact::read(text)? {
            Exact::Signed(value) => visitor.visit_i64(value),
            Exact::Unsigned(value) => visitor.visit_u64(value),
            Exact::WideSigned(value) => visitor.visit_i128(value),
            Exact::WideUnsigned(value) => visitor.visit_u128(value),
            Exact::Float(value) => visitor.visit_f64(value),
        }
    }

    /// The value as an integer type, for the widths that `deserialize_any` may not reach.
    fn wide_integer<T: FromStr>(self) -> Result<T, DecodeError> {
        let value = self.as_decimal().and_then(|n| n.to_string().parse().ok());
        value.ok_or_else(|| out_of_range(&self.summary(), type_name::<T>()))
    }
}

/// Boxed, so that results stay small on the path where nothing fails.
#[derive(Debug)]
pub struct DecodeError(Box<Issue>);

impl DecodeError {
    #[cold]
    fn under(mut self, segment: &dyn Display) -> Self {
        self.0.nest_under(&segment.to_string());
        self
    }
}

impl Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for DecodeError {}

impl de::Error for DecodeError {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        Self(Box::new(Issue::new("", excerpt(&message.to_string(), 500))))
    }
}

/// Methods that expect one kind of node get their own small body, so that each visitor is
/// compiled against that kind alone, and anything else is an error built out of line.
macro_rules! expect {
    ($($method:ident)* => |$json:ident, $visitor:ident| $arms:tt) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $visitor: V) -> Result<V::Value, DecodeError> {
            let $json = self;
            match $json.node $arms
        }
    )*};
}

impl<'de> Deserializer<'de> for Json<'de> {
    type Error = DecodeError;

    expect!(deserialize_any deserialize_bytes deserialize_byte_buf => |json, visitor| {
        Node::Null => visitor.visit_unit(),
        Node::True => visitor.visit_bool(true),
        Node::False => visitor.visit_bool(false),
        Node::Int(value @ 0..) => visitor.visit_u64(value.unsigned_abs()),
        Node::Int(value) => visitor.visit_i64(value),
        Node::Number(span) if wants_digits(type_name::<V::Value>(), json.document.is_decimal(span)) => {
            visitor.visit_str(&Decimal::without_exponent(json.document.text(span)))
        }
        Node::Number(span) | Node::Rounded(span) => {
            Self::visit_exactly(json.document.text(span), visitor)
        }
        Node::Text(span) => visitor.visit_borrowed_str(json.document.text(span)),
        Node::Array(_) => json.deserialize_seq(visitor),
        Node::Object(_) => json.deserialize_map(visitor),
    });

    expect!(
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => |json, visitor| {
        Node::Int(value @ 0..) => visitor.visit_u64(value.unsigned_abs()),
        Node::Int(value) => visitor.visit_i64(value),
        Node::Number(span) | Node::Rounded(span) => match Exact::read(json.document.text(span))? {
            Exact::Signed(value) => visitor.visit_i64(value),
            Exact::Unsigned(value) => visitor.visit_u64(value),
            _ => Err(mismatch(json, &visitor)),
        },
        _ => Err(mismatch(json, &visitor)),
    });

    expect!(deserialize_f64 => |json, visitor| {
        Node::Int(value) => visitor.visit_f64(value as f64),
        Node::Number(span) | Node::Rounded(span) => {
            visitor.visit_f64(read_float(json.document.text(span))?)
        }
        _ => Err(mismatch(json, &visitor)),
    });

    expect!(deserialize_f32 => |json, visitor| {
        Node::Int(value) => visitor.visit_f32(value as f32),
        Node::Number(span) | Node::Rounded(span) => {
            visitor.visit_f32(read_float(json.document.text(span))?)
        }
        _ => Err(mismatch(json, &visitor)),
    });

    expect!(deserialize_bool => |json, visitor| {
        Node::True => visitor.visit_bool(true),
        Node::False => visitor.visit_bool(false),
        _ => Err(mismatch(json, &visitor)),
    });

    expect!(
        deserialize_str deserialize_string deserialize_char deserialize_identifier
        => |json, visitor| {
        Node::Text(span) => visitor.visit_borrowed_str(json.document.text(span)),
        _ => Err(mismatch(json, &visitor)),
    });

    expect!(deserialize_option => |json, visitor| {
        Node::Null => visitor.visit_none(),
        _ => visitor.visit_some(json),
    });

    expect!(deserialize_seq => |json, visitor| {
        Node::Array(_) => {
            let mut items = Items(json.items().enumerate());
            let value = visitor.visit_seq(&mut items)?;
            match items.0.len() {
                0 => Ok(value),
                extra => Err(DecodeError::custom(format!("has {extra} too many items"))),
            }
        }
        _ => Err(mismatch(json, &visitor)),
    });

    expect!(deserialize_map => |json, visitor| {
        Node::Object(_) => visitor.visit_map(Members::of(json)),
        _ => Err(mismatch(json, &visitor)),
    });

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        visitor.visit_i128(self.wide_integer()?)
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        visitor.visit_u128(self.wide_integer()?)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        self.deserialize_map(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        if name == RAW_VALUE {
            return visitor.visit_map(MapDeserializer::new([(name, self.to_string())].into_iter()));
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        match self.as_str() {
            Some(variant) => visitor.visit_enum(BorrowedStrDeserializer::new(variant)),
            None if self.members().len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Members::of(self)))
            }
            None => Err(mismatch(self, &visitor)),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any!(unit unit_struct tuple tuple_struct);
}

/// Whether a type that takes any value should get a number as text. The schema speaks for a decimal
/// inside a flattened struct or an enum, where `target` is only serde's buffer. The name speaks for
/// one whose schema was written by hand.
#[inline]
fn wants_digits(target: &str, schema_says_so: bool) -> bool {
    target.ends_with("Decimal") || schema_says_so && !target.starts_with("serde_json::")
}

#[cold]
fn mismatch(found: Json<'_>, expected: &dyn de::Expected) -> DecodeError {
    DecodeError::custom(format!("expected {expected}, got {}", found.summary()))
}
