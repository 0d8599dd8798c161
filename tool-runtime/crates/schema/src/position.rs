//! Everything that a schema may say about one place in a value.

use std::collections::HashSet;

use serde_json::Value;

use crate::local_pointer;

/// The subschemas that may apply at one place, in any alternative and under any condition.
#[derive(Clone)]
pub(crate) struct Position<'s> {
    root: &'s Value,
    pub(crate) schemas: Vec<&'s Value>,
    /// Whether a reference here could not be followed.
    pub(crate) is_incomplete: bool,
}

impl<'s> Position<'s> {
    pub(crate) fn root(root: &'s Value) -> Self {
        Self::of(root, vec![root])
    }

    fn of(root: &'s Value, mut pending: Vec<&'s Value>) -> Self {
        let (mut schemas, mut seen, mut is_incomplete) = (Vec::new(), HashSet::new(), false);
        pending.reverse();
        while let Some(schema) = pending.pop() {
            if !seen.insert(std::ptr::from_ref(schema)) {
                continue;
            }
            schemas.push(schema);
            for (keyword, value) in entries(schema) {
                match keyword.as_str() {
                    "allOf" | "anyOf" | "oneOf" => pending.extend(list(value).iter().rev()),
                    "if" | "then" | "else" => pending.push(value),
                    "dependentSchemas" | "dependencies" => {
                        pending.extend(entries(value).map(|(_, schema)| schema));
                    }
                    "$ref" => match target(root, value) {
                        Some(target) => pending.push(target),
                        None => is_incomplete = true,
                    },
                    "$dynamicRef" | "$recursiveRef" => is_incomplete = true,
                    _ => {}
                }
            }
        }
        Self {
            root,
            schemas,
            is_incomplete,
        }
    }

    /// The place that the subschemas which `select` takes from each of these apply to.
    pub(crate) fn child<I: IntoIterator<Item = &'s Value>>(
        &self,
        select: impl Fn(&'s Value) -> I,
    ) -> Self {
        let selected = self.schemas.iter().flat_map(|schema| select(schema));
        Self::of(self.root, selected.collect())
    }

    /// The keys that are declared here, perhaps with repeats.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &'s str> {
        let declared = self.schemas.iter();
        let declared = declared.flat_map(|schema| entries(&schema["properties"]));
        declared.map(|(key, _)| key.as_str())
    }
}

/// What the value of a `$ref` points to, if that is in `root`.
pub(crate) fn target<'s>(root: &'s Value, reference: &Value) -> Option<&'s Value> {
    root.pointer(&local_pointer(reference.as_str()?)?)
}

/// An object's members; none for any other value.
pub(crate) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// An array's items; none for any other value.
pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The schemas of an array's first items, and that of the rest, in either draft's spelling.
pub(crate) fn item_schemas(schema: &Value) -> (&[Value], Option<&Value>) {
    match schema.get("items") {
        Some(Value::Array(prefix)) => (prefix, schema.get("additionalItems")),
        rest => (list(&schema["prefixItems"]), rest),
    }
}

/// The schema of an array's item at `index`.
pub(crate) fn item_schema(schema: &Value, index: usize) -> Option<&Value> {
    let (prefix, rest) = item_schemas(schema);
    prefix.get(index).or(rest)
}

/// Every object inside `value`, whatever it is for.
pub(crate) fn objects(value: &Value) -> impl Iterator<Item = &Value> {
    let mut pending = vec![value];
    let all = std::iter::from_fn(move || {
        let value = pending.pop()?;
        let children = entries(value).map(|(_, child)| child).chain(list(value));
        pending.extend(children.filter(|child| child.is_object() || child.is_array()));
        Some(value)
    });
    all.filter(|value| value.is_object())
}
