//! JavaScript's exceptions as errors.

use wasm_bindgen::{JsCast, JsValue};

use super::ToolError;

/// Lets a tool use `?` on a browser API. The model sees the exception's message.
impl From<JsValue> for ToolError {
    fn from(thrown: JsValue) -> Self {
        let message = thrown
            .dyn_ref::<js_sys::Error>()
            .map(|error| error.message().into());
        Self::failed(
            message
                .or_else(|| thrown.as_string())
                .unwrap_or_else(|| "JavaScript threw an exception".into()),
        )
    }
}
