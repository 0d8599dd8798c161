//! What JSON the standard library's types take, to check bounds, defaults and examples against.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::num::NonZero;
use std::path::PathBuf;

use super::refuse;

/// A value written in an attribute.
#[derive(Clone, Copy)]
pub enum Literal {
    Null,
    Bool,
    Integer(i128),
    Float(f64),
    Text,
    List,
    Object,
}

#[derive(Clone, Copy)]
pub struct Shape {
    kind: Kind,
    name: &'static str,
    nullable: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    /// A user's type. It passes every check here, and the registry checks it by its schema.
    Unknown,
    Bool,
    Integer {
        min: i128,
        max: i128,
    },
    Float {
        max: f64,
    },
    Text,
    List,
    Map,
}

impl Shape {
    pub const UNKNOWN: Self = Self::new(Kind::Unknown, "");

    const fn new(kind: Kind, name: &'static str) -> Self {
        Self {
            kind,
            name,
            nullable: false,
        }
    }

    #[track_caller]
    pub const fn expect_number(self) {
        let fix = match self.kind {
            Kind::Unknown | Kind::Integer { .. } | Kind::Float { .. } => return,
            Kind::Text | Kind::List | Kind::Map => "use `min_len` and `max_len`",
            Kind::Bool => "remove them",
        };
        refuse(&[
            "`min` and `max` bound a number, but this parameter is `",
            self.name,
            "`; ",
            fix,
        ]);
    }

    #[track_caller]
    pub const fn expect_length(self) {
        let fix = match self.kind {
            Kind::Unknown | Kind::Text | Kind::List | Kind::Map => return,
            Kind::Integer { .. } | Kind::Float { .. } => "use `min` and `max`",
            Kind::Bool => "remove them",
        };
        refuse(&[
            "`min_len` and `max_len` bound text, a list or a map, but this parameter is `",
            self.name,
            "`; ",
            fix,
        ]);
    }

    #[track_caller]
    pub const fn expect_text(self) {
        if !matches!(self.kind, Kind::Unknown | Kind::Text) {
            refuse(&[
                "`pattern` and `format` check text, but this parameter is `",
                self.name,
                "`; remove the option, or take a `String`",
            ]);
        }
    }

    #[track_caller]
    pub const fn expect_struct(self) {
        if !matches!(self.kind, Kind::Unknown) {
            refuse(&[
                "`flatten` offers a struct's fields as parameters, and `",
                self.name,
                "` has none; remove `flatten`",
            ]);
        }
    }

    #[track_caller]
    pub const fn expect_bound(self, value: Literal) {
        self.expect_value(value, "bound");
    }

    #[track_caller]
    pub const fn expect_default(self, value: Literal) {
        self.expect_value(value, "default");
    }

    #[track_caller]
    pub const fn expect_example(self, value: Literal) {
        self.expect_value(value, "example");
    }

    /// Stops with `message` if `low` is above `high`.
    #[track_caller]
    pub const fn expect_order(self, low: Literal, high: Literal, message: &str) {
        let is_above = match (low, high, self.kind) {
            (Literal::Integer(low), Literal::Integer(high), _) => low > high,
            // An `f32` constant is not quite the digits that it was written with.
            (.., Kind::Float { max }) if max == f64::MAX => low.float() > high.float(),
            _ => low.float() as f32 > high.float() as f32,
        };
        if is_above {
            refuse(&[message]);
        }
    }

    #[track_caller]
    pub const fn expect_optional(self, optional: bool, name: &str) {
        if !optional {
            refuse(&[
                "this example lacks the required parameter `",
                name,
                "`; add it",
            ]);
        }
    }

    #[track_caller]
    const fn expect_value(self, value: Literal, role: &str) {
        let fits = match (self.kind, value) {
            (Kind::Integer { min, max }, Literal::Integer(value)) => min <= value && value <= max,
            (Kind::Float { max }, Literal::Float(value)) => value.abs() <= max,
            (_, Literal::Null) if self.nullable => true,
            (Kind::Unknown, _)
            | (Kind::Float { .. }, Literal::Integer(_))
            | (Kind::Bool, Literal::Bool)
            | (Kind::Text, Literal::Text)
            | (Kind::List, Literal::List)
            | (Kind::Map, Literal::Object) => true,
            _ => refuse(&[
                "this ",
                role,
                " does not suit the type `",
                self.name,
                "`; write ",
                self.kind.spelling(),
            ]),
        };
        if !fits {
            refuse(&[
                "this ",
                role,
                " is outside what `",
                self.name,
                "` can hold; change it, or use another type",
            ]);
        }
    }
}

impl Literal {
    const fn float(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
            _ => f64::NAN,
        }
    }
}

impl Kind {
    const fn spelling(self) -> &'static str {
        match self {
            Self::Bool => "`true` or `false`",
            Self::Integer { .. } => "a whole number, such as `5`",
            Self::Float { .. } => "a number, such as `0.5`",
            Self::Text => "text in quotes",
            Self::List => "a list, such as `[1, 2]`",
            Self::Map | Self::Unknown => r#"an object, such as `{"key": 1}`"#,
        }
    }
}

pub trait Known {
    const SHAPE: Shape;
}

impl<T: Known> Known for Option<T> {
    const SHAPE: Shape = Shape {
        nullable: true,
        ..T::SHAPE
    };
}

impl<T: Known + ?Sized> Known for Box<T> {
    const SHAPE: Shape = T::SHAPE;
}

macro_rules! known {
    ($kind:expr => $($name:ident $(<$($generic:ident),*>)?),*) => {$(
        impl $(<$($generic),*>)? Known for $name $(<$($generic),*>)? {
            const SHAPE: Shape = Shape::new($kind, stringify!($name));
        }
    )*};
}

known!(Kind::Bool => bool);
known!(Kind::Float { max: f32::MAX as f64 } => f32);
known!(Kind::Float { max: f64::MAX } => f64);
known!(Kind::Text => String, str, char, PathBuf);
known!(Kind::List => Vec<T>, VecDeque<T>, BTreeSet<T>, HashSet<T, S>);
known!(Kind::Map => BTreeMap<K, V>, HashMap<K, V, S>);

impl Known for Cow<'_, str> {
    const SHAPE: Shape = String::SHAPE;
}

impl<T, const N: usize> Known for [T; N] {
    const SHAPE: Shape = Shape::new(Kind::List, "[T; N]");
}

const fn integer(min: i128, max: u128) -> Kind {
    let max = if max > i128::MAX as u128 {
        i128::MAX
    } else {
        max as i128
    };
    Kind::Integer { min, max }
}

macro_rules! known_integers {
    ($($name:ident)*) => {$(
        known!(integer($name::MIN as i128, $name::MAX as u128) => $name);

        impl Known for NonZero<$name> {
            const SHAPE: Shape = Shape::new(
                integer(Self::MIN.get() as i128, $name::MAX as u128),
                concat!("NonZero<", stringify!($name), ">"),
            );
        }
    )*};
}

known_integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
