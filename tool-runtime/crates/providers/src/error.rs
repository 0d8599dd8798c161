//! Failures of the exchange with a provider. A failed call is not one: the model is told of that.

use std::fmt;

use super::{Dialect, Report};

/// Why a request could not be written or a response could not be read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ProviderError {
    /// The dialect cannot declare these tools. The report holds only what is unsupported.
    Unsupported(Report),
    /// The request cannot be built from what was given.
    InvalidRequest(String),
    /// The provider answered with an error of its own, which this repeats.
    Refused(String),
    /// A streamed response ended before its final event. No call was run, so send the request again.
    Interrupted,
    /// The response does not have this dialect's shape. No call was run.
    InvalidResponse {
        /// The dialect that was expected.
        dialect: Dialect,
        /// What is wrong.
        reason: String,
    },
}

impl fmt::Display for ProviderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported(report) => report.fmt(f),
            Self::InvalidRequest(reason) => f.write_str(reason),
            Self::Refused(message) => write!(f, "the provider answered with an error: {message}"),
            Self::Interrupted => f.write_str("the stream ended before its final event"),
            Self::InvalidResponse { dialect, reason } => {
                write!(f, "not a response in the {dialect} dialect: {reason}")
            }
        }
    }
}

impl std::error::Error for ProviderError {}
