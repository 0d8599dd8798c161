//! Writes JSON without letting NaN or an infinity turn into `null`, as `serde_json` would.

use std::io;

use serde::ser::{self, Error as _, Serialize, Serializer};
use serde_json::Error;
use serde_json::ser::Formatter;

/// One line of JSON for `value`.
#[inline]
pub(crate) fn to_json<T: Serialize + ?Sized>(value: &T) -> Result<String, Error> {
    let mut bytes = Vec::with_capacity(128);
    let mut wrote_null = false;
    let formatter = NullWatch(&mut wrote_null);
    value.serialize(&mut serde_json::Serializer::with_formatter(
        &mut bytes, formatter,
    ))?;
    if wrote_null {
        value.serialize(FloatProbe)?;
    }
    String::from_utf8(bytes).map_err(Error::custom)
}

/// Notes whether a `null` was written, since only then can a float have been lost.
struct NullWatch<'a>(&'a mut bool);

impl Formatter for NullWatch<'_> {
    fn write_null<W: io::Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        *self.0 = true;
        writer.write_all(b"null")
    }

    /// A `RawValue` may be pretty-printed, and a line break would end a message on stdio.
    fn write_raw_fragment<W: io::Write + ?Sized>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        let mut lines = fragment.split(['\n', '\r']);
        lines.try_for_each(|line| writer.write_all(line.as_bytes()))
    }
}

/// Visits a value only to fail on a float that is not finite.
#[derive(Clone, Copy)]
struct FloatProbe;

macro_rules! accept {
    ($value:expr => $output:ty: $($method:ident($($argument:ty),*))*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$output, Error> {
            Ok($value)
        }
    )*};
}

macro_rules! descend {
    ($receiver:ty: $($method:ident($($argument:ty),*))*) => {$(
        fn $method<T: Serialize + ?Sized>(
            self: $receiver,
            $(_: $argument,)*
            value: &T,
        ) -> Result<(), Error> {
            value.serialize(FloatProbe)
        }
    )*};
}

macro_rules! compound {
    ($($kind:ident { $($methods:tt)* })*) => {$(
        impl ser::$kind for FloatProbe {
            type Ok = ();
            type Error = Error;

            descend!(&mut Self: $($methods)*);
            accept!(() => (): end());
        }
    )*};
}

impl Serializer for FloatProbe {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f64(self, value: f64) -> Result<(), Error> {
        if value.is_finite() {
            Ok(())
        } else {
            Err(Error::custom(format!("it holds the number {value}")))
        }
    }

    fn serialize_f32(self, value: f32) -> Result<(), Error> {
        self.serialize_f64(value.into())
    }

    accept! { () => ():
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_none() serialize_unit() serialize_unit_struct(&'static str)
        serialize_unit_variant(&'static str, u32, &'static str)
    }

    accept! { FloatProbe => Self:
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_struct(&'static str, usize) serialize_tuple_struct(&'static str, usize)
        serialize_tuple_variant(&'static str, u32, &'static str, usize)
        serialize_struct_variant(&'static str, u32, &'static str, usize)
    }

    descend! { Self:
        serialize_some() serialize_newtype_struct(&'static str)
        serialize_newtype_variant(&'static str, u32, &'static str)
    }
}

compound! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(&'static str) }
    SerializeStructVariant { serialize_field(&'static str) }
}
