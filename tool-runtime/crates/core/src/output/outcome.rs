//! A call's result, in the form that is stored for its repeats.

use serde::{Deserialize, Serialize};

use super::{Actions, Content, Output};
use crate::error::ToolError;

/// Its JSON is part of the stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    /// The call has begun, and has no result yet.
    Started,
    Returned {
        json: String,
        blocks: Vec<Content>,
        actions: Actions,
    },
    Failed(ToolError),
}

impl Outcome {
    pub(crate) fn of(result: Result<&Output, &ToolError>) -> Self {
        match result {
            Ok(output) => Self::returned(output, output.actions()),
            Err(error) => Self::Failed(error.clone()),
        }
    }

    pub(crate) fn returned(output: &Output, actions: &Actions) -> Self {
        Self::Returned {
            json: output.structured().unwrap_or_default().to_owned(),
            blocks: output.blocks().to_vec(),
            actions: actions.clone(),
        }
    }

    pub(crate) fn into_result(self) -> Option<Result<Output, ToolError>> {
        match self {
            Self::Started => None,
            Self::Returned {
                json,
                blocks,
                actions,
            } => {
                let output = Output::from_json(json).with_actions(actions);
                Some(Ok(match blocks.is_empty() {
                    true => output,
                    false => output.with_blocks(blocks),
                }))
            }
            Self::Failed(error) => Some(Err(error)),
        }
    }
}
