//! Small helpers for text that reaches a model.

mod words;

pub use crate::schema::wording::excerpt;
pub use words::is_unspaced;
pub(crate) use words::words;
