//! Which tools use which words, and the ranking built on that.
//!
//! The score is BM25F over everything a definition says. A word of the request also counts, for
//! less, through the words people use in its place and through near spellings.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;

use serde_json::Value;

use super::words;
use crate::tool::{Definition, Tool};

/// How much a word counts in each part of a definition, in the order of [`fields`].
const FIELD_WEIGHTS: [f32; 6] = [3.0, 2.0, 1.5, 1.0, 1.0, 0.4];
/// BM25's `k1` and `b`.
const SATURATION: f32 = 1.5;
const LENGTH_PENALTY: f32 = 0.7;
/// What a match is worth when it is not on the word itself.
const RELATED_WORD: f32 = 0.45;
const NEAR_SPELLING: f32 = 0.5;
/// Bounds the cost of a query that is really a document.
const MOST_QUERY_WORDS: usize = 1_000;

pub(crate) struct Index {
    /// Sorted by name.
    tools: Vec<Tool>,
    terms: BTreeMap<String, Postings>,
}

#[derive(Default)]
struct Postings {
    rarity: f32,
    /// Each tool that has the term, and how strongly, from 0 to 1.
    tools: Vec<(usize, f32)>,
}

impl Index {
    pub(super) fn new(tools: Vec<Tool>) -> Self {
        let texts: Vec<_> = tools.iter().map(|tool| fields(tool.definition())).collect();
        let usual_lengths: [f32; FIELD_WEIGHTS.len()] = std::array::from_fn(|field| {
            let lengths = texts
                .iter()
                .map(|tool| tool[field].len())
                .filter(|&length| length > 0);
            lengths.clone().sum::<usize>() as f32 / lengths.count().max(1) as f32
        });
        let mut terms = BTreeMap::<_, Postings>::new();
        let count = tools.len() as f32;
        for (position, tool) in texts.into_iter().enumerate() {
            let mut frequencies = HashMap::<_, f32>::new();
            for ((field, weight), usual) in tool.into_iter().zip(FIELD_WEIGHTS).zip(usual_lengths) {
                let dilution = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * field.len() as f32 / usual;
                for term in field {
                    *frequencies.entry(term).or_default() += weight / dilution;
                }
            }
            for (term, frequency) in frequencies {
                let strength = frequency / (frequency + SATURATION);
                terms
                    .entry(term)
                    .or_default()
                    .tools
                    .push((position, strength));
            }
        }
        for postings in terms.values_mut() {
            let with_term = postings.tools.len() as f32;
            postings.rarity = ((count - with_term + 0.5) / (with_term + 0.5)).ln_1p();
        }
        Self { tools, terms }
    }

