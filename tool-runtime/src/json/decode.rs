//! Deserialising Rust values from a document, without rounding an integer on the way.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer, MapDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};

use super::decimal::Decimal;
use super::document::Document;
use super::node::Node;
use super::view::Json;
use crate::error::{Issue, excerpt};

/// The name under which `Box<RawValue>` asks a deserializer for a value's JSON text.
const RAW_VALUE: &str = "$serde_json::private::RawValue";

impl<'a> Json<'a> {
    /// Deserialises the value. The issue's path starts from here.
    #[inline(always)]
    pub(crate) fn decode<T: Deserialize<'a>>(self) -> Result<T, Issue> {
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
        value.ok_or_else(|| out_of_range(&self.summary(), std::any::type_name::<T>()))
    }
}

/// A number in the narrowest type that loses nothing an integer would keep.
enum Exact {
    Signed(i64),
    Unsigned(u64),
    WideSigned(i128),
    WideUnsigned(u128),
    Float(f64),
}

impl Exact {
    fn read(text: &str) -> Result<Self, DecodeError> {
        let float: f64 = read_float(text)?;
        if float.fract() != 0.0 {
            return Ok(Self::Float(float));
        }
        let exact = Decimal::new(text);
        let signed = exact.to_i128();
        if let Some(value) = signed.and_then(|value| value.try_into().ok()) {
            Ok(Self::Unsigned(value))
        } else if let Some(value) = signed.and_then(|value| value.try_into().ok()) {
            Ok(Self::Signed(value))
        } else if text.contains(['.', 'e', 'E']) || exact == Decimal::new(&format!("{float:e}")) {
            Ok(Self::Float(float))
        } else if let Some(value) = signed {
            Ok(Self::WideSigned(value))
        } else {
            let unsigned = exact.magnitude().filter(|_| !exact.is_negative());
            unsigned
                .map(Self::WideUnsigned)
                .ok_or_else(|| out_of_range(text, "an integer"))
        }
    }
}

/// The nearest float, unless that would be an infinity or a false zero.
#[inline]
fn read_float<F: FromStr + Into<f64> + Copy>(text: &str) -> Result<F, DecodeError> {
    let fits = |float: &F| {
        let float: f64 = (*float).into();
        float.is_finite() && (float != 0.0 || Decimal::new(text).is_zero())
    };
    let float = text.parse().ok().filter(fits);
    float.ok_or_else(|| out_of_range(text, std::any::type_name::<F>()))
}

#[cold]
fn out_of_range(number: &str, target: &str) -> DecodeError {
    DecodeError::custom(format!("{} does not fit in {target}", excerpt(number, 60)))
}

/// Boxed, so that results stay small on the path where nothing fails.
#[derive(Debug)]
pub(crate) struct DecodeError(Box<Issue>);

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
        Node::Number(span) | Node::Rounded(span) => {
            Self::visit_exactly(json.document.text(span), visitor)
        }
        Node::String(span) => visitor.visit_borrowed_str(json.document.text(span)),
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
        Node::String(span) => visitor.visit_borrowed_str(json.document.text(span)),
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

#[cold]
fn mismatch(found: Json<'_>, expected: &dyn de::Expected) -> DecodeError {
    DecodeError::custom(format!("expected {expected}, got {}", found.summary()))
}

struct Items<I>(I);

impl<'de, I: ExactSizeIterator<Item = (usize, Json<'de>)>> de::SeqAccess<'de> for Items<I> {
    type Error = DecodeError;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, DecodeError> {
        let Some((index, item)) = self.0.next() else {
            return Ok(None);
        };
        match seed.deserialize(item) {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(error.under(&index)),
        }
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

struct Members<'de> {
    document: &'de Document<'de>,
    /// A member stays at the front until its value has been read.
    rest: &'de [[Node; 2]],
}

impl<'de> Members<'de> {
    #[inline]
    fn of(object: Json<'de>) -> Self {
        Self {
            document: object.document,
            rest: object.pairs(),
        }
    }

    #[inline]
    fn key(&self, key: Node) -> &'de str {
        self.document.view(key).as_str().unwrap_or_default()
    }
}

impl<'de> de::MapAccess<'de> for Members<'de> {
    type Error = DecodeError;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, DecodeError> {
        let Some(&[key, _]) = self.rest.first() else {
            return Ok(None);
        };
        match seed.deserialize(Key(self.key(key))) {
            Ok(key) => Ok(Some(key)),
            Err(error) => Err(error.under(&self.key(key))),
        }
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(
        &mut self,
        seed: V,
    ) -> Result<V::Value, DecodeError> {
        let Some(&[key, value]) = self.rest.split_off_first() else {
            return Err(DecodeError::custom("a value was read without its key"));
        };
        seed.deserialize(self.document.view(value))
            .map_err(|error| error.under(&self.key(key)))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

/// An object's key, which a map may want as a number, a boolean or an enum.
struct Key<'de>(&'de str);

impl Key<'_> {
    /// Only the plain spelling is taken, or `"1"` and `"01"` would overwrite each other.
    fn parse<T: FromStr + ToString>(&self) -> Result<T, DecodeError> {
        let value = self
            .0
            .parse()
            .ok()
            .filter(|value: &T| value.to_string() == self.0);
        let target = std::any::type_name::<T>();
        value.ok_or_else(|| DecodeError::custom(format!("this key must be a plain {target}")))
    }
}

macro_rules! parse_key {
    ($($method:ident $visit:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
            visitor.$visit(self.parse()?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Key<'de> {
    type Error = DecodeError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        visitor.visit_borrowed_str(self.0)
    }

    parse_key! {
        deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32,
        deserialize_u8 visit_u8, deserialize_u16 visit_u16, deserialize_u32 visit_u32,
        deserialize_i64 visit_i64, deserialize_i128 visit_i128, deserialize_bool visit_bool,
        deserialize_u64 visit_u64, deserialize_u128 visit_u128
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.0))
    }

    forward_to_deserialize_any! {
        f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct
        map struct identifier ignored_any
    }
}
