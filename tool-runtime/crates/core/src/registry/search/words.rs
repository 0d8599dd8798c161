//! Turns prose and identifiers into comparable terms.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Sorted, for binary search.
const STOP_WORDS: &[&str] = &[
    "a", "about", "after", "all", "also", "am", "an", "and", "any", "are", "as", "at", "be",
    "been", "being", "but", "by", "can", "could", "d", "did", "do", "does", "for", "from", "had",
    "has", "have", "he", "her", "here", "him", "his", "how", "i", "if", "in", "into", "is", "it",
    "its", "just", "let", "like", "ll", "m", "may", "me", "might", "my", "need", "of", "on", "or",
    "our", "please", "re", "s", "she", "should", "so", "some", "t", "than", "that", "the", "their",
    "them", "then", "there", "these", "they", "this", "those", "to", "us", "ve", "want", "was",
    "we", "were", "what", "when", "where", "which", "while", "who", "whom", "why", "will", "with",
    "would", "you", "your",
];

/// An ending, what replaces it, and how many letters must be left. The first that fits applies.
const ENDINGS: &[(&str, &str, usize)] = &[
    ("ization", "", 4),
    ("isation", "", 4),
    ("ification", "ify", 3),
    ("ation", "", 4),
    ("ability", "", 4),
    ("able", "", 4),
    ("ment", "", 3),
    ("ating", "", 4),
    ("izing", "", 4),
    ("ing", "", 3),
    ("ated", "", 4),
    ("ized", "", 4),
    ("ied", "y", 3),
    ("ed", "", 3),
    ("ion", "", 4),
    ("ize", "", 4),
    ("ise", "", 5),
    ("ate", "", 4),
    ("ly", "", 4),
    ("ator", "", 4),
    ("er", "", 4),
    ("or", "", 4),
    ("al", "", 5),
];

static RELATED: LazyLock<HashMap<String, Vec<String>>> = LazyLock::new(|| {
    let mut related = HashMap::<_, Vec<_>>::new();
    let groups = include_str!("related.txt").lines();
    for group in groups.filter(|line| !line.starts_with('#')) {
        let group: Vec<_> = group.split_whitespace().map(stem).collect();
        for term in &group {
            let others = group.iter().filter(|other| *other != term).cloned();
            related.entry(term.clone()).or_default().extend(others);
        }
    }
    related
});

/// The terms that people use in place of `term`.
pub(super) fn related(term: &str) -> &'static [String] {
    RELATED.get(term).map_or(&[], Vec::as_slice)
}

/// The term that stands for `word`, unless it is too common to tell tools apart.
pub(super) fn term(word: &str) -> Option<String> {
    // Numbers are quantities and dates; a request shares them with a tool only by chance.
    let is_quantity = word.bytes().all(|byte| byte.is_ascii_digit());
    (!is_quantity && STOP_WORDS.binary_search(&word).is_err()).then(|| stem(word))
}

/// The words of prose or identifiers, which also end at digits and inside `camelCase`.
pub(super) fn split(text: &str) -> impl Iterator<Item = String> + use<> {
    let letters: Vec<char> = text.chars().collect();
    let mut spaced = String::with_capacity(text.len());
    for (at, &letter) in letters.iter().enumerate() {
        if at > 0 && letter.is_alphanumeric() && starts_word(&letters, at) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    crate::text::words(&spaced).into_iter()
}

fn starts_word(letters: &[char], at: usize) -> bool {
    let (before, letter) = (letters[at - 1], letters[at]);
    // The `S` of `HTTPServer` starts a word; the `D` of `IDs` does not.
    let ends_acronym = || match &letters[at + 1..] {
        ['s', rest @ ..] => rest.first().is_some_and(|next| next.is_alphanumeric()),
        rest => rest.first().is_some_and(|next| next.is_lowercase()),
    };
    before.is_numeric() != letter.is_numeric()
        || letter.is_uppercase() && (before.is_lowercase() || ends_acronym())
}

/// Gives the forms of an English word one spelling, which need not be a word.
fn stem(word: &str) -> String {
    let mut stem = word.to_owned();
    if word.len() <= 3 || word == "news" || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return stem;
    }
    if word.len() > 4 && word.ends_with("ies") {
        stem.replace_range(word.len() - 3.., "y");
    } else if word.ends_with('s') && !["ss", "us", "is"].iter().any(|end| word.ends_with(end)) {
        stem.pop();
    }
    let fits = |(ending, _, kept): &&(&str, &str, usize)| {
        stem.strip_suffix(ending)
            .is_some_and(|rest| rest.len() >= *kept)
    };
    if let Some((ending, replacement, _)) = ENDINGS.iter().find(fits) {
        stem.replace_range(stem.len() - ending.len().., replacement);
    }
    if stem.len() > 4 && stem.ends_with("ie") {
        // `movie` has to meet `movies`, which became `movy`.
        stem.replace_range(stem.len() - 2.., "y");
    } else if stem.len() > 3 && stem.ends_with('e') {
        stem.pop();
    }
    if matches!(stem.as_bytes(), [_, _, .., before, last] if before == last) {
        stem.pop();
    }
    stem
}
