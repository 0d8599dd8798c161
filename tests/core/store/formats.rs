//! What a release has stored opens in every later one.

use tool_runtime::{Call, Caller, ErrorKind, Scope, Store, ToolContext, discover, tool};

const AMOUNT: u128 = 100_000_000_000_000_000_001;

/// Has already run.
#[tool]
async fn keep(_amount: u128) {
    panic!("its key is used");
}

/// Has already failed.
#[tool]
async fn refuse() {
    panic!("its key is used");
}

/// The first release wrote the file: one keyed call that stored one of everything, and one that failed.
#[tokio::test]
async fn a_store_of_format_1_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store.db");
    std::fs::write(&path, include_bytes!("format-1.db")).unwrap();
    let store = Store::sqlite(path);
    assert_eq!(store.list(&Default::default()).await.unwrap().len(), 9);

    let ada = Caller::new().app("shop").user("ada").session("monday");
    let ctx = ToolContext::on_store(store.clone(), ada.clone());
    for key in ["own", "user:own", "app:own"] {
        assert_eq!(ctx.state().get(key).await.unwrap(), Some(AMOUNT));
    }
    let report = ctx.artifacts().load("user:report").await.unwrap().unwrap();
    assert_eq!(report.bytes, [0, 255]);
    let invoice = ctx.journal(Scope::App).get::<String>("invoice").await;
    assert_eq!(invoice.unwrap().unwrap(), "sent");
    for query in ["cafe", "strategy", "1250.50", "東京", "都"] {
        let found = ctx.memory().search(query, 5).await.unwrap();
        assert_eq!(found.len(), 1, "{query}");
    }

    let registry = discover!(self).store(store).build().unwrap();
    let repeat = |tool, arguments: String, key| {
        registry.run(
            Call::new(tool, arguments)
                .caller(ada.clone())
                .idempotency_key(key),
        )
    };
    let kept = repeat("keep", format!(r#"{{"amount":{AMOUNT}}}"#), "kept");
    let kept = kept.await.unwrap();
    assert!(kept.json() == AMOUNT.to_string() && kept.actions().escalate);
    let refused = repeat("refuse", "{}".into(), "refused").await.unwrap_err();
    assert_eq!(
        (refused.kind(), refused.message()),
        (ErrorKind::Failed, "the bank is down")
    );
}
