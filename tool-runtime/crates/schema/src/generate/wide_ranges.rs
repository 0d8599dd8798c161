//! The limits of 64-bit types, which are enforced but not shown: JavaScript clients would round them.

use serde_json::{Map, Value};

use super::subschemas_mut;

/// The limits that were taken out of a schema, each with the place of its subschema in a walk.
pub struct WideRanges(Vec<(usize, String, Value)>);

/// Removes the limits of 64-bit types, and returns them.
pub fn hide_wide_ranges(schema: &mut Value) -> WideRanges {
    let mut hidden = Vec::new();
    visit_all(schema, &mut 0, &mut |place, keywords| {
        keywords.retain(|name, value| {
            let is_wide = match name.as_str() {
                "minimum" => *value == i64::MIN,
                "maximum" => *value == i64::MAX || *value == u64::MAX,
                _ => false,
            };
            hidden.extend(is_wide.then(|| (place, name.clone(), value.take())));
            !is_wide
        });
    });
    WideRanges(hidden)
}

impl WideRanges {
    /// Puts the limits back into the schema that they came from.
    pub fn restore(&self, schema: &mut Value) {
        let mut hidden = self.0.iter().peekable();
        visit_all(schema, &mut 0, &mut |here, keywords| {
            while let Some((_, name, limit)) = hidden.next_if(|(place, ..)| *place == here) {
                keywords.insert(name.clone(), limit.clone());
            }
        });
    }
}

fn visit_all(
    schema: &mut Value,
    place: &mut usize,
    visit: &mut impl FnMut(usize, &mut Map<String, Value>),
) {
    if let Value::Object(keywords) = schema {
        visit(*place, keywords);
        *place += 1;
        subschemas_mut(keywords).for_each(|(_, child)| visit_all(child, place, visit));
    }
}
