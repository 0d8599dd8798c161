//! The protocol's revisions.

/// In order of publication.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Revision {
    November2024,
    March2025,
    June2025,
    November2025,
    July2026,
}

impl Revision {
    pub(crate) const NEWEST_FIRST: [Self; 5] = [
        Self::July2026,
        Self::November2025,
        Self::June2025,
        Self::March2025,
        Self::November2024,
    ];

    pub(crate) const NEWEST_LEGACY: Self = Self::November2025;

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::NEWEST_FIRST
            .into_iter()
            .find(|revision| revision.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::November2024 => "2024-11-05",
            Self::March2025 => "2025-03-26",
            Self::June2025 => "2025-06-18",
            Self::November2025 => "2025-11-25",
            Self::July2026 => "2026-07-28",
        }
    }

    /// Modern requests stand alone; legacy ones follow an `initialize` handshake.
    pub(crate) fn is_modern(self) -> bool {
        self > Self::NEWEST_LEGACY
    }

    pub(super) fn has_batches(self) -> bool {
        self <= Self::March2025
    }

    pub(super) fn has_audio(self) -> bool {
        self >= Self::March2025
    }
}
