//! The rules around a call.

mod consent;
mod effects;
mod fairness;
mod forms;
mod idempotency;
mod nesting;
mod policies;
mod questions;
