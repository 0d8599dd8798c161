//! Telling a change that breaks callers from a safe one.

use fastrand::Rng;
use schemars::JsonSchema;
use serde_json::{Value, json};
use tool_runtime::snapshot::{self, Change};
use tool_runtime::{Definition, Policy};

use crate::oracle::generate;
use tool_runtime_tests::registry_of;

fn tool() -> Definition {
    Definition::new("t", "A tool.")
}

fn changes(old: Definition, new: Definition) -> Vec<Change> {
    snapshot::diff(&registry_of([new]), &snapshot::take(&registry_of([old]))).unwrap()
}

/// The breaking changes, as `path: message`.
fn breaks(old: Definition, new: Definition) -> Vec<String> {
    let breaking = changes(old, new)
        .into_iter()
        .filter(|change| change.breaking);
    breaking
        .map(|change| format!("{}: {}", change.path, change.message))
        .collect()
}

fn taking(parameter: &Value) -> Definition {
    tool().with_input_schema(json!({ "type": "object", "properties": { "p": parameter } }))
}

#[test]
fn narrowing_breaks_an_input_and_widening_an_output() {
    let closed = |fields| json!({ "properties": fields, "additionalProperties": false });
    let variant = |tag| json!({ "type": "object", "properties": { "op": { "const": tag } }, "required": ["op"] });
    // The wider schema, the narrower one, and what lies between them.
    let cases = [
        (
            json!({ "type": ["string", "null"] }),
            json!({ "type": "string" }),
            "",
            "null",
        ),
        (
            json!({ "type": "number" }),
            json!({ "type": "integer" }),
            "",
            "a number with a fraction",
        ),
        (
            json!({ "enum": ["a", "b"] }),
            json!({ "const": "a" }),
            "",
            "\"b\"",
        ),
        (
            json!({ "type": "string" }),
            json!({ "type": "string", "enum": ["a"] }),
            "",
            "a value that is not listed",
        ),
        (
            json!({ "maximum": u64::MAX }),
            json!({ "maximum": u64::MAX - 1 }),
            "",
            "a number above 18446744073709551614",
        ),
        (
            json!({ "minimum": 0 }),
            json!({ "exclusiveMinimum": 0 }),
            "",
            "0 or less",
        ),
        (
            json!({ "multipleOf": 0.1 }),
            json!({ "multipleOf": 0.3 }),
            "",
            "a number that is not a multiple of 0.3",
        ),
        (
            json!({}),
            json!({ "format": "uuid" }),
            "",
            "text that lacks the format \"uuid\"",
        ),
        (
            json!({ "items": {} }),
            json!({ "items": { "maxLength": 3 } }),
            "/*",
            "text of more than 3 characters",
        ),
        (
            closed(json!({ "a/b": { "minItems": 1 } })),
            closed(json!({ "a/b": { "minItems": 2 } })),
            "/a~1b",
            "an array of fewer than 2 items",
        ),
        (
            json!({ "oneOf": [variant("a"), variant("b")] }),
            json!({ "oneOf": [variant("a")] }),
            "",
            "an object whose `op` is \"b\"",
        ),
    ];
    for (wide, narrow, path, lost) in cases {
        assert_eq!(
            breaks(taking(&wide), taking(&narrow)),
            [format!("/input/p{path}: no longer accepts {lost}")]
        );
        let widened = changes(taking(&narrow), taking(&wide));
        assert!(
            !widened.is_empty() && widened.iter().all(|change| !change.breaking),
            "{widened:?}"
        );

        let giving = |schema: &Value| tool().with_output_schema(schema.clone());
        assert_eq!(
            breaks(giving(&narrow), giving(&wide)),
            [format!("/output{path}: may now be {lost}")]
        );
        assert_eq!(breaks(giving(&wide), giving(&narrow)), [""; 0]);
    }
}

#[test]
#[expect(dead_code, reason = "only the types' schemas are used")]
fn fields_are_named_at_any_depth_of_a_recursive_type() {
    #[derive(JsonSchema)]
    struct Old {
        tree: Option<OldTree>,
    }
    #[derive(JsonSchema)]
    struct OldTree {
        size: u8,
        label: Option<String>,
        note: Option<String>,
        children: Vec<OldTree>,
    }
    #[derive(JsonSchema)]
    struct New {
        tree: Option<NewTree>,
        extra: Option<bool>,
    }
    #[derive(JsonSchema)]
    struct NewTree {
        size: u16,
        label: String,
        children: Vec<NewTree>,
    }
    let inputs = breaks(tool().with_input::<Old>(), tool().with_input::<New>());
    let outputs = breaks(tool().with_output::<Old>(), tool().with_output::<New>());
    let outermost = |found: &[String]| {
        assert!(
            found
                .iter()
                .any(|line| line.contains("/tree/children/*/note: was removed"))
        );
        Vec::from_iter(found.iter().filter(|line| !line.contains('*')).cloned())
    };
    assert_eq!(
        outermost(&inputs),
        [
            "/input/tree/note: was removed",
            "/input/tree/label: no longer accepts null",
            "/input/tree/label: is now required"
        ]
    );
    assert_eq!(
        outermost(&outputs),
        [
            "/output/tree/note: was removed",
            "/output/tree/size: may now be a number above 255"
        ]
    );
}

