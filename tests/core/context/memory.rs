//! Adding memories and searching them.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use tool_runtime::{ErrorKind, ToolContext};

use crate::support::{Place, caller};

on_every_store!(
    rare_and_shared_words_rank_first,
    words_are_found_as_people_write_them,
    a_query_is_never_syntax,
    memories_span_sessions_and_can_be_removed,
    the_longest_memory_fits_and_a_longer_one_is_refused,
);

async fn remembering(place: &Place, texts: &[&str]) -> ToolContext {
    let mut ctx = place.context("ada", "one");
    for text in texts {
        ctx.memory_mut().add(*text).unwrap();
    }
    ctx.commit().await.unwrap();
    ctx
}

async fn found(ctx: &ToolContext, query: &str, limit: usize) -> Vec<String> {
    let memories = ctx.memory().search(query, limit).await.unwrap();
    memories.into_iter().map(|memory| memory.text).collect()
}

async fn rare_and_shared_words_rank_first(place: Place) {
    let ctx = remembering(
        &place,
        &[
            "vault fee",
            "gas fee",
            "old vault",
            "new vault",
            "what is the time",
        ],
    )
    .await;
    let ranked = ["vault fee", "gas fee", "new vault", "old vault"];
    assert_eq!(
        found(&ctx, "What is the vault's fee?", usize::MAX).await,
        ranked
    );
    assert_eq!(
        found(&ctx, "What is the vault's fee?", 2).await,
        ranked[..2]
    );
    assert_eq!(found(&ctx, "what is the", 9).await, ["what is the time"]);
    assert!(found(&ctx, "vault", 0).await.is_empty());
}

async fn words_are_found_as_people_write_them(place: Place) {
    let cases: [(&str, &[&str]); 11] = [
        ("Order 48213 shipped.", &["48213", "#48213", "４８２１３"]),
        ("Paid 1,250 at 3.75%", &["1250", "1,250", "3.75"]),
        (
            "Réunion au café",
            &["cafe", "CAFÉ", "cafe\u{301}", "reunion"],
        ),
        ("Große Straße in Łódź", &["strasse", "lodz"]),
        ("Встреча в Москве", &["МОСКВЕ"]),
        ("明日は東京で会議があります", &["東京", "会議", "京"]),
        ("서울에서 만나요", &["서울"]),
        ("दिल्ली में बैठक", &["दिल्ली"]),
        ("Two strategies and caches", &["strategy", "cache"]),
        ("Ask John Doe", &["where is Mr Doe"]),
        ("nul\0byte 0xAbC123", &["byte", "0xabc123"]),
    ];
    let ctx = remembering(&place, &cases.map(|(text, _)| text)).await;
    for (text, queries) in cases {
        for query in queries {
            assert_eq!(found(&ctx, query, 9).await, [text], "{query}");
        }
    }
    assert!(found(&ctx, "4821 75 大阪 दिल", 9).await.is_empty());
}

async fn a_query_is_never_syntax(place: Place) {
    let ctx = remembering(&place, &["alpha"]).await;
    for query in [
        "NOT alpha",
        "-alpha",
        "!alpha",
        "\"alpha",
        "alpha & beta",
        "NEAR(alpha",
        "words:alpha",
        "alpha'); --",
    ] {
        assert_eq!(found(&ctx, query, 9).await, ["alpha"], "{query}");
    }
    for query in ["", "*", "alp*", "alp:*", "%", "\\", "\0"] {
        assert!(found(&ctx, query, 9).await.is_empty(), "{query}");
    }
}

async fn memories_span_sessions_and_can_be_removed(place: Place) {
    let mut writer = place.context_for(caller("ada", "one").agent("scribe"));
    let id = writer.memory_mut().add("likes tea").unwrap();
    writer.commit().await.unwrap();

    let mut reader = ToolContext::on_store(place.reopened(), caller("ada", "two"));
    let memory = reader.memory().search("tea", 1).await.unwrap().remove(0);
    assert_eq!(
        (&memory.id, memory.author.as_deref()),
        (&id, Some("scribe"))
    );
    assert!(memory.timestamp > 1_700_000_000_000);

    reader.memory_mut().remove(&id).unwrap();
    reader.memory_mut().add("likes coffee").unwrap();
    reader.commit().await.unwrap();
    assert!(found(&writer, "tea", 9).await.is_empty());
    assert_eq!(found(&writer, "likes", 9).await, ["likes coffee"]);
}

async fn the_longest_memory_fits_and_a_longer_one_is_refused(place: Place) {
    let most_terms = String::from_iter(('\u{3400}'..).take((64 << 10) / 3));
    let mut ctx = remembering(&place, &[&most_terms]).await;
    assert_eq!(found(&ctx, &most_terms[..4095], 9).await.len(), 1);
    assert_eq!(
        ctx.memory()
            .search(&most_terms, 9)
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::LimitExceeded
    );
    assert_eq!(
        ctx.memory_mut().add(most_terms + "ab").unwrap_err().kind(),
        ErrorKind::LimitExceeded
    );
}

#[test]
fn a_recollection_has_the_schema_that_a_derive_would_give() {
    /// Something remembered.
    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is read")]
    struct Recollection {
        /// Names it for removal.
        id: String,
        /// The text, as it was added.
        text: String,
        /// The agent that added it.
        author: Option<String>,
        /// When it was added, in milliseconds since 1970.
        timestamp: u64,
    }
    let settings = SchemaSettings::default;
    for settings in [settings().for_serialize(), settings().for_deserialize()] {
        let mut generator = settings.into_generator();
        assert_eq!(
            generator.root_schema_for::<tool_runtime::context::Recollection>(),
            generator.root_schema_for::<Recollection>()
        );
    }
}
