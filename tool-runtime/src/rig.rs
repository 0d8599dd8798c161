//! Hands a registry to a [rig](https://docs.rs/rig) agent.
//!
//! ```
//! # let registry = tool_runtime::Registry::builder().build()?;
//! let caller = tool_runtime::Caller::new().user("u1");
//! let tools = tool_runtime::rig::tools(&registry, caller); // for `agent.dynamic_tools(tools)`
//! # Ok::<(), tool_runtime::BuildError>(())
//! ```

use rig_core::message::{ImageMediaType, MimeType, ToolName, ToolResultContent};
use rig_core::tool::{DynamicTool, ToolErrorKind, ToolExecutionError, ToolOutput};

use crate::providers::portable_schema;
use crate::{Call, Caller, Content, ErrorKind, Output, Registry, ToolError};

/// The registry's present tools that `caller` may use, for `AgentBuilder::dynamic_tools`. Their calls
/// pass the registry's checks and policies as `caller`.
pub fn tools(registry: &Registry, caller: Caller) -> Vec<DynamicTool> {
    let listed = registry.seen_by(&caller).list();
    let tools = listed.iter().map(|tool| {
        let definition = tool.definition();
        let (registry, caller, name) = (registry.clone(), caller.clone(), definition.name.clone());
        DynamicTool::new(
            ToolName::new(&name).expect("a registry has no tool without a name"),
            definition.model_description(),
            portable_schema(&definition.input_schema),
            move |arguments| {
                let (registry, caller, name) = (registry.clone(), caller.clone(), name.clone());
                Box::pin(async move {
                    let result = registry
                        .run(Call::new(name, arguments).caller(caller))
                        .await;
                    result.map_err(failure).and_then(|result| output(&result))
                })
            },
        )
    });
    tools.collect()
}

/// JSON goes as text, which keeps its digits.
fn output(output: &Output) -> Result<ToolOutput, ToolExecutionError> {
    if output.blocks().is_empty() {
        return Ok(ToolOutput::text(output.to_text()));
    }
    let blocks = output.blocks().iter().map(|block| match block {
        Content::Image { data, mime_type }
            if let Some(kind) = ImageMediaType::from_mime_type(mime_type) =>
        {
            ToolResultContent::image_base64(data, Some(kind), None)
        }
        other => ToolResultContent::text(other.to_text()),
    });
    ToolOutput::content(
        output
            .value_text()
            .map(ToolResultContent::text)
            .into_iter()
            .chain(blocks)
            .collect(),
    )
}

fn failure(error: ToolError) -> ToolExecutionError {
    let text = error.to_string();
    let failure = match error.kind() {
        ErrorKind::Denied => ToolExecutionError::refused(text),
        ErrorKind::InvalidArguments => ToolExecutionError::new(ToolErrorKind::InvalidArgs, text),
        ErrorKind::UnknownTool | ErrorKind::NotFound => {
            ToolExecutionError::new(ToolErrorKind::NotFound, text)
        }
        ErrorKind::Timeout => ToolExecutionError::new(ToolErrorKind::Timeout, text),
        ErrorKind::Cancelled => ToolExecutionError::new(ToolErrorKind::Cancelled, text),
        ErrorKind::RateLimited => ToolExecutionError::new(ToolErrorKind::RateLimited, text),
        _ => ToolExecutionError::new(ToolErrorKind::Other, text),
    };
    // The registry has already retried whatever is safe to retry.
    failure.with_retryable(false).with_source(error)
}
