//! Email addresses and URLs, without the prose and markup that touch them.

use linkify::{LinkFinder, LinkKind};
use tool_runtime::text::is_unspaced;

pub(super) fn emails(text: &str) -> impl Iterator<Item = String> {
    let parts = clauses(text).flat_map(|clause| split_where(clause, |_| true));
    find(parts, LinkKind::Email).map(|email| without_lead_in(email).to_owned())
}

pub(super) fn urls(text: &str) -> impl Iterator<Item = String> {
    // A path may mix scripts, but the last label of a host never does.
    let ends_host = |before: &str| {
        let rest =
            before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || ".-:".contains(c));
        rest.ends_with("://") && before[rest.len()..].contains('.')
    };
    let parts = clauses(text).flat_map(move |clause| split_where(clause, ends_host));
    find(parts, LinkKind::Url).map(str::to_owned)
}

fn find<'a>(parts: impl Iterator<Item = &'a str>, kind: LinkKind) -> impl Iterator<Item = &'a str> {
    let mut finder = LinkFinder::new();
    finder.kinds(&[kind]);
    parts
        .flat_map(move |part| finder.links(part))
        .map(|link| link.as_str())
}

/// The finder takes all non-ASCII characters for letters, other scripts' punctuation included.
fn clauses(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| {
        !c.is_ascii()
            && (matches!(c, '\u{3000}'..='\u{3003}' | '\u{3008}'..='\u{3011}')
                || "，：；！？（）“”‘’«»…،।".contains(c))
    })
}

/// Splits where ASCII meets a script that puts no space beside a link, if `wanted` by the text before.
fn split_where(mut text: &str, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
    let meet = |ascii: char, other: char| ascii.is_ascii_alphanumeric() && is_unspaced(other);
    std::iter::from_fn(move || {
        if text.is_ascii() {
            return Some(std::mem::take(&mut text)).filter(|rest| !rest.is_empty());
        }
        let mut pairs = text.chars().zip(text.char_indices().skip(1));
        let end = pairs
            .find(|&(left, (at, right))| {
                (meet(left, right) || meet(right, left)) && wanted(&text[..at])
            })
            .map_or(text.len(), |(_, (at, _))| at);
        let part;
        (part, text) = text.split_at(end);
        Some(part)
    })
}

/// The standard lets an address start with `'`, `**` or `to=`, but in a text those are not its own.
fn without_lead_in(email: &str) -> &str {
    let local = email.split('@').next().unwrap_or_default();
    // A bounce address holds `=` after a `+`.
    let untagged = local.split('+').next().unwrap_or_default();
    let start = untagged.rfind(['=', '|', '/']).map_or(0, |at| at + 1);
    let trimmed = email[start..].trim_start_matches(['\'', '`', '*', '~', '{']);
    if trimmed.starts_with('@') {
        email
    } else {
        trimmed
    }
}
