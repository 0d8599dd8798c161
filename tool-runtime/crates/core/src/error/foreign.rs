//! Tells whoever writes `?` on another crate's error what to write instead.

use super::ToolError;

/// No type has this trait. It is here for the compiler's message.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not convert to `ToolError` by itself",
    label = "add `.map_err(ToolError::from_error)` before the `?`",
    note = "write `.map_err(ToolError::from_error)?`, or return this error or `anyhow::Error` from the tool"
)]
pub trait ConvertedByFromError {
    fn convert(self) -> ToolError;
}

#[doc(hidden)]
impl<E: ConvertedByFromError> From<E> for ToolError {
    fn from(error: E) -> Self {
        error.convert()
    }
}
