//! The `charset` argument of the tools that read text.

use encoding_rs::Encoding;
use tool_runtime::ToolError;

/// The encoding that a model named, by any of its usual labels.
pub(crate) fn named(label: Option<&str>) -> Result<Option<&'static Encoding>, ToolError> {
    let find = |label: &str| {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            let reason = "no such charset; give one such as windows-1252, shift_jis or utf-16le";
            ToolError::invalid_argument("/charset", reason)
        })
    };
    label
        .filter(|label| !label.is_empty())
        .map(find)
        .transpose()
}
