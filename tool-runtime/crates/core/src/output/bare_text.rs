//! Finds a result that is one string, which is the commonest large result and can be written faster.

use std::fmt::Error;

use serde::ser::{Impossible, Serialize, Serializer};

use crate::json::quoted;

/// The JSON of `value`, if it is a string.
#[inline]
pub(super) fn to_json<T: Serialize + ?Sized>(value: &T) -> Option<String> {
    value.serialize(TextOnly).ok()
}

struct TextOnly;

macro_rules! refuse {
    ($($method:ident $(<$generic:ident>)? ($($argument:ty),*) -> $output:ty;)*) => {$(
        #[inline]
        fn $method$(<$generic: Serialize + ?Sized>)?(self, $(_: $argument),*) -> Result<$output, Error> {
            Err(Error)
        }
    )*};
    ($($method:ident($argument:ty))*) => {
        refuse!($($method($argument) -> String;)*);
    };
}

type Never = Impossible<String, Error>;
type Name = &'static str;

impl Serializer for TextOnly {
    type Ok = String;
    type Error = Error;
    type SerializeSeq = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStruct = Never;
    type SerializeStructVariant = Never;

    fn serialize_str(self, text: &str) -> Result<String, Error> {
        Ok(quoted(text))
    }

    refuse! {
        serialize_bool(bool) serialize_char(char) serialize_bytes(&[u8]) serialize_unit_struct(Name)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_f32(f32)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_f64(f64)
    }

    refuse! {
        serialize_none() -> String;
        serialize_unit() -> String;
        serialize_some<T>(&T) -> String;
        serialize_unit_variant(Name, u32, Name) -> String;
        serialize_newtype_struct<T>(Name, &T) -> String;
        serialize_newtype_variant<T>(Name, u32, Name, &T) -> String;
        serialize_seq(Option<usize>) -> Never;
        serialize_map(Option<usize>) -> Never;
        serialize_tuple(usize) -> Never;
        serialize_struct(Name, usize) -> Never;
        serialize_tuple_struct(Name, usize) -> Never;
        serialize_tuple_variant(Name, u32, Name, usize) -> Never;
        serialize_struct_variant(Name, u32, Name, usize) -> Never;
    }
}
