//! How literally values are read.

/// How literally arguments are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reading {
    /// A spelling with exactly one meaning, such as `"42"` for an integer, gives the clean value.
    #[default]
    Tolerant,
    /// Only JSON that is valid against the schema as it stands.
    Exact,
}
