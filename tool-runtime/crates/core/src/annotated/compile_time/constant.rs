//! A bound that is a constant's name or a constant expression, of any number type.

use std::fmt;

use super::{Literal, refuse};

#[diagnostic::on_unimplemented(
    message = "a bound is a number, but this is `{Self}`",
    label = "write a number, or a constant of a number type"
)]
pub trait Number: Copy {
    /// `Self`, which the compiler does not know for any other type.
    type Checked;

    const KIND: Kind;
}

#[derive(Clone, Copy)]
pub enum Kind {
    Integer,
    Single,
    Double,
}

macro_rules! numbers {
    ($kind:ident: $($number:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Number for $number {
            type Checked = Self;

            const KIND: Kind = Kind::$kind;
        }
    )*};
}

numbers!(Integer: u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
numbers!(Single: f32);
numbers!(Double: f64);

#[derive(Clone, Copy)]
pub struct Constant {
    kind: Kind,
    integer: i128,
    float: f64,
}

impl Constant {
    /// Gives `value` back. Casting the result adds no error to the one about a value that is no number.
    pub const fn checked<T: Number>(_value: T, again: T::Checked) -> T::Checked {
        again
    }

    /// A constant cannot call a trait's method, so generated code casts the value both ways.
    pub const fn new<T: Number>(_value: T, integer: i128, float: f64) -> Self {
        let has_wrapped = integer < 0 && float > 0.0;
        Self {
            kind: T::KIND,
            integer: if has_wrapped { i128::MAX } else { integer },
            float,
        }
    }

    pub const fn literal(self) -> Literal {
        match self.kind {
            Kind::Integer => Literal::Integer(self.integer),
            Kind::Single | Kind::Double => Literal::Float(self.float),
        }
    }

    #[track_caller]
    pub const fn length(self) -> u64 {
        match self.kind {
            Kind::Integer if self.integer as u64 as i128 == self.integer => self.integer as u64,
            _ => refuse(&["a length is a whole number, 0 or more"]),
        }
    }
}

/// The digits that its author wrote, which for an `f32` are not those of the nearest `f64`.
impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Integer => self.integer.fmt(f),
            Kind::Single => (self.float as f32).fmt(f),
            Kind::Double => self.float.fmt(f),
        }
    }
}
