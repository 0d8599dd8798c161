//! Undoes strict mode's "every property is required, and `null` leaves it out".
//!
//! Where a tool's own schema admits `null` it may mean "clear this", which a model that had to
//! write something did not ask for.

use std::collections::HashSet;

use serde_json::Value;
use tool_runtime_core::json::{Document, Node};

use super::references::References;
use super::shapes;

pub(crate) fn drop_placeholder_nulls(arguments: &mut Document<'_>, schema: &Value) {
    // Dropping one of a repeated key would hide the repetition from the check.
    if !arguments.has_duplicate_keys() {
        let root = arguments.root().node();
        let root = without_nulls(arguments, root, vec![schema], &References::new(schema));
        arguments.set_root(root);
    }
}

fn without_nulls<'s>(
    document: &mut Document<'_>,
    node: Node,
    schemas: Vec<&'s Value>,
    references: &References<'s>,
) -> Node {
    let (Node::Array(span) | Node::Object(span)) = node else {
        return node;
    };
    let schemas = alternatives(schemas, references);
    let children = document.children(span).to_vec();
    let mut kept = Vec::with_capacity(children.len());
    if let Node::Array(_) = node {
        for (index, item) in children.into_iter().enumerate() {
            let of_item =
                |schema: &&'s Value| schema["prefixItems"].get(index).or(schema.get("items"));
            kept.push(without_nulls(
                document,
                item,
                schemas.iter().filter_map(of_item).collect(),
                references,
            ));
        }
        return Node::Array(document.add_children(kept));
    }
    for &[key, value] in children.as_chunks().0 {
        let name = document.view(key).as_str().unwrap_or_default();
        let declared: Vec<_> = schemas
            .iter()
            .filter_map(|schema| schema["properties"].get(name))
            .collect();
        let mut objects = schemas.iter().filter_map(|schema| schema.as_object());
        let is_placeholder = value == Node::Null
            && !declared.is_empty()
            && !(objects.any(|schema| shapes::required(schema).any(|key| key == name))
                && alternatives(declared.clone(), references)
                    .into_iter()
                    .any(names_null));
        if !is_placeholder {
            kept.extend([key, without_nulls(document, value, declared, references)]);
        }
    }
    Node::Object(document.add_children(kept))
}

fn names_null(schema: &Value) -> bool {
    let is_typed = schema
        .as_object()
        .is_some_and(|schema| shapes::types(schema).contains(&"null"));
    let mut literals = schema["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.get("const"));
    is_typed || literals.any(Value::is_null)
}

/// `schemas`, with every schema that they apply to the same value.
fn alternatives<'s>(mut open: Vec<&'s Value>, references: &References<'s>) -> Vec<&'s Value> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while let Some(schema) = open.pop() {
        if seen.insert(std::ptr::from_ref(schema)) {
            let lists = ["anyOf", "oneOf", "allOf"]
                .into_iter()
                .filter_map(|key| schema[key].as_array());
            open.extend(lists.flatten());
            open.extend(
                schema["$ref"]
                    .as_str()
                    .and_then(|reference| references.target(reference)),
            );
            found.push(schema);
        }
    }
    found
}
