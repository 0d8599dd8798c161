//! A call's result, in the form that is stored for its repeats.

use serde::{Deserialize, Serialize};

use super::{Actions, Content, Output};
use crate::error::ToolError;
use crate::secrets::SecretArguments;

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

    /// The outcome without the call's secret arguments.
    pub(crate) fn hiding(mut self, secrets: Option<&SecretArguments>) -> Self {
        match (&mut self, secrets) {
            (
                Self::Returned {
                    json,
                    blocks,
                    actions,
                },
                Some(secrets),
            ) => {
                *json = secrets.hide_in_json(json);
                for block in blocks {
                    let texts = match block {
                        Content::Text { text } => vec![text],
                        Content::Resource { resource } => {
                            Vec::from_iter(resource.text.iter_mut().chain([&mut resource.uri]))
                        }
                        _ => Vec::new(),
                    };
                    texts
                        .into_iter()
                        .for_each(|text| *text = secrets.hide(text));
                }
                for value in actions.state_delta.values_mut() {
                    if let Ok(hidden) = serde_json::from_str(&secrets.hide_in_json(value.json())) {
                        *value = hidden;
                    }
                }
            }
            (Self::Failed(error), Some(_)) => *error = error.clone().hiding(secrets),
            _ => {}
        }
        self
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
