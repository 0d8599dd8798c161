//! The rules around a call.

mod audit;
mod consent;
mod effects;
mod fairness;
mod forms;
mod idempotency;
mod nesting;
mod policies;
mod questions;
mod secrets;
