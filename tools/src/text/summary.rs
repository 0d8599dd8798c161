use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_runtime::tool;
use unicode_segmentation::UnicodeSegmentation;

use super::{links, numbers};
use crate::decimal::Decimal;

/// Finds past this many are counted but not listed.
const MAX_LISTED: usize = 10_000;

/// What to count or find.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(
    missing_docs,
    reason = "variant docs would lengthen every model's prompt"
)]
#[schemars(description = "")]
pub enum Analysis {
    #[default]
    WordCount,
    CharCount,
    ExtractEmails,
    ExtractUrls,
    ExtractNumbers,
}

/// What was counted or found.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// The operation that was asked for.
    pub operation: Analysis,
    /// How many there are in the whole text. A list holds the first 10,000.
    pub count: usize,
    /// Characters, white space included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with_spaces: Option<usize>,
    /// Characters other than white space.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without_spaces: Option<usize>,
    /// Email addresses, in order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub emails: Option<Vec<String>>,
    /// URLs, in order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub urls: Option<Vec<String>>,
    /// Numbers, in order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub numbers: Option<Vec<Decimal>>,
    /// Digits with no single reading as a number, such as `1,5` or `1.2.3`, as written. Not counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ambiguous: Option<Vec<String>>,
}

/// Counts a text's words or characters, or extracts its email addresses, URLs or numbers.
///
/// A character is what a reader sees as one, so an emoji or an accented letter counts once.
#[tool(
    title = "Summarise text",
    read_only,
    open_world = false,
    blocking,
    tags("text")
)]
pub async fn text_summary(
    /// The text to examine.
    text: &str,
    /// What to count or find.
    operation: Analysis,
) -> Summary {
    let mut summary = Summary {
        operation,
        ..Summary::default()
    };
    match operation {
        Analysis::WordCount => summary.count = count_words(text),
        Analysis::CharCount => {
            let mut visible = 0;
            for character in text.graphemes(true) {
                summary.count += 1;
                visible += usize::from(!character.chars().all(char::is_whitespace));
            }
            summary.with_spaces = Some(summary.count);
            summary.without_spaces = Some(visible);
        }
        Analysis::ExtractEmails => {
            summary.emails = Some(list(links::emails(text), &mut summary.count));
        }
        Analysis::ExtractUrls => {
            summary.urls = Some(list(links::urls(text), &mut summary.count));
        }
        Analysis::ExtractNumbers => {
            let mut ambiguous = Vec::new();
            let readable = numbers::find(text).flat_map(|written| {
                numbers::read(written).unwrap_or_else(|| {
                    if ambiguous.len() < MAX_LISTED {
                        ambiguous.push(written.to_owned());
                    }
                    Vec::new()
                })
            });
            summary.numbers = Some(list(readable, &mut summary.count));
            summary.ambiguous = Some(ambiguous).filter(|found| !found.is_empty());
        }
    }
    summary
}

fn list<T>(mut finds: impl Iterator<Item = T>, count: &mut usize) -> Vec<T> {
    let listed: Vec<T> = finds.by_ref().take(MAX_LISTED).collect();
    *count = listed.len() + finds.count();
    listed
}

/// Counts as word processors do: `well-known` and a URL are one word, and so is each ideograph.
fn count_words(text: &str) -> usize {
    text.split(|c: char| c.is_whitespace() || matches!(c, '—' | '\u{200b}'))
        .map(|run| {
            if run.chars().any(is_ideograph_or_kana) {
                run.unicode_words().count()
            } else {
                usize::from(run.chars().any(char::is_alphanumeric))
            }
        })
        .sum()
}

fn is_ideograph_or_kana(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}
