//! Tools in another crate, under strict lints, shadowed prelude names, an older edition and a
//! renamed runtime, with no dependency on serde or schemars.

#![forbid(unsafe_code, missing_docs, unused_imports, unused_qualifications)]
#![deny(
    warnings,
    rust_2018_idioms,
    unreachable_pub,
    unused_results,
    missing_debug_implementations
)]
#![deny(clippy::pedantic, clippy::nursery)]

pub mod definitions;
pub mod methods;
pub mod shadowed;
pub mod strict;

/// Shares a prefix with [`strict`], and must not be discovered with it.
pub mod strictly_private {
    /// Does what nobody asked for.
    #[runtime::tool(crate = runtime)]
    async fn uninvited() {}
}

/// Implements one of the definitions.
pub mod implemented {
    use crate::definitions;

    #[runtime::tool(crate = runtime, implements = definitions::erase_user, server)]
    async fn erase_user(user_id: u32) -> bool {
        user_id > 0
    }
}

/// This crate's own choice of its tools.
pub fn tools() -> runtime::RegistryBuilder {
    runtime::discover!(crate::strict, implemented)
}

/// Has no tools.
pub mod empty {}