#[test]
fn other_spellings_are_safe_and_the_undecided_is_not() {
    let same = [
        (
            json!({ "type": ["string", "null"] }),
            json!({ "anyOf": [{ "type": "null" }, { "type": "string" }] }),
        ),
        (
            json!({ "type": "integer", "minimum": 1 }),
            json!({ "type": "integer", "exclusiveMinimum": 0 }),
        ),
        (
            json!({ "pattern": "^a", "description": "A." }),
            json!({ "allOf": [{ "pattern": "^a" }] }),
        ),
    ];
    for (one, other) in same {
        assert_eq!(breaks(taking(&one), taking(&other)), [""; 0]);
        assert_eq!(breaks(taking(&other), taking(&one)), [""; 0]);
    }
    assert_eq!(
        breaks(
            taking(&json!({ "pattern": "^a" })),
            taking(&json!({ "pattern": "^[ab]" }))
        ),
        ["/input/p: `pattern` changed, and that cannot be shown to be safe"]
    );
    let open = tool().with_input_schema(json!({ "type": "object" }));
    assert_eq!(breaks(taking(&json!({})), open), ["/input/p: was removed"]);
}

#[test]
fn a_weaker_promise_or_a_new_demand_breaks() {
    let confirming = Policy {
        confirm: true,
        ..Policy::default()
    };
    let cases = [
        (tool().read_only(), tool(), "is no longer read-only"),
        (tool().idempotent(), tool(), "is no longer idempotent"),
        (tool(), tool().with_policy(confirming), "now needs consent"),
        (
            tool(),
            tool().with_scopes(["admin"]),
            "now needs the scope `admin`",
        ),
        (
            tool().with_output::<bool>(),
            tool(),
            "no longer has an output schema",
        ),
    ];
    for (old, new, message) in cases {
        assert_eq!(breaks(old.clone(), new.clone()), [format!(": {message}")]);
        assert!(matches!(&changes(new, old)[..], [change] if !change.breaking));
    }
    assert_eq!(changes(tool(), tool()), []);
    assert_eq!(
        breaks(tool(), tool().destructive().without_confirm()),
        [""; 0]
    );
    assert_eq!(
        breaks(tool(), tool().destructive()),
        [": now needs consent"]
    );
}

#[test]
#[should_panic(expected = "breaking  t: was removed")]
fn the_assertion_lists_what_broke() {
    let committed = snapshot::take(&registry_of([tool()]));
    snapshot::assert_compatible(&registry_of([Definition::new("u", "Another.")]), &committed);
}

/// Drops, adds or replaces keywords somewhere in a schema.
fn mutate(rng: &mut Rng, schema: &mut Value) {
    let mut donor = generate::schema(rng)["properties"]["x"].take();
    let Value::Object(keywords) = schema else {
        return *schema = donor;
    };
    let name = rng
        .choice(Vec::from_iter(keywords.keys().cloned()))
        .unwrap_or_default();
    let inner = match (&*name, keywords.get_mut(&name)) {
        ("enum" | "const" | "dependentRequired" | "required" | "type" | "uniqueItems", _) => None,
        ("properties" | "patternProperties" | "dependentSchemas", Some(Value::Object(named))) => {
            rng.choice(Vec::from_iter(named.values_mut()))
        }
        (_, Some(Value::Array(listed))) => rng.choice(listed),
        (_, Some(Value::Number(number))) if name != "multipleOf" && rng.bool() => {
            return *number = rng.u8(..4).into();
        }
        (_, single) => single.filter(|single| single.is_object() || single.is_boolean()),
    };
    match (inner, rng.u8(..6)) {
        (Some(inner), ..4) => mutate(rng, inner),
        (_, 0..=1 | 4) => drop(keywords.remove(&name)),
        (_, 2) => {
            *schema = json!({ if rng.bool() { "anyOf" } else { "oneOf" }: [schema.take(), donor] })
        }
        _ => keywords.extend(
            donor
                .as_object_mut()
                .map(std::mem::take)
                .unwrap_or_default(),
        ),
    }
}

#[test]
fn after_a_safe_change_valid_arguments_stay_valid() {
    let (mut safe, mut breaking, mut kept) = (0, 0, 0);
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let mut old = generate::schema(rng);
        old["type"] = "object".into();
        let mut new = old.clone();
        for _ in 0..rng.u8(1..3) {
            mutate(rng, &mut new["properties"]["x"]);
        }
        if rng.bool() {
            std::mem::swap(&mut old, &mut new);
        }
        let defined = |schema: &Value| tool().with_input_schema(schema.clone());
        if !breaks(defined(&old), defined(&new)).is_empty() {
            breaking += 1;
            continue;
        }
        safe += u32::from(old != new);
        let [before, after] =
            [&old, &new].map(|schema| jsonschema::draft202012::new(schema).unwrap());
        for _ in 0..60 {
            let value = json!({ "x": generate::value(rng, 3) });
            if before.is_valid(&value) {
                assert!(
                    after.is_valid(&value),
                    "seed {seed}: {value} from {old} to {new}"
                );
                kept += 1;
            }
        }
    }
    assert!(
        safe > 350 && breaking > 350 && kept > 9000,
        "{safe} {breaking} {kept}"
    );
}

#[test]
fn an_argument_that_is_no_longer_secret_breaks() {
    let open = json!({ "type": "string" });
    let secret = json!({ "type": "string", "writeOnly": true });
    let password = json!({ "type": "string", "format": "password" });
    let list = |items: &Value| json!({ "type": "array", "items": items });
    let secret_list = json!({ "type": "array", "items": open, "writeOnly": true });
    let between = |old: &Value, new: &Value| breaks(taking(old), taking(new));

    assert_eq!(between(&secret, &open), ["/input/p: is no longer secret"]);
    assert_eq!(
        between(&list(&password), &list(&open)),
        ["/input/p/*: is no longer secret"]
    );
    assert!(between(&open, &secret).is_empty());
    assert!(between(&secret, &password).is_empty());
    assert!(between(&list(&secret), &secret_list).is_empty());
}
