//! What a running tool can reach.

mod artifacts;
mod calls;
mod locks;
mod memory;
mod state;
