//! Which spellings are taken and which are refused.

use serde_json::{Value, json};
use tool_runtime::{Reading, Schema};

use tool_runtime_tests::paths;

fn schema(schema: Value) -> Schema {
    Schema::new(&schema).unwrap()
}

fn closed(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn field(rule: Value) -> Schema {
    schema(closed(json!({ "x": rule }), &["x"]))
}

/// Asserts that `sent` reads as `clean`, and only thanks to tolerance.
#[track_caller]
fn converts(schema: &Schema, sent: &str, clean: &str) {
    assert_eq!(schema.check(sent, Reading::Tolerant).unwrap(), clean);
    assert!(schema.check(sent, Reading::Exact).is_err(), "{sent}");
}

#[track_caller]
fn refuses(schema: &Schema, sent: &str, at: &[&str]) -> String {
    let error = schema.check(sent, Reading::Tolerant).unwrap_err();
    assert_eq!(paths(&error), at, "{sent}: {error}");
    error.to_string()
}

#[test]
fn json_inside_a_string_is_read_where_no_string_is_wanted() {
    let integers = json!({ "type": "array", "items": { "type": "integer" } });
    for (rule, sent, clean) in [
        (json!({ "type": "integer" }), r#""-42""#, "-42"),
        (json!({ "type": "number" }), r#""0.10""#, "0.10"),
        (json!({ "type": "boolean" }), r#""true""#, "true"),
        (json!({ "type": ["integer", "null"] }), r#""null""#, "null"),
        (integers, r#""[1, \"2\"]""#, "[1,2]"),
        (json!({ "enum": [1, 2] }), r#""2""#, "2"),
    ] {
        converts(
            &field(rule),
            &format!(r#"{{"x":{sent}}}"#),
            &format!(r#"{{"x":{clean}}}"#),
        );
    }
}

#[test]
fn doubtful_numbers_are_refused() {
    let integer = field(json!({ "type": "integer", "maximum": 100 }));
    let quoted = [
        "1,250", "7 ETH", "017", "", "NaN", "0x10", "+5", "5.", "101", r#"\"5\""#,
    ];
    let bare = [
        "5.000000000000000000001",
        "1e-400",
        "1e400",
        "true",
        "null",
        "[5]",
    ];
    for sent in quoted
        .map(|text| format!("\"{text}\""))
        .iter()
        .map(String::as_str)
        .chain(bare)
    {
        refuses(&integer, &format!(r#"{{"x":{sent}}}"#), &["/x"]);
    }
}

#[test]
fn a_valid_string_is_never_reinterpreted() {
    let either = field(json!({ "type": ["string", "integer", "null"] }));
    for sent in [r#"{"x":"5"}"#, r#"{"x":"null"}"#, r#"{"x":5}"#] {
        assert_eq!(either.check(sent, Reading::Tolerant).unwrap(), sent);
    }
}

#[test]
fn a_number_for_a_string_keeps_its_digits_unless_a_float_had_them() {
    let text = field(json!({ "type": "string" }));
    converts(
        &text,
        r#"{"x":0.100000000000000000010}"#,
        r#"{"x":"0.100000000000000000010"}"#,
    );
    assert_eq!(
        text.check(json!({ "x": 12 }), Reading::Tolerant).unwrap(),
        r#"{"x":"12"}"#
    );
    assert!(text.check(json!({ "x": 0.1 }), Reading::Tolerant).is_err());
    let integer = field(json!({ "type": "integer" }));
    assert!(
        integer
            .check(json!({ "x": 5.0 }), Reading::Tolerant)
            .is_ok()
    );
    assert!(
        integer
            .check(json!({ "x": 9_007_199_254_740_993.0 }), Reading::Tolerant)
            .is_err()
    );
}

#[test]
fn bounds_are_exact_where_floats_tie() {
    let capped = field(json!({ "type": "number", "maximum": 0.3, "exclusiveMinimum": 0 }));
    assert!(capped.check(r#"{"x":3e-1}"#, Reading::Exact).is_ok());
    refuses(&capped, r#"{"x":0.300000000000000000001}"#, &["/x"]);
    refuses(&capped, r#"{"x":1e-400}"#, &["/x"]);
    // As a float this is the bound, although whole numbers lie between the two.
    let vast = field(json!({ "type": "number", "exclusiveMaximum": 9e16 }));
    refuses(&vast, r#"{"x":89999999999999997.5}"#, &["/x"]);
    let cents = field(json!({ "multipleOf": 0.01 }));
    assert!(cents.check(r#"{"x":19.99}"#, Reading::Exact).is_ok());
    refuses(&cents, r#"{"x":19.991}"#, &["/x"]);
}

#[test]
fn null_leaves_an_optional_field_out() {
    let limits = schema(closed(
        json!({ "a": { "type": "integer" }, "b": { "type": "string" } }),
        &[],
    ));
    converts(&limits, r#"{"a":"null","b":null}"#, "{}");
}

#[test]
fn letter_case_is_folded_only_when_one_value_matches() {
    let unit = field(json!({ "enum": ["mW", "MW", "Größe"] }));
    converts(&unit, r#"{"x":"GRÖßE"}"#, r#"{"x":"Größe"}"#);
    assert!(refuses(&unit, r#"{"x":"mw"}"#, &["/x"]).contains(r#"one of "mW", "MW""#));
}

#[test]
fn keys_are_respelled_only_when_one_matches_once() {
    let keys = schema(closed(
        json!({ "max_depth": {}, "user_id": {}, "userId": {}, "id": {} }),
        &[],
    ));
    converts(&keys, r#"{"maxDepth":1}"#, r#"{"max_depth":1}"#);
    refuses(&keys, r#"{"maxDepth":1,"max_depth":1}"#, &["/maxDepth"]);
    refuses(&keys, r#"{"maxDepth":1,"MaxDepth":1}"#, &["/MaxDepth"]);
    refuses(&keys, r#"{"UserID":1}"#, &["/UserID"]);
    refuses(&keys, r#"{"_id":1}"#, &["/_id"]);
    assert!(
        refuses(&keys, r#"{"max_dept":1}"#, &["/max_dept"]).contains("did you mean `max_depth`")
    );
}

#[test]
fn an_open_object_keeps_its_keys_unless_a_required_one_is_missing() {
    let open = schema(json!({ "properties": { "a_b": {}, "c_d": {} }, "required": ["a_b"] }));
    converts(&open, r#"{"aB":1,"cD":2}"#, r#"{"a_b":1,"cD":2}"#);
}

#[test]
fn repeated_keys_are_refused_at_any_depth_and_in_any_spelling() {
    let anything = field(json!({}));
    refuses(
        &anything,
        r#"{"x":[{"a/b":1,"a\u002fb":2}]}"#,
        &["/x/0/a~1b"],
    );
    let many: String = (0..40).map(|n| format!(r#""k{}":0,"#, n % 39)).collect();
    refuses(
        &anything,
        &format!(r#"{{"x":{{{many}"end":0}}}}"#),
        &["/x/k0"],
    );
    refuses(
        &field(json!({ "type": "object" })),
        r#"{"x":"{\"a\":1,\"a\":2}"}"#,
        &["/x/a"],
    );
}

#[test]
fn one_wrapper_around_the_whole_object_is_taken_off() {
    let object = schema(closed(json!({ "a": {} }), &[]));
    for sent in [
        "```json\n{\"a\":1}\n```",
        "\r\n```JSON\r\n{\"a\":1}\r\n```\r\n",
        "```{\"a\":1}```",
        "\u{feff}{\"a\":1}",
        r#""{\"a\":1}""#,
    ] {
        converts(&object, sent, r#"{"a":1}"#);
    }
    for sent in ["", " \n", "null", r#""""#] {
        converts(&object, sent, "{}");
    }
    for sent in [
        "Sure: {\"a\":1}",
        "{}{}",
        "[{}]",
        "```json\n{}",
        "```\n{}\n```\n```\n{}\n```",
        "{'a':1}",
        "{\"a\":1,}",
        "``````",
    ] {
        refuses(&object, sent, &[""]);
    }
}

#[test]
fn every_prefix_of_an_object_is_said_to_be_cut_off() {
    let whole = r#"{"x": [true, null, -1.5e+3, "é\n\u00e9"]}"#;
    for (end, _) in whole.char_indices().skip(1) {
        assert!(refuses(&field(json!({})), &whole[..end], &[""]).contains("cut off"));
    }
}

#[test]
fn a_tag_picks_the_branch_whose_faults_are_named() {
    let order = field(json!({ "anyOf": [
        closed(json!({ "kind": { "const": "market" } }), &["kind"]),
        closed(json!({ "kind": { "const": "limit" }, "price": { "type": "integer" } }), &["kind", "price"]),
    ] }));
    converts(
        &order,
        r#"{"x":{"price":"3","Kind":"LIMIT"}}"#,
        r#"{"x":{"price":3,"kind":"limit"}}"#,
    );
    refuses(&order, r#"{"x":{"kind":"limit"}}"#, &["/x/price"]);
    assert!(
        refuses(&order, r#"{"x":{"kind":"stop"}}"#, &["/x/kind"]).contains(r#""market", "limit""#)
    );
}

#[test]
fn a_union_neither_guesses_nor_dodges_a_bound() {
    let small_or_text =
        field(json!({ "anyOf": [{ "type": "integer", "maximum": 5 }, { "type": "string" }] }));
    refuses(&small_or_text, r#"{"x":10}"#, &["/x"]);
    let two_readings = field(json!({ "anyOf": [{ "const": "mW" }, { "const": "MW" }] }));
    assert!(refuses(&two_readings, r#"{"x":"mw"}"#, &["/x"]).contains("more than one way"));
    let contradiction = field(json!({ "allOf": [{ "type": "string" }, { "type": "integer" }] }));
    refuses(&contradiction, r#"{"x":"5"}"#, &["/x"]);
}

#[test]
fn patterns_are_read_as_json_schema_reads_them() {
    let digits = field(json!({ "type": "string", "pattern": r"^\d+$" }));
    assert!(digits.check(r#"{"x":"123"}"#, Reading::Exact).is_ok());
    refuses(&digits, r#"{"x":"١٢٣"}"#, &["/x"]);
    refuses(&digits, r#"{"x":"123\n"}"#, &["/x"]);
}

#[test]
fn formats_are_enforced() {
    for (format, good, bad) in [
        (
            "email",
            "a.b+c@example.com",
            &["a@", "a b@example.com", "a..b@example.com"][..],
        ),
        (
            "uri",
            "https://example.com/a%20b?c#d",
            &["example.com", "https://a b", "a:%zz"],
        ),
        (
            "uuid",
            "123e4567-e89b-12d3-a456-426614174000",
            &["123e4567-e89b12d3a456426614174000"],
        ),
        (
            "date",
            "2028-02-29",
            &["2027-02-29", "2027-1-02", "01/02/2027", "2027-01-02T"],
        ),
        (
            "date-time",
            "2027-01-02T03:04:05.6+01:00",
            &[
                "2027-01-02T03:04:05",
                "2027-01-02T24:00:00Z",
                "2027-01-02T03:04:60Z",
            ],
        ),
    ] {
        let rule = field(json!({ "type": "string", "format": format }));
        assert!(
            rule.check(json!({ "x": good }), Reading::Exact).is_ok(),
            "{good}"
        );
        for text in bad {
            refuses(&rule, &json!({ "x": text }).to_string(), &["/x"]);
        }
    }
}

#[test]
fn a_schema_that_would_go_partly_unchecked_is_refused() {
    for (faulty, reason) in [
        (
            json!({ "properties": { "a": { "maxlength": 3 } } }),
            "#/properties/a/maxlength",
        ),
        (json!({ "unevaluatedProperties": false }), "not supported"),
        (
            json!({ "$ref": "https://example.com/schema" }),
            "not a JSON pointer",
        ),
        (json!({ "anyOf": [{ "$ref": "#" }] }), "loop"),
        (json!({ "pattern": "(?=a)" }), "look-around"),
        (json!({ "minimum": "1" }), "must be a number"),
    ] {
        let error = Schema::new(&faulty).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
    assert!(Schema::new(&json!({ "x-order": 1, "title": "T", "deprecated": true })).is_ok());
}

#[test]
fn a_refusal_names_an_open_fence_and_a_tags_values() {
    let branch = |kind| json!({ "type": "object", "properties": { "kind": { "const": kind } }, "required": ["kind"] });
    let union = json!({ "anyOf": [branch("card"), branch("cash"), { "type": "null" }] });
    let schema = Schema::new(&union).unwrap();
    let refusal = |text| {
        schema
            .check(text, Reading::Tolerant)
            .unwrap_err()
            .to_string()
    };
    let expected = r#"expected an object whose `kind` is one of "card", "cash", or null, got 1"#;
    assert!(refusal("1").contains(expected));
    assert!(refusal("```json\n{}").contains("the code fence is cut off"));
}

#[test]
fn booleans_are_read_in_any_letter_case() {
    for rule in [json!("boolean"), json!(["boolean", "integer"])] {
        let schema = field(json!({ "type": rule }));
        converts(&schema, r#"{"x":"True"}"#, r#"{"x":true}"#);
        converts(&schema, r#"{"x":"FALSE"}"#, r#"{"x":false}"#);
        refuses(&schema, r#"{"x":"yes"}"#, &["/x"]);
    }
    refuses(
        &field(json!({ "type": "integer" })),
        r#"{"x":"True"}"#,
        &["/x"],
    );
}

#[test]
fn formatted_text_with_one_meaning_gets_its_standard_spelling() {
    let uuid = "123e4567-e89b-12d3-a456-426614174000";
    let of = |format| field(json!({ "type": "string", "format": format }));
    let sent = |text: &str| json!({ "x": text }).to_string();
    for (format, other, standard) in [
        ("uuid", &*uuid.replace('-', ""), uuid),
        ("uuid", &format!("{{{uuid}}}"), uuid),
        ("uuid", &format!("urn:uuid:{uuid}"), uuid),
        (
            "uri",
            "https://a.org/Köln?q=a|b%20c",
            "https://a.org/K%C3%B6ln?q=a%7Cb%20c",
        ),
        (
            "date-time",
            "2030-01-31 09:30:00.5+0200",
            "2030-01-31T09:30:00.5+02:00",
        ),
        ("date-time", "2030-01-31T09:30Z", "2030-01-31T09:30:00Z"),
        ("time", "09:30:00-05", "09:30:00-05:00"),
    ] {
        converts(&of(format), &sent(other), &sent(standard));
    }
    for (format, doubtful) in [
        ("uuid", "123e4567e89b12d3a45642661417400g"),
        ("uuid", "123e4567e89b12d3a4564266141740é"),
        ("uri", "https://a.org/Köln and Bonn"),
        ("uri", "https://a.org/{id}"),
        ("uri", "Köln"),
        ("date-time", "2030-01-31 09:30:00"),
        ("time", "09:30+é"),
    ] {
        refuses(&of(format), &sent(doubtful), &["/x"]);
    }
    // Zod restates a format as a pattern, which the standard spelling passes.
    let both = field(json!({ "type": "string", "format": "uuid", "pattern": "^.{8}-" }));
    converts(&both, &sent(&uuid.replace('-', "")), &sent(uuid));
}

#[test]
fn a_union_names_the_fault_in_its_nearest_branch() {
    let list = |items: Value| json!({ "type": "array", "items": items });
    let number = json!({ "type": "number" });
    let point = closed(json!({ "x": number, "y": number }), &["x", "y"]);
    let map = json!({ "type": "object", "additionalProperties": point });
    let under = |inner: &Value| closed(json!({ "in": inner }), &["in"]);
    let lists = [list(number.clone()), list(point.clone())];
    for (branches, sent, at) in [
        (json!(lists), r#"[{"x":1}]"#, "/x/0/y"),
        (json!(lists), "[1, 2, true]", "/x/2"),
        (json!(lists), "[true]", "/x/0"),
        (json!(lists.clone().map(list)), r#"[[{"y":1}]]"#, "/x/0/0/x"),
        (
            json!([under(&number), under(&point)]),
            r#"{"in":{"x":1}}"#,
            "/x/in/y",
        ),
        (json!([point, map]), r#"{"home":{"x":1}}"#, "/x/home/y"),
    ] {
        let union = field(json!({ "anyOf": branches }));
        refuses(&union, &format!(r#"{{"x":{sent}}}"#), &[at]);
    }
}
