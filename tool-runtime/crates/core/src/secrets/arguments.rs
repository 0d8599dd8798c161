//! The arguments of one call that its schema marks as secret.

use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, OnceLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::REDACTED;
use super::redactor::spellings;
use crate::digest::stretched;
use crate::json::Document;
use crate::rewrite::replace_text;
use crate::schema::Secrecy;

/// Messages cut long values short, so any stretch of a secret that is this long is hidden.
const STRETCH: usize = 12;
/// A shorter secret is hidden only where it stands alone, or the gaps in other words would spell it.
const WORD: usize = 6;

/// Hides a call's secrets in whatever is shown, logged or stored.
pub(crate) struct SecretArguments {
    /// Both as canonical JSON.
    whole: String,
    masked: String,
    values: HashSet<String>,
    hash_key: Option<Arc<[u8]>>,
    /// Most calls that succeed never search any text.
    needles: OnceLock<Needles>,
}

/// What to look for, in lower case.
#[derive(Default)]
struct Needles {
    stretches: HashSet<[u8; STRETCH]>,
    short: HashSet<Vec<u8>>,
    /// A bit for each length among `short`.
    lengths: u16,
}

impl SecretArguments {
    /// `None` if the call gives no secret.
    pub(crate) fn find(
        secrecy: &Secrecy,
        arguments: &Document<'_>,
        hash_key: Option<Arc<[u8]>>,
    ) -> Option<Self> {
        let values = HashSet::from_iter(secrecy.secrets(arguments.root()));
        (!values.is_empty()).then(|| Self {
            whole: arguments.root().canonical(),
            masked: secrecy.masked(arguments, REDACTED).root().canonical(),
            values,
            hash_key,
            needles: OnceLock::new(),
        })
    }

    /// The arguments as JSON with sorted keys. Only the secrets' own places are masked, so that a
    /// model cannot hide another argument from a person by also sending it as a secret.
    pub(crate) fn masked(&self) -> &str {
        &self.masked
    }

    /// Stands for `context` and all the arguments, and makes guessing at them slow.
    pub(crate) fn hash(&self, context: &str) -> String {
        let key = self.hash_key.as_deref().unwrap_or_default();
        BASE64_STANDARD.encode(stretched(key, &[context, "\0", &self.whole]))
    }

    /// A JSON pointer without the keys of secret maps. Other keys stay, however alike they are.
    pub(crate) fn hide_in_path(&self, path: &str) -> String {
        let segments = path.split('/').map(|segment| {
            let key = segment.replace("~1", "/").replace("~0", "~");
            match !key.is_empty() && self.values.contains(&key) || key.ends_with('…') {
                true => REDACTED,
                false => segment,
            }
        });
        Vec::from_iter(segments).join("/")
    }

    /// The text without the secrets.
    pub(crate) fn hide(&self, text: &str) -> String {
        self.without(text).unwrap_or_else(|| text.to_owned())
    }

    /// As [`hide`](Self::hide), for JSON, which stays JSON.
    pub(crate) fn hide_in_json(&self, json: &str) -> String {
        replace_text(json, &|text| self.without(text))
    }

    /// The text without the secrets, if it has any.
    pub(crate) fn without(&self, text: &str) -> Option<String> {
        let needles = self.needles.get_or_init(|| Needles::of(&self.values));
        let lower = text.as_bytes().to_ascii_lowercase();
        let (mut hidden, mut copied) = (None::<String>, 0);
        for start in 0..lower.len() {
            let Some(end) = needles.end_of_match(&lower, start) else {
                continue;
            };
            let start = text.floor_char_boundary(start);
            if hidden.is_none() || start > copied {
                hidden
                    .get_or_insert_default()
                    .extend([&text[copied..start], REDACTED]);
            }
            copied = copied.max(text.ceil_char_boundary(end));
        }
        Some(hidden? + &text[copied..])
    }
}

impl Needles {
    fn of(values: &HashSet<String>) -> Self {
        let mut needles = Self::default();
        for value in values {
            let debugged = format!("{value:?}");
            let others = [value.trim(), &debugged[1..debugged.len() - 1]].map(str::to_owned);
            let all: HashSet<_> = spellings(value).into_iter().chain(others).collect();
            for spelling in all
                .into_iter()
                .filter(|spelling| !spelling.trim().is_empty())
            {
                let bytes = spelling.to_ascii_lowercase().into_bytes();
                needles.stretches.extend(bytes.array_windows());
                if bytes.len() < STRETCH {
                    needles.lengths |= 1 << bytes.len();
                    needles.short.insert(bytes);
                }
            }
        }
        needles
    }

    fn end_of_match(&self, text: &[u8], start: usize) -> Option<usize> {
        let rest = &text[start..];
        if rest
            .first_chunk()
            .is_some_and(|stretch| self.stretches.contains(stretch))
        {
            return Some(start + STRETCH);
        }
        let is_inside_word = |at: usize| match text.get(at.wrapping_sub(1)).zip(text.get(at)) {
            Some((left, right)) if left.is_ascii_digit() => right.is_ascii_digit(),
            Some((left, right)) => left.is_ascii_alphabetic() && right.is_ascii_alphabetic(),
            None => false,
        };
        let mut lengths = (1..STRETCH)
            .rev()
            .filter(|length| self.lengths & (1 << length) != 0);
        let length = lengths.find(|&length| {
            rest.get(..length)
                .is_some_and(|found| self.short.contains(found))
                && (length >= WORD || !is_inside_word(start) && !is_inside_word(start + length))
        });
        Some(start + length?)
    }
}

impl fmt::Debug for SecretArguments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.masked)
    }
}
