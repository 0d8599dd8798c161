//! Compiles and runs the Rust snippets of the manual.

#[doc = include_str!("../../docs/context.md")]
mod context {}

#[doc = include_str!("../../docs/policies.md")]
mod policies {}

#[doc = include_str!("../../docs/forms.md")]
mod forms {}

#[doc = include_str!("../../docs/production.md")]
mod production {}

#[doc = include_str!("../../docs/stores.md")]
mod stores {}

#[doc = include_str!("../../docs/built-ins.md")]
mod built_ins {}

#[doc = include_str!("../../docs/arguments.md")]
mod arguments {}

#[doc = include_str!("../../docs/from-rmcp.md")]
mod from_rmcp {}

#[doc = include_str!("../../docs/from-typescript.md")]
mod from_typescript {}
#[doc = include_str!("../../docs/writing-tools.md")]
mod writing_tools {}

#[doc = include_str!("../../docs/browser.md")]
mod browser {}
#[doc = include_str!("../../docs/cli.md")]
mod cli {}

#[doc = include_str!("../../docs/mcp.md")]
mod mcp {}

#[doc = include_str!("../../docs/resources.md")]
mod resources {}

#[doc = include_str!("../../docs/providers.md")]
mod providers {}

#[doc = include_str!("../../docs/importing.md")]
mod importing {}

#[cfg(feature = "vault")]
#[doc = include_str!("../../docs/vault.md")]
mod vault {}

#[cfg(feature = "vault")]
#[doc = include_str!("../../docs/contracts.md")]
mod contracts {}

#[doc = include_str!("../../README.md")]
mod readme {}

#[doc = include_str!("../../docs/audit.md")]
mod audit {}

#[doc = include_str!("../../docs/compatibility.md")]
mod compatibility {}

#[doc = include_str!("../../docs/secrets.md")]
mod secrets {}

#[doc = include_str!("../../docs/tutorial.md")]
mod tutorial {}
