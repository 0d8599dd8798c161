//! A toolset, a resource and a prompt, for the lints to look at.

use runtime::toolset;

/// The longest word.
pub const MAX_WORD: usize = 20;

/// A service.
#[derive(Debug)]
pub struct Glossary(pub &'static [&'static str]);

#[toolset(crate = runtime)]
impl Glossary {
    /// Whether a word is known.
    #[tool(read_only, open_world = false)]
    pub async fn knows(&self, #[arg(max_len = MAX_WORD, default)] word: &str) -> bool {
        self.0.contains(&word)
    }

    /// A word's bytes.
    #[resource("glossary://{word}")]
    pub async fn bytes(#[arg(complete = Self::words)] word: &str) -> Vec<u8> {
        word.into()
    }

    /// Asks for a definition.
    #[prompt]
    pub async fn define(word: &str) -> String {
        format!("Define {word}.")
    }

    async fn words(&self, typed: &str) -> Vec<&str> {
        let words = self.0.iter().filter(|word| word.starts_with(typed));
        std::future::ready(words.copied().collect()).await
    }
}
