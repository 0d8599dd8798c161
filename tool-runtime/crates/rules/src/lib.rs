//! What a tool may declare. `#[tool]` enforces these rules at compile time, and the runtime does for
//! tools that are made or changed at run time. Use it through the `tool-runtime` crate.

mod declaration;
mod format;
mod name;
mod policy;
mod uri_template;

pub use declaration::{icon_fault, scope_fault};
pub use format::Format;
pub use name::{MAX_NAME_LENGTH, name_fault};
pub use policy::{Conflict, Hints, Policy, RateLimit};
pub use uri_template::{UriTemplate, Variables};
