//! Brings a schema within the subset that a provider takes.

use std::collections::HashSet;

use serde_json::{Value, json};
use tool_runtime_schema::wording::child_path;

use super::references::References;
use super::{Losses, Schema, Severity, Subset, prose, shapes};

/// References and unions multiply when written out, so a small schema can stand for a vast one.
const MOST_NODES: usize = 20_000;
const MOST_DEPTH: usize = 64;

pub(super) fn to_subset(
    root: Schema,
    references: &mut References<'_>,
    subset: Subset,
    losses: &mut Losses,
) -> Value {
    let mut rewrite = Rewrite {
        subset,
        references,
        losses,
        nodes: 0,
        depth: 0,
    };
    let mut root = rewrite.node(root.into(), "");
    let mut definitions = Schema::new();
    while let Some((name, target)) = rewrite.references.kept(definitions.len()) {
        let target = rewrite.references.copy(target);
        let definition = rewrite.node(target, &format!("/$defs/{name}"));
        definitions.insert(name, definition.into());
    }
    if !definitions.is_empty() {
        root.insert("$defs".into(), definitions.into());
    }
    root.into()
}

struct Rewrite<'a, 's> {
    subset: Subset,
    references: &'a mut References<'s>,
    losses: &'a mut Losses,
    nodes: usize,
    depth: usize,
}

impl Rewrite<'_, '_> {
    fn node(&mut self, schema: Value, path: &str) -> Schema {
        if !self.may_grow() {
            return Schema::new();
        }
        self.depth += 1;
        let mut schema = shapes::to_schema(schema);
        self.absorb_parts(&mut schema, path);
        schema.retain(|keyword, value| !prose::is_noise(keyword, value));
        if schema.contains_key("$ref") {
            self.recursion(&mut schema, path);
        } else {
            self.respell(&mut schema);
            match shapes::take_list(&mut schema, "anyOf") {
                Some(branches) => self.union(&mut schema, branches, path),
                None => self.single(&mut schema, path),
            }
            self.describe_the_rest(&mut schema, path);
        }
        self.depth -= 1;
        schema
    }

    fn may_grow(&mut self) -> bool {
        self.nodes += 1;
        let may = self.nodes <= MOST_NODES && self.depth <= MOST_DEPTH;
        if !may {
            let limits = format!("{MOST_NODES} subschemas or {MOST_DEPTH} levels");
            self.unsupported("", &format!("grows past {limits} when written out"));
        }
        may
    }

    fn unsupported(&mut self, path: &str, message: &str) {
        self.losses.add(Severity::Unsupported, path, message);
    }

    /// Merges in the parts of an `allOf` and the target of a `$ref` that is not recursive.
    fn absorb_parts(&mut self, schema: &mut Schema, path: &str) {
        let mut parts = self.take_parts(schema, path);
        while let Some(part) = parts.pop() {
            if !self.may_grow() {
                return;
            }
            let mut part = shapes::to_schema(part);
            parts.extend(self.take_parts(&mut part, path));
            for (keyword, value) in tool_runtime_schema::merge(schema, part) {
                self.losses.describe(schema, path, &keyword, &value);
            }
        }
    }

    fn take_parts(&mut self, schema: &mut Schema, path: &str) -> Vec<Value> {
        let mut parts = shapes::take_list(schema, "allOf").unwrap_or_default();
        if let Some(reference) = schema.get("$ref").and_then(Value::as_str)
            && !self.references.is_recursive(reference)
        {
            match self.references.target(reference) {
                Some(target) => parts.push(self.references.copy(target)),
                None => self.losses.dangling(path, reference),
            }
            schema.remove("$ref");
        }
        parts.reverse();
        parts
    }

