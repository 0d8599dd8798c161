//! Hands tools to a model provider's own API, with any HTTP client.
//!
//! A [`Toolbox`] writes the request, runs the calls in the response, and gives back the messages to
//! append. A [`Dialect`] alone declares and checks tools. With the `streams` feature,
//! `Toolbox::stream` reads a response as it arrives.
//!
//! ```
//! use serde_json::json;
//! use tool_runtime::Registry;
//! use tool_runtime::providers::{Dialect, ProviderError, Toolbox};
//!
//! async fn ask(registry: &Registry, post: impl AsyncFn(String) -> String) -> Result<String, ProviderError> {
//!     let toolbox = Toolbox::new(registry, Dialect::Anthropic);
//!     let settings = json!({ "model": "claude-sonnet-5-5", "max_tokens": 1024 });
//!     let mut history = vec![toolbox.user_message("What is 2 + 3?")];
//!     loop {
//!         let response = post(toolbox.request(&settings, &history)?).await;
//!         let turn = toolbox.run(&response).await?;
//!         history.extend(turn.messages());
//!         if turn.is_final() {
//!             return Ok(turn.text().to_owned());
//!         }
//!     }
//! }
//! ```

mod call;
mod dialect;
mod error;
mod message;
mod report;
mod schema;
#[cfg(feature = "streams")]
mod stream;
mod tool_search;
mod toolbox;
mod turn;
pub mod typescript;
mod wire;

pub use call::ToolCall;
pub use dialect::Dialect;
pub use error::ProviderError;
pub use message::Message;
pub use report::{Finding, Report, Severity};
pub use schema::portable_schema;
#[cfg(feature = "streams")]
pub use stream::TurnStream;
pub use toolbox::Toolbox;
pub use turn::Turn;
