//! What differs between a native process and a browser.

#[cfg_attr(target_family = "wasm", path = "wasm.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
mod target;

pub use target::{BoxFuture, MaybeSend};
pub(crate) use target::{Instant, SystemTime, sleep};
