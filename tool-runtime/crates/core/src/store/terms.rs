//! The terms by which memories are indexed. They are stored, so a change here is a migration.

use std::collections::BTreeSet;

use crate::text::{is_unspaced, words};

/// Left out of a query that has other words: they match nearly everything and say nothing.
const FILLER: [&str; 36] = [
    "a", "about", "an", "and", "are", "as", "at", "be", "by", "did", "do", "does", "for", "from",
    "how", "i", "in", "is", "it", "me", "my", "of", "on", "or", "s", "that", "the", "this", "to",
    "was", "we", "what", "when", "which", "with", "you",
];

/// The terms under which a text is found.
pub(crate) fn of_text(text: &str) -> BTreeSet<String> {
    let words = words(text);
    // A query of one such character has no pair to match.
    let letters = words.iter().flat_map(|word| word.chars());
    let singles = letters.filter(|&letter| is_unspaced(letter));
    let mut terms: BTreeSet<_> = singles.map(String::from).collect();
    terms.extend(words.into_iter().map(singular));
    terms
}

/// The terms that a query looks for.
pub(crate) fn of_query(query: &str) -> BTreeSet<String> {
    let terms = words(query).into_iter().map(singular);
    let (filler, telling): (BTreeSet<_>, BTreeSet<_>) =
        terms.partition(|term| FILLER.contains(&term.as_str()));
    if telling.is_empty() { filler } else { telling }
}

/// Gives an English word and its regular plural the same term.
fn singular(mut word: String) -> String {
    let cut_off = |word: &mut String, count| word.truncate(word.len() - count);
    if word.len() <= 3
        || FILLER.contains(&word.as_str())
        || !word.bytes().all(|byte| byte.is_ascii_lowercase())
    {
        return word;
    }
    if ["sses", "xes", "ches", "shes"]
        .iter()
        .any(|ending| word.ends_with(ending))
    {
        cut_off(&mut word, 2);
    } else if word.ends_with('s') && !word.ends_with("ss") {
        cut_off(&mut word, 1);
    }
    // "strategies" meets "strategy", "cookies" "cookie" and "caches" "cache".
    if word.len() > 3 && word.ends_with("ie") {
        cut_off(&mut word, 2);
        word.push('y');
    } else if word.ends_with("che") {
        cut_off(&mut word, 1);
    }
    word
}
