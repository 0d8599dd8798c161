//! Recognising a name that was probably meant as a limit's.

/// The settings that leave the account less protected when they go missing.
pub const LIMITS: [&str; 6] = [
    "MAX_AMOUNT",
    "MAX_FEE",
    "DAILY_BUDGET",
    "ALLOWED_RECIPIENTS",
    "ORACLE_MAX_AGE",
    "RECEIPT_TIMEOUT",
];

/// These are one slip from a word of a limit's name, and mean something else.
const EVERYDAY_WORDS: [&str; 5] = ["TAX", "FAX", "FREE", "FEED", "FEET"];

/// A name with a word from each of two lists speaks of that limit.
const WORDINGS: [(&str, &[&str], &[&str]); 4] = [
    (
        "DAILY_BUDGET",
        &["DAILY"],
        &["BUDGET", "SPEND", "SPENDING", "AMOUNT"],
    ),
    ("MAX_FEE", &["MAX", "MAXIMUM", "CAP"], &["FEE", "GAS"]),
    ("MAX_FEE", &["LIMIT"], &["FEE"]),
    (
        "MAX_AMOUNT",
        &["MAX", "MAXIMUM", "CAP", "LIMIT"],
        &[
            "AMOUNT",
            "AMT",
            "DEPOSIT",
            "WITHDRAW",
            "WITHDRAWAL",
            "PAYMENT",
            "SPEND",
            "SPENDING",
        ],
    ),
];

/// The limit that `name` describes in other or more words, as `VAULT_MAX_AMOUNT` does.
pub fn reworded_limit(name: &str) -> Option<&'static str> {
    let (limit, ..) = WORDINGS
        .into_iter()
        .find(|(_, first, second)| has_any_word(name, first) && has_any_word(name, second))?;
    (limit != name).then_some(limit)
}

/// The limit that `name` is not, but was probably meant to be.
pub fn misspelt_limit(name: &str) -> Option<&'static str> {
    if has_any_word(name, &EVERYDAY_WORDS) {
        return None;
    }
    let letters = |name: &str| {
        name.to_ascii_uppercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "")
    };
    let written = letters(name)
        .replace("MAXIMUM", "MAX")
        .replace("AMT", "AMOUNT")
        .replace("DAILYLIMIT", "DAILYBUDGET");
    LIMITS
        .into_iter()
        .filter(|limit| *limit != name)
        .find(|limit| {
            let (meant, reversed) = (letters(limit), limit.rsplit('_').collect::<String>());
            // Two slips are allowed only where they cannot reach everyday names such as MAX_COUNT.
            let slips = if meant.len() > 6 && written.starts_with(&meant[..5]) {
                2
            } else {
                1
            };
            written == reversed || strsim::damerau_levenshtein(&written, &meant) <= slips
        })
}

fn has_any_word(name: &str, words: &[&str]) -> bool {
    name.to_ascii_uppercase()
        .split(|c: char| !c.is_ascii_alphabetic())
        .any(|word| {
            words.contains(&word.strip_suffix('S').unwrap_or(word)) || words.contains(&word)
        })
}
