//! Small helpers for text that reaches a model.

mod words;

pub use crate::error::excerpt;
pub use words::is_unspaced;
pub(crate) use words::words;
