//! Judges from a value's name, and then from the value, whether it is a secret.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::text::{pattern, without_scheme};

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sensitivity {
    Plain,
    /// A secret if it also looks like a key. `key` names a column as often as a credential.
    Suspect,
    Secret,
}

// These match names as `snake_case` spells them.
static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?: _key | (?: access | api | app | auth | license | priv | private | secret | signing ) _? keys?
            | authori[sz]ation | cookies? | credentials? | mnemonic | secrets? | seed_?phrase | token
            | pass_?(?: code | phrase | words? | wd ) | (?: ^ | _ ) (?: auth | bearer | jwt | otp | pass | pw | pwd )
          )
          (?: _ (?: base | dev | hash | header | hex | live | new | old | prod | production | staging | string
                  | test | v | value ) )* $",
    )
});
static SUSPECT_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?: ^ | _ ) (?: creds | hmac | keys? | pat | salt | sig | signature | tokens ) $
          | (?: ^ | _ ) (?: api_?key | password | secret ) _",
    )
});
/// Keys that usually name a field, but may be credentials.
static FIELD_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?: ^ | _ ) (?: column | data | date | field | group | input | item | join | lookup | match | output
                        | property | response | result | row | session | unique | update ) _key $",
    )
});
static HARMLESS_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?: cache | file | foreign | idempotency | issue | object | partition | primary | project | public | sort ) _key$
          | (?: ^ | _ ) (?: continuation | next | page ) _?token$",
    )
});

/// A template that only says where a value comes from, such as `{{ $env.KEY }}` or `${key}`.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^ (?: (?: \{\{ | \$?\{ ) \s* [A-Za-z_$]
                 (?: [\w$.?] | \(\) | \[\d+\] | [(\[] ['"] [\w\x20-]* ['"] [)\]] [.\[]? )* \s* \}\}?
               | \$[A-Z_]+ ) $"#,
    )
});

impl Sensitivity {
    /// For the name of a field, a variable or a header.
    pub(super) fn of(name: &str) -> Self {
        let words = snake_case(name);
        if HARMLESS_NAME.is_match(words.as_bytes()) {
            Self::Plain
        } else if SECRET_NAME.is_match(words.as_bytes()) && !FIELD_KEY.is_match(words.as_bytes()) {
            Self::Secret
        } else if SUSPECT_NAME.is_match(words.as_bytes()) {
            Self::Suspect
        } else {
            Self::Plain
        }
    }

    /// For the name of a request's parameter, where more names stand for a credential.
    pub(super) fn of_parameter(name: &str) -> Self {
        match snake_case(name).as_str() {
            "appid" | "key" | "sig" | "signature" | "x_amz_signature" => Self::Secret,
            "code" | "session" | "sessionid" | "sid" | "ticket" => Self::Suspect,
            _ => Self::of(name),
        }
    }

    pub(super) fn hides(self, value: &str) -> bool {
        if self == Self::Plain {
            return false;
        }
        let value = without_scheme(value.strip_prefix('=').unwrap_or(value)).trim();
        let is_address = value.len() == 42 && value.starts_with("0x");
        let is_option = matches!(value, "" | "include" | "none" | "omit" | "same-origin");
        if is_option || is_address || REFERENCE.is_match(value.as_bytes()) {
            return false;
        }
        self == Self::Secret || could_be_key(value)
    }

    /// A short number is a count or a flag.
    pub(super) fn hides_number(self, digits: &str) -> bool {
        self == Self::Secret && digits.len() >= 4 && digits.bytes().all(|b| b.is_ascii_digit())
    }
}

/// Whether a list that starts with this word is a header and its value.
pub(super) fn is_secret_header(name: &str) -> bool {
    (name.contains('-') || name.eq_ignore_ascii_case("authorization"))
        && Sensitivity::of(name) == Sensitivity::Secret
}

/// Whether a name says that its value identifies something, and so may look random.
pub(super) fn names_an_id(name: &str) -> bool {
    let words = snake_case(name);
    let last = words.rsplit('_').next().unwrap_or_default();
    matches!(
        last,
        "after" | "before" | "commit" | "cursor" | "hash" | "id" | "ids" | "sha" | "tx"
    ) || HARMLESS_NAME.is_match(words.as_bytes())
}

/// Whether a value looks generated, whatever its name: long, and often changing between digits,
/// capitals and small letters. A UUID or an account's address is taken for an id.
pub(super) fn looks_random(value: &str) -> bool {
    let kinds: Vec<_> = value
        .bytes()
        .filter(u8::is_ascii_alphanumeric)
        .map(|byte| (byte.is_ascii_digit(), byte.is_ascii_uppercase()))
        .collect();
    let changes = kinds.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let is_uuid = value.len() == 36 && value.matches('-').count() == 4;
    kinds.len() >= 20 && changes * 3 >= kinds.len() && !is_uuid && Sensitivity::Suspect.hides(value)
}

/// One long word of letters and digits that is not a file's name.
fn could_be_key(value: &str) -> bool {
    let has_extension = value
        .rsplit_once('.')
        .is_some_and(|(_, last)| last.len() <= 4);
    value.len() >= 12
        && !has_extension
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_ascii_alphabetic())
        && value
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.+/=%~".contains(c))
}

/// The words of a name in small letters, without digits: `X-ApiKey2` becomes `x_api_key`.
pub(crate) fn snake_case(name: &str) -> String {
    let (mut words, mut previous) = (String::new(), ' ');
    for letter in name.chars() {
        if letter.is_alphabetic() {
            let starts_word =
                !previous.is_alphabetic() || (previous.is_lowercase() && letter.is_uppercase());
            if starts_word && !words.is_empty() {
                words.push('_');
            }
            words.push(letter.to_ascii_lowercase());
        }
        previous = letter;
    }
    words
}