    fn recursion(&mut self, schema: &mut Schema, path: &str) {
        if !self.subset.allows_recursion() {
            return self.unsupported(path, "is of a recursive type");
        }
        let reference = schema.remove("$ref").unwrap_or_default();
        let kept = json!({ "$ref": self.references.keep(reference.as_str().unwrap_or_default()) });
        for (keyword, value) in shapes::take_inner(schema) {
            self.losses.describe(schema, path, &keyword, &value);
        }
        self.describe_the_rest(schema, path);
        // A `$ref` may have no siblings, so a description goes on a union of one.
        match schema.is_empty() {
            true => *schema = shapes::to_schema(kept),
            false => drop(schema.insert("anyOf".into(), json!([kept]))),
        }
    }

    /// Trades keywords for equivalents that the provider takes.
    fn respell(&self, schema: &mut Schema) {
        if !schema.contains_key("anyOf")
            && let Some(branches) = schema.remove("oneOf")
        {
            schema.insert("anyOf".into(), branches);
        }
        if !self.subset.is_strict()
            && let Some(only) = schema.remove("const")
        {
            schema.insert("enum".into(), json!([only]));
        }
        if !schema.contains_key("anyOf") {
            shapes::state_type(schema);
            if !self.subset.allows_type_lists() {
                shapes::split_types(schema);
            }
        }
    }

    /// An `anyOf` may have no constraints beside it, so each branch gets its own copy of them.
    fn union(&mut self, schema: &mut Schema, mut branches: Vec<Value>, path: &str) {
        let takes_any_text = branches.contains(&json!({ "type": "string" }));
        if self.subset.is_strict() && takes_any_text && branches.iter().any(is_free_form) {
            branches.retain(|branch| !is_free_form(branch));
            let message = "a map or a list of any values can only be sent as text";
            self.losses.add(Severity::Weakened, path, message);
        }
        let shared = Some(shapes::take_inner(schema))
            .filter(|shared| !shared.is_empty())
            .map(Value::Object);
        let mut rewritten = Vec::new();
        for branch in branches.into_iter().filter(|branch| *branch != false) {
            let mut branch = shapes::to_schema(branch);
            if let Some(shared) = &shared
                && shapes::types(&branch) != ["null"]
            {
                let shared = self.references.copy(shared);
                branch = shapes::to_schema(json!({ "allOf": [branch, shared] }));
            }
            rewritten.push(Value::Object(self.node(branch.into(), path)));
        }
        if rewritten.is_empty() {
            self.unsupported(path, "accepts no value at all");
        }
        schema.insert("anyOf".into(), rewritten.into());
    }

    fn single(&mut self, schema: &mut Schema, path: &str) {
        let types = shapes::types(schema);
        let (is_object, is_array) = (types.contains(&"object"), types.contains(&"array"));
        if types.is_empty() && self.subset.is_strict() {
            self.unsupported(path, "accepts any JSON value, and strict mode needs a type");
        }
        if is_object {
            self.object(schema, path);
        }
        if is_array {
            self.array(schema, path);
        }
    }

    fn object(&mut self, schema: &mut Schema, path: &str) {
        let declared = schema
            .remove("properties")
            .map(shapes::to_schema)
            .unwrap_or_default();
        let required: HashSet<_> = shapes::required(schema).map(str::to_owned).collect();
        let mut properties = Schema::new();
        for (name, original) in declared
            .into_iter()
            .filter(|(_, property)| *property != false)
        {
            let path = child_path(path, &name);
            let mut property = self.node(original, &path);
            if self.subset == Subset::OpenAiStrict && !required.contains(&name) {
                shapes::allow_null(&mut property);
            }
            let mut property = Value::Object(property);
            if self.subset == Subset::Gemini && required.contains(&name) {
                self.loosen_cycle(schema, &name, &mut property, &path);
            }
            properties.insert(name, property);
        }
        if self.subset.is_strict() {
            self.close(schema, &properties, path);
        } else if let Some(values) = schema
            .get_mut("additionalProperties")
            .filter(|v| v.is_object())
        {
            *values = self.node(values.take(), &format!("{path}/*")).into();
        }
        if self.subset == Subset::OpenAiStrict {
            // OpenAI's SDK lists them as JavaScript does, with index-like names first.
            let mut names: Vec<_> = properties.keys().collect();
            names.sort_by_key(|name| {
                let index = name
                    .parse::<u32>()
                    .ok()
                    .filter(|index| index.to_string() == **name);
                index.unwrap_or(u32::MAX)
            });
            schema.insert("required".into(), json!(names));
        }
        schema.insert("properties".into(), properties.into());
    }

