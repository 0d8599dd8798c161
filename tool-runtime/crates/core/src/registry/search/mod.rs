//! Finds tools for a request in plain words.

mod index;
mod words;

pub(super) use index::Index;

use super::Registry;
use crate::tool::Tool;

impl Registry {
    /// Up to `limit` tools that match `query`, best first. A tool of exactly that name comes first.
    ///
    /// Names, similes, tags, descriptions and parameters all count. Word forms, everyday English
    /// synonyms and small slips are allowed for. Only the query's first 1,000 words are read.
    pub fn search(&self, query: &str, limit: usize) -> Vec<Tool> {
        let catalog = self.catalog();
        let tools = catalog.entries.values().map(|entry| entry.tool.clone());
        catalog
            .index
            .get_or_init(|| Index::new(tools.collect()))
            .search(query, limit, |tool| self.shows(tool.definition()))
    }
}
