//! Asks what kind of type a name stands for, which sees through aliases.
//!
//! `Probe::<T>::X` finds the inherent constant if `T` fits its `impl`, and [`Fallback`]'s if not.

use std::convert::{Infallible, identity};
use std::marker::PhantomData;

use super::shape::{Known, Shape};
use crate::annotated::result::{ByConversion, ByMessage};
use crate::error::ToolError;

pub struct Probe<T>(PhantomData<T>);

impl<T: Known> Probe<T> {
    pub const SHAPE: Shape = T::SHAPE;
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

pub trait Fallback<T> {
    const SHAPE: Shape = Shape::UNKNOWN;
    const OPTIONAL: bool = false;
    const SPLIT: fn(T) -> Result<T, Infallible> = Ok;
    const ROUTE: ByMessage = ByMessage;
}

impl<T> Fallback<T> for Probe<T> {}
