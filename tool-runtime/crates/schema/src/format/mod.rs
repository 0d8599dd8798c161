//! The values of `format` that are enforced.

mod respell;

use std::net::{Ipv4Addr, Ipv6Addr};

use tool_runtime_rules::Format as Kind;

#[derive(Clone, Copy, Debug)]
pub(super) struct Format {
    pub(super) accepts: fn(&str) -> bool,
    /// The standard spelling of text that it does not accept, where that has only one meaning.
    pub(super) respell: fn(&str) -> Option<String>,
    /// What to tell a model that got it wrong.
    pub(super) expected: &'static str,
}

impl Format {
    /// Any other name is an annotation, as JSON Schema has it.
    pub(super) fn named(name: &str) -> Option<Self> {
        let kind = Kind::named(name)?;
        let (accepts, expected): (fn(&str) -> bool, _) = match kind {
            Kind::Email => (is_email, "an email address such as name@example.com"),
            Kind::Uri => (is_uri, "an absolute URI such as https://example.com/a%20b"),
            Kind::Uuid => (
                is_uuid,
                "a UUID such as 123e4567-e89b-12d3-a456-426614174000",
            ),
            Kind::Date => (is_date, "a real date written as YYYY-MM-DD"),
            Kind::Time => (is_time, "a time with an offset, such as 09:30:00Z"),
            Kind::DateTime => (
                is_date_time,
                "a date and time with an offset, such as 2030-01-31T09:30:00Z",
            ),
            Kind::Hostname => (is_hostname, "a host name such as example.com"),
            Kind::Ipv4 => (|text| text.parse::<Ipv4Addr>().is_ok(), "an IPv4 address"),
            Kind::Ipv6 => (|text| text.parse::<Ipv6Addr>().is_ok(), "an IPv6 address"),
        };
        Some(Self {
            accepts,
            respell: respell::of(kind),
            expected,
        })
    }
}

/// Whether `text` is not empty and holds only ASCII letters, digits and `others`.
fn is_made_of(text: &str, others: &[u8]) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || others.contains(&byte);
    !text.is_empty() && text.bytes().all(allowed)
}

/// The number in a field of digits.
fn field(text: &str, range: std::ops::Range<usize>) -> Option<i32> {
    let digits = text
        .get(range)
        .filter(|digits| digits.bytes().all(|b| b.is_ascii_digit()));
    digits?.parse().ok()
}

/// RFC 5321's mailbox in its dot-string form, at a host name.
fn is_email(text: &str) -> bool {
    text.split_once('@').is_some_and(|(local, host)| {
        let is_atom = |atom| is_made_of(atom, b"!#$%&'*+-/=?^_`{|}~");
        local.len() <= 64 && local.split('.').all(is_atom) && is_hostname(host)
    })
}

fn is_hostname(text: &str) -> bool {
    let is_label = |label: &str| {
        label.len() <= 63 && is_made_of(label, b"-") && label.trim_matches('-') == label
    };
    text.len() <= 253 && text.split('.').all(is_label)
}

/// A scheme followed by RFC 3986's characters, with sound percent escapes.
fn is_uri(text: &str) -> bool {
    let Some((scheme, _)) = text.split_once(':') else {
        return false;
    };
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && is_made_of(scheme, b"+-.")
        && is_made_of(text, b"-._~:/?#[]@!$&'()*+,;=%")
        && text.split('%').skip(1).all(is_escape)
        && text.matches('#').count() <= 1
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text
            .bytes()
            .all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

/// RFC 3339's `full-date`.
fn is_date(text: &str) -> bool {
    let fields = (field(text, 0..4), field(text, 5..7), field(text, 8..10));
    let (Some(year), Some(month @ 1..=12), Some(day)) = fields else {
        return false;
    };
    let days = match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    text.split('-').map(str::len).eq([4, 2, 2]) && (1..=days).contains(&day)
}

/// RFC 3339's `full-time`.
fn is_time(text: &str) -> bool {
    let minutes = |clock: &str| match (field(clock, 0..2), clock.get(2..3), field(clock, 3..5)) {
        (Some(hour @ ..24), Some(":"), Some(minute @ ..60)) => Some(hour * 60 + minute),
        _ => None,
    };
    let (Some(local), Some(":"), Some(second)) = (minutes(text), text.get(5..6), field(text, 6..8))
    else {
        return false;
    };
    let zone = match text[8..].strip_prefix('.') {
        Some(fraction) if fraction.starts_with(|c: char| c.is_ascii_digit()) => {
            fraction.trim_start_matches(|c: char| c.is_ascii_digit())
        }
        _ => &text[8..],
    };
    let offset = match zone.split_at_checked(1) {
        Some(("Z" | "z", "")) => Some(0),
        Some(("+", clock)) if clock.len() == 5 => minutes(clock),
        Some(("-", clock)) if clock.len() == 5 => minutes(clock).map(|offset| -offset),
        _ => None,
    };
    // A leap second falls only at 23:59 UTC.
    let is_last_minute = |offset: i32| (local - offset).rem_euclid(24 * 60) == 24 * 60 - 1;
    offset.is_some_and(|offset| second < 60 || (second == 60 && is_last_minute(offset)))
}

fn is_date_time(text: &str) -> bool {
    let parts = text.split_once(['T', 't']);
    parts.is_some_and(|(date, time)| is_date(date) && is_time(time))
}
