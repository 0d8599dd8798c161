//! Cuts text into search terms, the same way for every store.

use std::collections::BTreeSet;

/// Left out of a query that has other words: they match nearly everything and say nothing.
const FILLER: [&str; 36] = [
    "a", "about", "an", "and", "are", "as", "at", "be", "by", "did", "do", "does", "for", "from",
    "how", "i", "in", "is", "it", "me", "my", "of", "on", "or", "s", "that", "the", "this", "to",
    "was", "we", "what", "when", "which", "with", "you",
];

/// The unaccented letter for each of U+00E0 to U+017F, or `_` where there is none.
const UNACCENTED: &[u8; 160] = b"aaaaaa_ceeeeiiii_nooooo_ouuuuy_y\
    aaaaaaccccccccddddeeeeeeeeeegggggggghhhhiiiiiiiiii__jjkk_llllllllllnnnnnn___oooooo__rrrrrrssssssssttttttuuuuuuuuuuuuwwyyyzzzzzzs";

/// The terms under which a text is found.
pub(super) fn of_text(text: &str) -> BTreeSet<String> {
    cut(text, true)
}

/// The terms that a query looks for.
pub(super) fn of_query(query: &str) -> BTreeSet<String> {
    let (filler, telling): (BTreeSet<_>, BTreeSet<_>) = cut(query, false)
        .into_iter()
        .partition(|term| FILLER.contains(&term.as_str()));
    if telling.is_empty() { filler } else { telling }
}

fn cut(text: &str, with_single_characters: bool) -> BTreeSet<String> {
    let letters = fold(text);
    let mut terms = BTreeSet::new();
    let in_word = |letter: char| {
        letter.is_alphanumeric() || letter == '.' || is_unspaced(letter) || is_indic(letter)
    };
    let runs = letters.split(|&letter| !in_word(letter));
    for run in runs.flat_map(|run| run.chunk_by(|&a, &b| is_unspaced(a) == is_unspaced(b))) {
        if !is_unspaced(run[0]) {
            terms.insert(singular(run.iter().collect()));
            continue;
        }
        // Without spaces there is no telling where words end, so every pair of neighbours is a term.
        terms.extend(run.windows(2).map(String::from_iter));
        if with_single_characters || run.len() == 1 {
            terms.extend(run.iter().map(char::to_string));
        }
    }
    terms
}

/// Evens out case, accents, full-width forms and digit grouping. Only decimal points stay points.
fn fold(text: &str) -> Vec<char> {
    let lower: Vec<char> = text.chars().flat_map(char::to_lowercase).collect();
    let is_digit = |at: usize| lower.get(at).is_some_and(char::is_ascii_digit);
    let mut folded = Vec::with_capacity(lower.len());
    for (at, &letter) in lower.iter().enumerate() {
        let within_number = at > 0 && is_digit(at - 1) && is_digit(at + 1);
        match letter {
            ',' if within_number && is_digit(at + 2) && is_digit(at + 3) && !is_digit(at + 4) => {}
            '.' if !within_number => folded.push(' '),
            '\u{300}'..='\u{36f}' => {}
            'ß' => folded.extend(['s', 's']),
            'ς' => folded.push('σ'),
            '\u{e0}'..='\u{17f}' => folded.push(match UNACCENTED[letter as usize - 0xe0] {
                b'_' => letter,
                plain => char::from(plain),
            }),
            '０'..='９' | 'ａ'..='ｚ' => {
                folded.extend(char::from_u32(u32::from(letter) - 0xfee0))
            }
            _ => folded.push(letter),
        }
    }
    folded
}

/// Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces; Korean joins particles to words.
fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{323af}')
}

/// Includes the marks that join consonants, which Unicode does not count as letters, but not the full stops.
fn is_indic(letter: char) -> bool {
    matches!(letter, '\u{900}'..='\u{963}' | '\u{966}'..='\u{dff}')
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
