//! The fields that one schema declares and another does not, or no longer keeps secret.
//!
//! An open object still accepts a field that it has dropped, but the tool no longer reads it.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;

use super::inclusion::MAX_STEPS;
use crate::position::{Position, item_schema, item_schemas};
use crate::secrecy::marks_secret;
use crate::wording::child_path;

/// The paths of the outermost fields of `declaring` that `other` lacks.
pub(super) fn missing(declaring: &Value, other: &Value) -> Vec<String> {
    walk(declaring, other, |_, _| true)
}

/// The paths of the outermost values that are secret in `old` and not in `new`.
pub(super) fn exposed(old: &Value, new: &Value) -> Vec<String> {
    let mut exposed = Vec::new();
    walk(old, new, |path, pair| {
        let [was_secret, is_secret] =
            (pair.each_ref()).map(|at| at.schemas.iter().copied().any(marks_secret));
        if was_secret && !is_secret {
            exposed.push(path.to_owned());
        }
        !was_secret && !is_secret
    });
    exposed
}

/// Goes through the places that both schemas have, and into those that `enters` picks. Gives the
/// fields that `other` lacks there.
fn walk(
    declaring: &Value,
    other: &Value,
    mut enters: impl FnMut(&str, &[Position<'_>; 2]) -> bool,
) -> Vec<String> {
    let roots = [declaring, other].map(Position::root);
    let mut pending = VecDeque::from([(String::new(), roots)]);
    let (mut missing, mut seen) = (Vec::new(), HashSet::new());
    while let Some((path, pair)) = pending.pop_front().filter(|_| seen.len() < MAX_STEPS) {
        let addresses = (pair.each_ref())
            .map(|at| Vec::from_iter(at.schemas.iter().copied().map(std::ptr::from_ref)));
        if addresses.iter().any(Vec::is_empty) || !seen.insert(addresses) || !enters(&path, &pair) {
            continue;
        }
        // A value that has stopped being an object is reported as that, not field by field.
        let has_fields =
            |schema: &&Value| schema["type"] == "object" || schema["properties"].is_object();
        let is_object = pair[1].schemas.iter().any(has_fields);
        let mut keys = HashSet::new();
        for key in pair[0].keys().filter(|key| keys.insert(*key)) {
            let field = |schema| Value::get(schema, "properties")?.get(key);
            match pair.each_ref().map(|at| at.child(field)) {
                [_, other] if other.schemas.is_empty() => {
                    missing.extend(is_object.then(|| child_path(&path, key)));
                }
                fields => pending.push_back((child_path(&path, key), fields)),
            }
        }
        let prefixes = pair[0]
            .schemas
            .iter()
            .map(|schema| item_schemas(schema).0.len());
        for index in 0..prefixes.max().unwrap_or_default() {
            let items = (pair.each_ref()).map(|at| at.child(|schema| item_schema(schema, index)));
            pending.push_back((format!("{path}/{index}"), items));
        }
        let rest = |schema| [item_schemas(schema).1, schema.get("additionalProperties")];
        let rest =
            (pair.each_ref()).map(|at| at.child(|schema| rest(schema).into_iter().flatten()));
        pending.push_back((format!("{path}/*"), rest));
    }
    missing
}