    /// Gemini unrolls a cycle a few times and must then be free to leave the property out.
    fn loosen_cycle(&mut self, object: &mut Schema, name: &str, property: &mut Value, path: &str) {
        let in_cycle = path.starts_with("/$defs/")
            && tool_runtime_schema::descendants(property)
                .iter()
                .any(|node| node.get("$ref").is_some());
        if in_cycle && let Some(Value::Array(required)) = object.get_mut("required") {
            required.retain(|key| key != name);
            prose::append(object, &format!("`{name}` is required."));
            self.losses.add(
                Severity::Weakened,
                path,
                "`required` moves into the description",
            );
        }
    }

    fn close(&mut self, schema: &mut Schema, properties: &Schema, path: &str) {
        let others = schema.insert("additionalProperties".into(), false.into());
        let is_map = others.as_ref().is_some_and(|others| *others != false)
            || schema.remove("patternProperties").is_some();
        // A root that lists nothing is how most servers spell "no parameters".
        let is_free_form = is_map || others.is_none() && !path.is_empty();
        for name in shapes::required(schema).filter(|name| !properties.contains_key(*name)) {
            self.unsupported(&child_path(path, name), "is required but has no schema");
        }
        if properties.is_empty() && is_free_form {
            self.unsupported(path, "is a map, and strict mode needs every key listed");
        } else if is_map {
            self.losses
                .add(Severity::Weakened, path, "only the listed keys can be sent");
        }
    }

    fn array(&mut self, schema: &mut Schema, path: &str) {
        let item_path = format!("{path}/*");
        let mut items = schema.remove("items");
        let prefix = shapes::take_list(schema, "prefixItems").filter(|prefix| !prefix.is_empty());
        if let Some(prefix) = prefix {
            if items.take_if(|rest| *rest == false).is_some() {
                schema.entry("maxItems").or_insert(prefix.len().into());
            }
            if !self.subset.carries("prefixItems", &Value::Null) {
                items = Some(shapes::union(
                    prefix
                        .iter()
                        .map(|item| self.references.copy(item))
                        .chain(items),
                ));
            }
            let prefix = prefix
                .into_iter()
                .map(|item| Value::Object(self.node(item, &item_path)));
            schema.insert("prefixItems".into(), prefix.collect());
        }
        let items = self.node(items.unwrap_or_default(), &item_path);
        schema.insert("items".into(), items.into());
    }

    fn describe_the_rest(&mut self, schema: &mut Schema, path: &str) {
        let mut rest = Vec::new();
        schema.retain(|keyword, value| {
            let is_carried = self.subset.carries(keyword, value);
            rest.extend((!is_carried).then(|| (keyword.clone(), value.take())));
            is_carried
        });
        // Lower bounds first and hints last, whatever order the map keeps.
        let rank = |keyword: &str| {
            let is_lower_bound = keyword.starts_with("min") || keyword == "exclusiveMinimum";
            (prose::is_hint(keyword), !is_lower_bound)
        };
        rest.sort_unstable_by(|(one, _), (other, _)| (rank(one), one).cmp(&(rank(other), other)));
        for (keyword, value) in &rest {
            self.losses.describe(schema, path, keyword, value);
        }
    }
}

/// Whether a schema is a map, or a list of any values, neither of which strict mode can declare.
fn is_free_form(schema: &Value) -> bool {
    let says_nothing = |keyword| schema[keyword].as_object().is_none_or(Schema::is_empty);
    let has_parts = ["$ref", "allOf", "anyOf", "oneOf"]
        .iter()
        .any(|keyword| schema.get(keyword).is_some());
    match schema["type"].as_str() {
        _ if has_parts => false,
        Some("object") => says_nothing("properties") && schema["additionalProperties"] != false,
        Some("array") => says_nothing("items") && schema.get("prefixItems").is_none(),
        _ => false,
    }
}
