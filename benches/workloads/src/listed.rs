//! The tools that both servers offer when `tools/list` is measured.

use serde_json::{Value, json};

pub const DESCRIPTION: &str = "Finds the records that match a query.";

/// Each tool's name and input schema, if the benchmark asks for them instead of the workloads'.
pub fn tools() -> Option<impl Iterator<Item = (String, Value)>> {
    let count: usize = std::env::var("BENCH_LISTED_TOOLS").ok()?.parse().unwrap();
    let schema = json!({
        "type": "object",
        "properties": {
            "query": { "type": "string", "description": "What to look for." },
            "limit": { "type": "integer", "minimum": 1, "maximum": 100 },
            "exact": { "type": "boolean" },
        },
        "required": ["query"],
    });
    Some((0..count).map(move |number| (format!("find_records_{number}"), schema.clone())))
}
