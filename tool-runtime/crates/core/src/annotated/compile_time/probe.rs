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
    const OPTIONAL: bool = false;
    const SPLIT: fn(T) -> Result<T, Infallible> = Ok;
    const ROUTE: ByMessage = ByMessage;

    /// A service that threads cannot share is reported once, by `provide`, and not by each tool that
    /// takes it. This is evaluated only for a crate that has no other error.
    fn start<'a, Split, Route, F>(_: Split, _: Route, _: F) -> Started<'a> {
        const {
            panic!(
                "a service must be `Send + Sync`; use `Arc` and `Mutex` in place of `Rc` and `RefCell`"
            )
        }
    }
}

impl<T> Fallback<T> for Probe<T> {}
