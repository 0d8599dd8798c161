//! Rewrites a tool's schema for one dialect.
//!
//! The registry always checks calls against the original, so a rewrite may be looser than it
//! without harm. It only has to tell the model as much as the provider lets it.

mod nulls;
mod prose;
mod references;
mod restrict;
mod rules;
mod shapes;
mod size;

use std::fmt::{self, Display};

use serde_json::{Value, json};
use tool_runtime_schema::wording::pointer_segment;

use super::report::Severity;
pub(super) use nulls::drop_placeholder_nulls;
use references::{MOST_COPIED, References};
pub(super) use rules::Subset;
pub(super) use size::anthropic_excesses;

type Schema = serde_json::Map<String, Value>;

/// Something lost in a rewrite.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Loss {
    pub path: String,
    pub severity: Severity,
    pub message: String,
}

#[derive(Default)]
struct Losses(Vec<Loss>);

impl Losses {
    fn add(&mut self, severity: Severity, path: &str, message: impl Into<String>) {
        self.0.push(Loss {
            path: path.to_owned(),
            severity,
            message: message.into(),
        });
    }

    fn dangling(&mut self, path: &str, reference: &str) {
        let message = format!("refers to `{reference}`, which is not in the schema");
        self.add(Severity::Weakened, path, message);
    }

    /// Says `keyword` in the description of `schema` instead.
    fn describe(&mut self, schema: &mut Schema, path: &str, keyword: &str, value: &Value) {
        prose::append(schema, &prose::sentence(keyword, value));
        if !prose::is_hint(keyword) {
            self.add(
                Severity::Weakened,
                path,
                format!("`{keyword}` moves into the description"),
            );
        }
    }
}

/// Rewrites `original` within `subset`, or as little as any provider demands without one.
pub(super) fn rewrite(original: &Value, subset: Option<Subset>) -> (Value, Vec<Loss>) {
    let mut losses = Losses::default();
    // A schema given at run time may be enforceable and still not valid, as with an empty `anyOf`.
    let mut valid = original.clone();
    for dropped in tool_runtime_schema::upgrade(&mut valid) {
        losses.add(Severity::Weakened, "", dropped.to_string());
    }
    // References are looked up in a copy, since the schema is changed in place. Most have none.
    let targets = has_references(&valid).then(|| valid.clone());
    let mut references = References::new(targets.as_ref().unwrap_or(&Value::Null));
    let root = plain_root(valid, &mut references, &mut losses);
    let schema = match subset {
        Some(subset) => restrict::to_subset(root, &mut references, subset, &mut losses),
        None => {
            let mut schema = Value::Object(root);
            edit_all(&mut schema, &"", &mut |schema, _| complete(schema));
            if has_references(&schema) {
                drop_dangling_references(&mut schema, &mut losses);
            }
            schema
        }
    };
    if references.is_exhausted() {
        let message = format!("grows past {} MiB when written out", MOST_COPIED >> 20);
        // Anything else that was found may come of the parts left out.
        losses = Losses::default();
        losses.add(Severity::Unsupported, "", message);
    } else if subset == Some(Subset::OpenAiStrict) {
        for excess in size::openai_excesses(&schema) {
            losses.add(Severity::Unsupported, "", format!("has {excess}"));
        }
    }
    let Losses(mut losses) = losses;
    losses.sort_unstable();
    losses.dedup();
    (schema, losses)
}

/// OpenAI compiles every `pattern`, strict or not, and fails the whole request over one that it cannot.
pub(super) fn describe_refused_patterns(schema: &mut Value, losses: &mut Vec<Loss>) {
    let mut found = Losses::default();
    edit_all(schema, &"", &mut |schema, path| {
        let is_refused = |pattern| !Subset::OpenAiStrict.carries("pattern", pattern);
        if schema.get("pattern").is_some_and(is_refused)
            && let Some(pattern) = schema.shift_remove("pattern")
        {
            found.describe(schema, &path.to_string(), "pattern", &pattern);
        }
    });
    losses.extend(found.0);
}

