//! From what a model sent to values that a tool can trust.

mod checked;
mod envelope;
mod input;

pub use checked::Arguments;
pub use input::Input;
