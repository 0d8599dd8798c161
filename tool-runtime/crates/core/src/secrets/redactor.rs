use std::fmt;
use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::{REDACTED, json, text};

/// Shorter settings and parts of URLs are words such as `true` or `v3`, which occur in any text.
const MIN_KEY_LEN: usize = 6;
const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Replaces secrets in text with `[redacted]`, and leaves the rest as it is.
///
/// It hides the values that it is told of, wherever they stand. It recognises others by their
/// place or shape: a URL's userinfo, a value whose name is like `password` or `X-Api-Key` in a
/// query, JSON, headers or code, and the key formats of common services. A secret with no telling
/// name or shape cannot be recognised.
///
/// ```
/// use tool_runtime::secrets::Redactor;
///
/// let redactor = Redactor::new().secret("hunter2");
/// assert_eq!(
///     redactor.redact("hunter2 may not GET /orders?page=2&api_key=abc"),
///     "[redacted] may not GET /orders?page=2&api_key=[redacted]",
/// );
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Redactor {
    known: Vec<String>,
}

impl Redactor {
    /// A redactor that has been told of no secret yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Hides this value, also where it is escaped for a URL or for JSON.
    pub fn secret(mut self, value: &str) -> Self {
        for spelling in spellings(value) {
            if !spelling.is_empty() && !self.knows(&spelling) {
                self.known.push(spelling);
            }
        }
        self
    }

    /// Hides a value that may be a secret, such as an environment variable's, unless it is shorter
    /// than six bytes.
    pub fn setting(self, value: &str) -> Self {
        if value.len() < MIN_KEY_LEN {
            self
        } else {
            self.secret(value)
        }
    }

    /// Hides a header's value, but for a scheme such as `Bearer`.
    pub fn header(self, value: &str) -> Self {
        let last_word = value.split_whitespace().last().unwrap_or_default();
        self.setting(text::without_scheme(value.trim()))
            .setting(last_word)
    }

    /// Hides every part of a URL that may be a key. Providers put them in the host and path too.
    pub fn url(mut self, url: &str) -> Self {
        let decoded = |part| percent_decode_str(part).decode_utf8_lossy();
        let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        if let Some((userinfo, _)) = authority.rsplit_once('@')
            && let Some((_, password)) = userinfo.split_once(':')
        {
            self = self.secret(password).secret(&decoded(password));
        }
        let (address, query) = rest.split_once(['?', '#']).unwrap_or((rest, ""));
        let values = query
            .split(['&', '#'])
            .map(|pair| match pair.split_once('=') {
                Some((_, value)) if !value.trim_matches('=').is_empty() => value,
                _ => pair,
            });
        let parts = address.split(['/', ':', '@', '=']).chain(values);
        parts.fold(self.setting(url), |redactor, part| {
            redactor.setting(part).setting(&decoded(part))
        })
    }

    /// The text without its secrets. JSON stays JSON, with its layout and every digit.
    pub fn redact(&self, text: &str) -> String {
        json::redact(self, text, 0)
    }

    /// Removes the secrets from a JSON value, and from any JSON, URL or code inside its strings.
    pub fn redact_value(&self, value: &mut Value) {
        let redacted = json::redact_document(self, &value.to_string(), 0);
        *value = redacted
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_else(|| REDACTED.into());
    }

    pub(super) fn knows(&self, value: &str) -> bool {
        self.known.iter().any(|secret| secret == value)
    }

    /// Redacts text that is not JSON. Secrets that overlap become one, so no part of either is left.
    pub(super) fn redact_plain(&self, text: &str) -> String {
        let known = self
            .known
            .iter()
            .flat_map(|secret| text.match_indices(secret));
        let mut secrets: Vec<Range<usize>> = text::find_secrets(text);
        secrets.extend(known.map(|(start, secret)| start..start + secret.len()));
        secrets.sort_by_key(|secret| secret.start);
        let (mut redacted, mut copied) = (String::new(), 0);
        for secret in secrets {
            if secret.start >= copied {
                redacted.extend([&text[copied..secret.start], REDACTED]);
            }
            copied = copied.max(secret.end);
        }
        redacted + &text[copied..]
    }
}

/// A value as it is, and escaped for JSON and for a URL.
pub(super) fn spellings(value: &str) -> [String; 3] {
    let quoted = Value::from(value).to_string();
    [
        value.to_owned(),
        quoted[1..quoted.len() - 1].to_owned(),
        utf8_percent_encode(value, ESCAPED_IN_URLS).to_string(),
    ]
}

impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Redactor").finish_non_exhaustive()
    }
}
