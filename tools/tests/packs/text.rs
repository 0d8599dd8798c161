use serde_json::{Value, json};
use tool_runtime::{ErrorKind, discover};

use crate::support::Agent;

async fn summary(operation: &str, text: &str) -> Value {
    Agent::alone(discover!(tools::text))
        .ok(
            "text_summary",
            json!({ "text": text, "operation": operation }),
        )
        .await
}

#[tokio::test]
async fn counts_what_a_reader_would() {
    for (text, words) in [
        ("", 0),
        (" — ", 0),
        ("It's a well-known fact—see https://a.io/b.", 6),
        ("Привет, мир!", 2),
        ("你好世界", 4),
        ("مرحبا بالعالم", 2),
    ] {
        assert_eq!(summary("word_count", text).await["count"], words, "{text}");
    }
    assert_eq!(
        summary("char_count", "👨‍👩‍👧 e\u{301}\r\n🇫🇷").await,
        json!({ "operation": "char_count", "count": 5, "withSpaces": 5, "withoutSpaces": 3 })
    );
}

#[tokio::test]
async fn links_end_where_the_sentence_takes_over() {
    let text = "Ask a+b@x.io, or (josé@bücher.de). See https://en.wikipedia.org/wiki/Rust_(film). 见https://a.cn/页。好";
    assert_eq!(
        summary("extract_emails", text).await["emails"],
        json!(["a+b@x.io", "josé@bücher.de"])
    );
    assert_eq!(
        summary("extract_urls", text).await["urls"],
        json!([
            "https://en.wikipedia.org/wiki/Rust_(film)",
            "https://a.cn/页"
        ])
    );
}

#[tokio::test]
async fn links_leave_out_the_markup_and_unspaced_prose_that_touch_them() {
    for text in [
        "'a@b.com'",
        "**a@b.com**",
        "`a@b.com`",
        "|Ada|a@b.com|",
        "email=a@b.com",
        "https://x.io/join?to=a@b.com&n=1",
        "请联系a@b.com谢谢",
        "a@b.com으로",
    ] {
        let found = summary("extract_emails", text).await;
        assert_eq!(found["emails"], json!(["a@b.com"]), "{text}");
    }
    for whole in ["o'neil@b.com", "list+a=b.com@x.io", "用户@例子.cn"] {
        assert_eq!(
            summary("extract_emails", whole).await["emails"],
            json!([whole])
        );
    }
    assert_eq!(
        summary("extract_urls", "访问https://a.com和https://b.cn/x页").await["urls"],
        json!(["https://a.com", "https://b.cn/x页"])
    );
}

#[tokio::test]
async fn numbers_are_read_as_people_write_them() {
    for (text, numbers) in [
        (
            "1,000 and 1,234,567.89, then 12.",
            json!([1000, 1_234_567.89, 12]),
        ),
        (
            "-5, −6 and -$7.50 but 5-10 and COVID-19",
            json!([-5, -6, -7.5, 5, 10, 19]),
        ),
        ("2024-01-15", json!([2024, 1, 15])),
        (
            ".5 and 1.5e-3 and 3em. Wait...4",
            json!([0.5, 0.0015, 3, 4]),
        ),
        (
            "1.234,56 € or 0,25 or 1\u{202f}000,5 or 1'000 or 1,00,000",
            json!([1234.56, 0.25, 1000.5, 1000, 100_000]),
        ),
        ("1,2,3 and 1.5,2.5", json!([1, 2, 3, 1.5, 2.5])),
        ("价格１００元 ٣٫٥ ४२", json!([100, 3.5, 42])),
        ("9007199254740993", json!([9_007_199_254_740_993_u64])),
    ] {
        let found = summary("extract_numbers", text).await;
        assert_eq!(
            (&found["numbers"], &found["ambiguous"]),
            (&numbers, &Value::Null),
            "{text}"
        );
    }
    let unclear = summary("extract_numbers", "1,5 in v1.2.3 at 192.168.100.200").await;
    assert_eq!(
        (&unclear["count"], &unclear["ambiguous"]),
        (&json!(0), &json!(["1,5", "1.2.3", "192.168.100.200"]))
    );
}

#[tokio::test]
async fn a_long_list_is_counted_whole_and_cut() {
    let found = summary("extract_numbers", &"7 ".repeat(10_500)).await;
    assert_eq!(
        (&found["count"], found["numbers"].as_array().unwrap().len()),
        (&json!(10_500), 10_000)
    );
}

#[tokio::test]
async fn transforms_respect_every_script() {
    let agent = Agent::alone(discover!(tools::text));
    for (operation, text, transformed) in [
        ("uppercase", "straße", "STRASSE"),
        ("lowercase", "ΟΔΟΣ", "οδος"),
        (
            "titlecase",
            "don't  STOP élan-vital ΩΣ ﬁn ǆep İYİ გამარჯობა",
            "Don't  Stop Élan-Vital Ως Fin ǅep İyi̇ გამარჯობა",
        ),
        ("reverse", "ae\u{301}👨‍👩‍👧🇫🇷", "🇫🇷👨‍👩‍👧e\u{301}a"),
        ("trim", "\u{feff}\u{3000} a b\u{a0}\n", "a b"),
        ("slug", " --Crème Bru\u{302}le\u{301}e! ", "creme-brulee"),
        ("slug", "Привет, мир", "privet-mir"),
        ("slug", "It's Ada’s", "its-adas"),
    ] {
        let result = agent
            .ok(
                "string_transform",
                json!({ "text": text, "operation": operation }),
            )
            .await;
        assert_eq!(
            result,
            json!({ "original": text, "transformed": transformed, "operation": operation })
        );
    }
    let long = agent
        .ok(
            "string_transform",
            json!({ "text": "a".repeat(5000), "operation": "trim" }),
        )
        .await;
    assert_eq!(long.get("original"), None);
    agent
        .fails(
            "string_transform",
            json!({ "text": "a", "operation": "shout" }),
            ErrorKind::InvalidArguments,
            "uppercase",
        )
        .await;
    agent
        .fails(
            "text_summary",
            json!({ "operation": "word_count" }),
            ErrorKind::InvalidArguments,
            "text",
        )
        .await;
}
