//! How literally values are read, and within what limits.

/// How literally arguments are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reading {
    /// A spelling with exactly one meaning, such as `"42"` for an integer, gives the clean value.
    #[default]
    Tolerant,
    /// Only JSON that is valid against the schema as it stands.
    Exact,
}

/// What checking one value may cost.
#[derive(Clone, Copy, Debug)]
pub struct CheckLimits {
    /// How deep JSON that is found inside a string may nest.
    pub nesting: usize,
    /// How many issues are reported.
    pub issues: usize,
}
