//! The values of JSON Schema's `format` that are enforced.

/// A kind of text. Any other `format` is only an annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "JSON Schema defines them")]
pub enum Format {
    Email,
    Uri,
    Uuid,
    Date,
    Time,
    DateTime,
    Hostname,
    Ipv4,
    Ipv6,
}

impl Format {
    /// Every format, with its name in a schema.
    pub const ALL: [(&str, Self); 9] = [
        ("email", Self::Email),
        ("uri", Self::Uri),
        ("uuid", Self::Uuid),
        ("date", Self::Date),
        ("time", Self::Time),
        ("date-time", Self::DateTime),
        ("hostname", Self::Hostname),
        ("ipv4", Self::Ipv4),
        ("ipv6", Self::Ipv6),
    ];

    /// The format of this name, if it is enforced.
    pub fn named(name: &str) -> Option<Self> {
        let found = Self::ALL.into_iter().find(|(known, _)| *known == name);
        found.map(|(_, format)| format)
    }
}
