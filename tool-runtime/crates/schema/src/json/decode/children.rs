//! An array's items and an object's members, each adding itself to an error's path.

use std::str::FromStr;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Visitor};
use serde::forward_to_deserialize_any;

use super::DecodeError;
use crate::json::{Document, Json, Node};

pub(super) struct Items<I>(pub(super) I);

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

pub(super) struct Members<'de> {
    document: &'de Document<'de>,
    /// A member stays at the front until its value has been read.
    rest: &'de [[Node; 2]],
}

impl<'de> Members<'de> {
    #[inline]
    pub(super) fn of(object: Json<'de>) -> Self {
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
