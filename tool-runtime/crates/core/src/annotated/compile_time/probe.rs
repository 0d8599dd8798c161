//! Asks what kind of type a name stands for, which sees through aliases.
//!
//! `Probe::<T>::X` finds the inherent constant if `T` fits its `impl`, and [`Fallback`]'s if not.

use std::convert::{Infallible, identity};
use std::marker::PhantomData;

use serde::Serialize;

use super::shape::{Known, Shape};
use crate::annotated::call::{Started, start};
use crate::annotated::result::{ByConversion, ByMessage, Failure, Success};
use crate::error::ToolError;
use crate::output::Output;
use crate::platform::MaybeSend;

pub struct Probe<T>(PhantomData<T>);

impl<T: Known> Probe<T> {
    pub const SHAPE: Shape = T::SHAPE;
}

impl<T: Default + Serialize> Probe<T> {
    pub const DEFAULT_JSON: fn() -> Option<String> = || serde_json::to_string(&T::default()).ok();
}

impl<T> Probe<Option<T>> {
    pub const OPTIONAL: bool = true;
}

impl<T, E> Probe<Result<T, E>> {
    pub const SPLIT: fn(Result<T, E>) -> Result<T, E> = identity;
}

impl<T, E: Into<ToolError>> Probe<Result<T, E>> {
    pub const ROUTE: ByConversion = ByConversion;
}

/// A resource's result that is bytes. It holds what replaces `SPLIT`.
pub struct Bytes<R, E>(fn(R) -> Result<Output, E>);

pub struct NotBytes;

impl<R, E> Bytes<R, E> {
    pub const fn or<Split: Copy>(self, _: Split) -> fn(R) -> Result<Output, E> {
        self.0
    }
}

impl NotBytes {
    pub const fn or<Split>(self, split: Split) -> Split {
        split
    }
}

impl Probe<Vec<u8>> {
    pub const BYTES: Bytes<Vec<u8>, Infallible> = Bytes(|bytes| Ok(Output::blob(bytes)));
}

impl<E> Probe<Result<Vec<u8>, E>> {
    pub const BYTES: Bytes<Result<Vec<u8>, E>, E> = Bytes(|bytes| bytes.map(Output::blob));
}

/// Starts a function that takes a tuple of `Services`.
impl<Services: Send + Sync> Probe<Services> {
    #[inline]
    pub fn start<'a, F, R: 'a, T: Success<A> + 'a, E: Failure<Route, B> + 'a, Route, A, B>(
        split: fn(R) -> Result<T, E>,
        route: Route,
        future: F,
    ) -> Started<'a>
    where
        F: Future<Output = R> + 'a,
        F: MaybeSend, // Keep the value in a block that ends before the `.await`, or use a `Send` type.
    {
        start(split, route, future)
    }
}

pub trait Fallback<T> {
    const SHAPE: Shape = Shape::UNKNOWN;
    const DEFAULT_JSON: fn() -> Option<String> = || None;
    const BYTES: NotBytes = NotBytes;
    const OPTIONAL: bool = false;
    const SPLIT: fn(T) -> Result<T, Infallible> = Ok;
    const ROUTE: ByMessage = ByMessage;

    /// A service that threads cannot share is reported once, by `provide`, and not by each tool that
    /// takes it. This is evaluated only for a crate that has no other error.
    fn start<'a, Split, Route, F>(_: Split, _: Route, _: F) -> Started<'a> {
        // It depends on `F`, or an optimised build would evaluate it without any use.
        const {
            assert!(
                size_of::<F>() == usize::MAX,
                "a service must be `Send + Sync`; use `Arc` and `Mutex` in place of `Rc` and `RefCell`"
            )
        };
        unreachable!("no type is that large")
    }
}

impl<T> Fallback<T> for Probe<T> {}
