//! What differs between a native process and a browser.

#[cfg_attr(target_family = "wasm", path = "wasm.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
mod target;

pub use target::{BoxFuture, MaybeSend};
pub(crate) use target::{Instant, SystemTime, sleep};

/// Boxes the future that `make` gives. `Box::pin` builds a future on the stack and then copies all
/// of it, which for a large one costs as much as a small call.
#[inline(always)]
pub fn boxed<F: Future>(make: impl FnOnce() -> F) -> std::pin::Pin<Box<F>> {
    Box::into_pin(Box::write(Box::new_uninit(), make()))
}
