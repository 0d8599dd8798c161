//! Typed values to stored bytes and back.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{ErrorKind, ToolError};

const MAX_VALUE_BYTES: usize = 64 << 20;

pub(crate) fn encode(name: &str, value: &(impl Serialize + ?Sized)) -> Result<Vec<u8>, ToolError> {
    let bytes = crate::output::to_json(value)
        .map(String::into_bytes)
        .map_err(|error| {
            ToolError::failed(format!(
                "the value for {name:?} cannot be stored as JSON: {error}"
            ))
        })?;
    check_size(name, bytes.len())?;
    Ok(bytes)
}

pub(crate) fn decode<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T, ToolError> {
    // Serde's message quotes the value, which may be a secret, so it is kept for the operator.
    serde_json::from_slice(bytes).map_err(|error| {
        let wanted = std::any::type_name::<T>();
        ToolError::failed(format!(
            "the value stored under {name:?} cannot be read as {wanted}"
        ))
        .with_source(error)
    })
}

pub(super) fn check_size(name: &str, bytes: usize) -> Result<(), ToolError> {
    if bytes > MAX_VALUE_BYTES {
        let message = format!(
            "the value for {name:?} has {bytes} bytes; a stored value may have {MAX_VALUE_BYTES}"
        );
        return Err(ToolError::new(ErrorKind::LimitExceeded, message));
    }
    Ok(())
}
