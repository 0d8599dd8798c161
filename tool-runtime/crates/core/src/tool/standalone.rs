//! The argument checker, for use without a tool.

use serde_json::Value;

use super::build_error::BuildError;
use crate::arguments::Input;
use crate::error::ToolError;
use crate::json::Document;
use crate::limits::Limits;
use crate::schema::{Checker, Reading};

/// A compiled JSON Schema that reads values as a registry reads arguments, under the default
/// limits. It suits a model's structured output, for one.
///
/// ```
/// use serde_json::json;
/// use tool_runtime::{Reading, Schema};
///
/// let schema = Schema::new(&json!({ "type": "array", "items": { "type": "integer" } }))?;
/// assert_eq!(schema.check(r#"[1, "2"]"#, Reading::Tolerant)?, "[1,2]");
/// assert!(schema.check(r#"[1, "2"]"#, Reading::Exact).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Schema(Checker);

impl Schema {
    /// Compiles a schema.
    ///
    /// # Errors
    /// When any part of it would go unchecked.
    pub fn new(schema: &Value) -> Result<Self, BuildError> {
        let (checker, unchecked) = Checker::compile(schema);
        BuildError::of(unchecked.iter().map(ToString::to_string).collect())?;
        Ok(Self(checker))
    }

    /// The value as compact JSON, after any conversions.
    ///
    /// # Errors
    /// When it is not JSON, or does not pass.
    pub fn check<'a>(
        &self,
        value: impl Into<Input<'a>>,
        reading: Reading,
    ) -> Result<String, ToolError> {
        let document = self.read(value.into(), reading, &Limits::default())?;
        Ok(document.root().to_string())
    }

    /// As [`check`](Self::check), under other limits and without writing the value out.
    ///
    /// # Errors
    /// As for [`check`](Self::check).
    pub fn read<'a>(
        &self,
        value: Input<'a>,
        reading: Reading,
        limits: &Limits,
    ) -> Result<Document<'a>, ToolError> {
        let mut document = value.parse(reading, limits)?;
        let checked = self.0.check(&mut document, reading, limits.of_checking());
        checked.map_err(ToolError::invalid_arguments)?;
        Ok(document)
    }
}