    /// The best `limit` tools that match at all, best first.
    pub(super) fn search(
        &self,
        query: &str,
        limit: usize,
        is_seen: impl Fn(&Tool) -> bool,
    ) -> Vec<Tool> {
        let mut scores = vec![0.0_f32; self.tools.len()];
        let mut best = scores.clone();
        for (term, weight) in self.query_terms(query) {
            // A word counts once for a tool, by the best of its readings.
            for (postings, rarity) in self.readings(&term) {
                for &(tool, strength) in &postings.tools {
                    best[tool] = best[tool].max(weight * rarity * strength);
                }
            }
            for (score, best) in scores.iter_mut().zip(&mut best) {
                *score += std::mem::take(best);
            }
        }
        if let Ok(named) = self.tools.binary_search_by_key(&query.trim(), Tool::name) {
            scores[named] = f32::INFINITY;
        }
        let mut found: Vec<_> = (0..scores.len())
            .filter(|&tool| scores[tool] > 0.0)
            .collect();
        found.retain(|&tool| is_seen(&self.tools[tool]));
        let by_rank = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b));
        if found.len() > limit {
            found.select_nth_unstable_by(limit, by_rank);
            found.truncate(limit);
        }
        found.sort_unstable_by(by_rank);
        found
            .into_iter()
            .map(|tool| self.tools[tool].clone())
            .collect()
    }

    fn query_terms(&self, query: &str) -> BTreeMap<String, f32> {
        let query = &query[..query.floor_char_boundary(MOST_QUERY_WORDS * 64)];
        let words: Vec<_> = words::split(query).take(MOST_QUERY_WORDS).collect();
        let mut terms = BTreeMap::new();
        // Whatever a question of fact is about, a tool that searches may answer it.
        if words
            .first()
            .is_some_and(|first| ["who", "what", "when", "where", "why"].contains(&&**first))
        {
            terms.extend(["search", "web"].map(|term| (term.to_owned(), RELATED_WORD)));
        }
        // `to-do` and `time zone` are also written as one word.
        let compounds = words
            .windows(2)
            .filter_map(|pair| words::term(&pair.concat()));
        terms.extend(
            compounds
                .filter(|term| self.terms.contains_key(term))
                .map(|term| (term, 1.0)),
        );
        terms.extend(
            words
                .iter()
                .filter_map(|word| words::term(word))
                .map(|term| (term, 1.0)),
        );
        terms
    }

    /// The indexed terms that `term` may stand for, and what a full match on each is worth.
    fn readings(&self, term: &str) -> Vec<(&Postings, f32)> {
        let exact = self.terms.get(term);
        // A rare synonym of a common word is no more telling than that word.
        let ceiling = exact.map_or(f32::MAX, |exact| exact.rarity);
        let related = words::related(term)
            .iter()
            .filter_map(|other| self.terms.get(other));
        let mut readings: Vec<_> = related
            .map(|other| (other, RELATED_WORD * other.rarity.min(ceiling)))
            .collect();
        readings.extend(exact.map(|exact| (exact, exact.rarity)));
        if readings.is_empty() {
            readings.extend(
                self.near_spellings(term)
                    .map(|near| (near, NEAR_SPELLING * near.rarity)),
            );
        }
        readings
    }

    /// Terms that `term` is the start of, or one slip away from after its first two letters.
    fn near_spellings(&self, term: &str) -> impl Iterator<Item = &Postings> {
        let start = term.get(..2).filter(|_| term.len() >= 4);
        let alike = start.into_iter().flat_map(|start| {
            let after = self
                .terms
                .range::<str, _>((Bound::Included(start), Bound::Unbounded));
            after.take_while(move |(other, _)| other.starts_with(start))
        });
        let is_near = move |other: &str| {
            let may_be_slip = term.len() >= 5 && term.len().abs_diff(other.len()) <= 1;
            other.starts_with(term) || may_be_slip && strsim::osa_distance(term, other) == 1
        };
        alike.filter_map(move |(other, postings)| is_near(other).then_some(postings))
    }
}

/// The terms of a tool's name; similes and tags; description; parameter names; enum values; and
/// parameter descriptions and examples.
fn fields(tool: &Definition) -> [Vec<String>; FIELD_WEIGHTS.len()] {
    let mut fields = [const { Vec::new() }; FIELD_WEIGHTS.len()];
    let [name, labels, description, parameters, values, notes] = &mut fields;
    let add = |field: &mut Vec<String>, text: &str| {
        field.extend(words::split(text).filter_map(|word| words::term(&word)))
    };
    add(name, &tool.name);
    tool.similes
        .iter()
        .chain(&tool.tags)
        .for_each(|label| add(labels, label));
    add(description, &tool.description);
    tool.examples
        .iter()
        .flat_map(|example| &example.explanation)
        .for_each(|text| add(notes, text));
    for schema in crate::schema::descendants(&tool.input_schema) {
        add(notes, schema["description"].as_str().unwrap_or_default());
        let properties = schema["properties"].as_object().into_iter().flatten();
        properties.for_each(|(name, _)| add(parameters, name));
        let listed = schema["enum"].as_array().into_iter().flatten();
        let literals = listed.chain(schema.get("const")).filter_map(Value::as_str);
        literals.for_each(|value| add(values, value));
    }
    fields
}
