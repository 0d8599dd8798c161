use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_runtime::tool;
use unicode_segmentation::UnicodeSegmentation;

/// Repeating a longer text would only double what the model has to read.
const MAX_ECHOED_BYTES: usize = 4096;

/// How to change a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(
    missing_docs,
    reason = "variant docs would lengthen every model's prompt"
)]
#[schemars(description = "")]
pub enum Transformation {
    Uppercase,
    Lowercase,
    Titlecase,
    Reverse,
    Trim,
    Slug,
}

/// A changed text.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Transformed {
    /// The text as given, when it is at most 4 KiB.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
    /// The text after the change.
    pub transformed: String,
    /// The operation that was asked for.
    pub operation: Transformation,
}

/// Changes a text's letter case, reverses it, trims it, or turns it into an ASCII slug for a URL.
#[tool(
    title = "Transform text",
    read_only,
    open_world = false,
    blocking,
    tags("text")
)]
pub async fn string_transform(
    /// The text to change.
    text: &str,
    /// How to change it.
    operation: Transformation,
) -> Transformed {
    let transformed = match operation {
        Transformation::Uppercase => text.to_uppercase(),
        Transformation::Lowercase => text.to_lowercase(),
        Transformation::Titlecase => titlecase(text),
        Transformation::Reverse => text.graphemes(true).rev().collect(),
        Transformation::Trim => text
            .trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
            .to_owned(),
        Transformation::Slug => slug::slugify(text.replace(['\'', '’'], "")),
    };
    let original = (text.len() <= MAX_ECHOED_BYTES).then(|| text.to_owned());
    Transformed {
        original,
        transformed,
        operation,
    }
}

fn titlecase(text: &str) -> String {
    let mut titled = String::with_capacity(text.len());
    for word in text.split_word_bounds() {
        let Some(initial) = word.chars().next() else {
            continue;
        };
        push_initial(&mut titled, initial);
        if word.len() > initial.len_utf8() {
            // The word is lowered whole, because a Greek sigma's form depends on its neighbours.
            let lowered_initial: usize = initial.to_lowercase().map(char::len_utf8).sum();
            titled.push_str(&word.to_lowercase()[lowered_initial..]);
        }
    }
    titled
}

/// Title case differs from upper case for digraphs, ligatures and Georgian.
fn push_initial(titled: &mut String, initial: char) {
    match initial {
        'Ǆ'..='ǆ' => titled.push('ǅ'),
        'Ǉ'..='ǉ' => titled.push('ǈ'),
        'Ǌ'..='ǌ' => titled.push('ǋ'),
        'Ǳ'..='ǳ' => titled.push('ǲ'),
        'ა'..='ჿ' => titled.push(initial),
        _ => {
            let mut upper = initial.to_uppercase();
            titled.extend(upper.next());
            titled.extend(upper.flat_map(char::to_lowercase));
        }
    }
}