/// An input schema as every provider takes it outside its strict mode.
pub fn portable_schema(original: &Value) -> Value {
    rewrite(original, None).0
}

/// Providers fail a whole request over one root that is not a plain object, so the properties of a
/// root's alternatives are offered side by side and the choice between them is described.
fn plain_root(original: Value, references: &mut References<'_>, losses: &mut Losses) -> Schema {
    let mut resolved = |schema: Value| {
        let mut schema = shapes::to_schema(schema);
        let target = schema
            .get("$ref")
            .and_then(|to| references.target(to.as_str()?));
        if let Some(target) = target {
            schema.remove("$ref");
            tool_runtime_schema::merge(&mut schema, shapes::to_schema(references.copy(target)));
        }
        schema
    };
    let mut root = resolved(original);
    root.remove("$schema");
    for part in shapes::take_list(&mut root, "allOf").unwrap_or_default() {
        for (keyword, value) in tool_runtime_schema::merge(&mut root, resolved(part)) {
            losses.describe(&mut root, "", &keyword, &value);
        }
    }
    let mut properties = root
        .remove("properties")
        .map(shapes::to_schema)
        .unwrap_or_default();
    for keyword in ["anyOf", "oneOf", "allOf", "not", "enum"] {
        let Some(value) = root.remove(keyword) else {
            continue;
        };
        let mut offered = Schema::new();
        for branch in value.as_array().into_iter().flatten() {
            let inside = resolved(branch.clone()).remove("properties");
            for (name, property) in inside.map(shapes::to_schema).unwrap_or_default() {
                if let Value::Array(options) = offered.entry(name).or_insert_with(|| json!([])) {
                    options.push(property);
                }
            }
        }
        for (name, options) in offered {
            if let Value::Array(options) = options {
                properties
                    .entry(name)
                    .or_insert_with(|| shapes::union(options));
            }
        }
        losses.describe(&mut root, "", keyword, &value);
    }
    root.insert("type".into(), "object".into());
    root.insert("properties".into(), properties.into());
    root
}

/// Even outside strict mode, providers refuse an array without `items`.
fn complete(schema: &mut Schema) {
    if shapes::types(schema).contains(&"array") {
        schema.entry("items").or_insert_with(|| json!({}));
    }
}

/// One `$ref` to nothing fails a whole request. An imported schema may come with one, and a
/// rewrite may have moved the target.
fn drop_dangling_references(root: &mut Value, losses: &mut Losses) {
    let targets = root.clone();
    let references = References::new(&targets);
    edit_all(root, &"", &mut |schema, _| {
        if let Some(reference) = schema.get("$ref").and_then(Value::as_str)
            && references.target(reference).is_none()
        {
            losses.dangling("", reference);
            schema.remove("$ref");
        }
    });
}

fn has_references(schema: &Value) -> bool {
    let mut keywords = schema.as_object().into_iter().flat_map(Schema::keys);
    keywords.any(|keyword| keyword == "$ref")
        || tool_runtime_schema::subschemas(schema).any(|(_, child)| has_references(child))
}

/// Edits a schema and those inside it, with `true` spelled as `{}`.
fn edit_all(
    schema: &mut Value,
    path: &dyn Display,
    edit: &mut impl FnMut(&mut Schema, &dyn Display),
) {
    if *schema == true {
        *schema = json!({});
    }
    let Value::Object(schema) = schema else {
        return;
    };
    edit(schema, path);
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for (name, property) in properties.into_iter().flatten() {
        let path = fmt::from_fn(|f| write!(f, "{path}/{}", pointer_segment(name)));
        edit_all(property, &path, edit);
    }
    for (keyword, child) in tool_runtime_schema::subschemas_mut(schema) {
        match keyword {
            "properties" => {}
            "additionalProperties" if !child.is_object() => {}
            "items" | "prefixItems" | "additionalProperties" => {
                edit_all(child, &format_args!("{path}/*"), edit);
            }
            _ => edit_all(child, path, edit),
        }
    }
}
