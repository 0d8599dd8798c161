//! State in its four scopes.

use tool_runtime::{Artifact, ErrorKind, Scope, ToolContext};

use crate::support::{Place, caller};

on_every_store!(
    each_scope_is_shared_by_exactly_its_members,
    users_with_one_session_id_see_nothing_of_each_other,
    a_call_reads_its_own_writes_and_nobody_else_does,
    a_set_after_a_stale_read_conflicts_and_saves_nothing,
    updates_apply_to_the_value_at_commit,
    a_failing_update_saves_nothing,
    values_come_back_exactly,
    temp_state_lasts_one_invocation_and_is_never_stored,
    what_cannot_be_stored_is_refused,
);

async fn number(ctx: &ToolContext, key: &str) -> Option<u64> {
    ctx.state().get(key).await.unwrap()
}

async fn each_scope_is_shared_by_exactly_its_members(place: Place) {
    let mut ctx = place.context("ada", "one");
    for key in ["n", "user:n", "app:n"] {
        ctx.state_mut().set(key, 1).unwrap();
    }
    ctx.commit().await.unwrap();

    for (reader, visible) in [
        (caller("ada", "one"), &["app:n", "n", "user:n"][..]),
        (caller("ada", "two"), &["app:n", "user:n"]),
        (caller("bob", "one"), &["app:n"]),
        (caller("ada", "one").app("other"), &[]),
    ] {
        let ctx = ToolContext::on_store(place.reopened(), reader);
        assert_eq!(ctx.state().keys().await.unwrap(), visible);
        for key in ["n", "user:n", "app:n"] {
            assert_eq!(number(&ctx, key).await.is_some(), visible.contains(&key));
        }
    }
}

async fn users_with_one_session_id_see_nothing_of_each_other(place: Place) {
    let mut ada = place.context_for(caller("ada", "same").invocation("same"));
    for key in ["secret", "user:secret", "temp:secret"] {
        ada.state_mut().set(key, 1).unwrap();
        ada.artifacts_mut().save(key, Artifact::text("x")).unwrap();
    }
    ada.memory_mut().add("secret").unwrap();
    ada.journal(Scope::Session).put("secret", &1).await.unwrap();
    ada.journal(Scope::User).put("secret", &1).await.unwrap();
    ada.commit().await.unwrap();

    for (user, session) in [
        ("bob", "same"),
        ("Ada", "same"),
        ("ad", "asame"),
        ("%", "%"),
        ("' OR ''='", "same"),
    ] {
        let other = place.context_for(caller(user, session).invocation("same"));
        assert!(other.state().keys().await.unwrap().is_empty());
        assert!(other.artifacts().list().await.unwrap().is_empty());
        assert!(other.memory().search("secret", 9).await.unwrap().is_empty());
        for scope in [Scope::Session, Scope::User] {
            assert!(
                other
                    .journal(scope)
                    .list::<u8>("")
                    .await
                    .unwrap()
                    .is_empty()
            );
        }
    }
}

async fn a_call_reads_its_own_writes_and_nobody_else_does(place: Place) {
    let (mut ctx, other) = (place.context("ada", "one"), place.context("ada", "one"));
    ctx.state_mut().set("old", 1).unwrap();
    ctx.commit().await.unwrap();

    ctx.state_mut().set("new", 2).unwrap();
    ctx.state_mut().update("new", |n: u64| n * 10).unwrap();
    ctx.state_mut().remove("old").unwrap();
    assert_eq!(
        (number(&ctx, "new").await, number(&ctx, "old").await),
        (Some(20), None)
    );
    assert_eq!(ctx.state().keys().await.unwrap(), ["new"]);
    assert_eq!(other.state().keys().await.unwrap(), ["old"]);

    let actions = ctx.commit().await.unwrap();
    assert_eq!(actions.state_delta["new"].json(), "20");
    assert_eq!(Vec::from_iter(actions.state_removed), ["old"]);
    assert_eq!(other.state().keys().await.unwrap(), ["new"]);
}

async fn a_set_after_a_stale_read_conflicts_and_saves_nothing(place: Place) {
    for written in ["app:n", "derived"] {
        let (mut slow, mut quick) = (place.context("ada", "one"), place.context("bob", "two"));
        let before = number(&slow, "app:n").await;
        quick.state_mut().update("app:n", |n: u64| n + 1).unwrap();
        quick.commit().await.unwrap();
        assert_eq!(number(&slow, "app:n").await, before, "reads repeat");

        slow.state_mut()
            .set(written, before.unwrap_or(0) + 100)
            .unwrap();
        slow.artifacts_mut()
            .save("report", Artifact::text("x"))
            .unwrap();
        slow.memory_mut().add("report").unwrap();
        assert_eq!(slow.commit().await.unwrap_err().kind(), ErrorKind::Conflict);
        assert_eq!(number(&slow, "app:n").await, Some(before.unwrap_or(0) + 1));
        assert_eq!(
            place.store.list(&Default::default()).await.unwrap().len(),
            1
        );
    }
}

async fn updates_apply_to_the_value_at_commit(place: Place) {
    let mut contexts = [place.context("ada", "one"), place.context("bob", "two")];
    for ctx in &mut contexts {
        ctx.state_mut().update("app:n", |n: u64| n + 1).unwrap();
        assert_eq!(number(ctx, "app:n").await, Some(1));
    }
    for (ctx, total) in contexts.iter_mut().zip(1..) {
        let actions = ctx.commit().await.unwrap();
        assert_eq!(actions.state_delta["app:n"].parse::<u64>().unwrap(), total);
    }
}

async fn a_failing_update_saves_nothing(place: Place) {
    let mut ctx = place.context("ada", "one");
    ctx.state_mut().set("text", "hunter2").unwrap();
    ctx.commit().await.unwrap();

    ctx.state_mut().set("other", 1).unwrap();
    ctx.state_mut().update("text", |n: u64| n + 1).unwrap();
    let error = ctx.commit().await.unwrap_err().to_string();
    assert!(
        error.contains("\"text\" cannot be read as u64") && !error.contains("hunter2"),
        "{error}"
    );

    ctx.state_mut().set("other", 1).unwrap();
    ctx.state_mut().update("n", |n: u64| 1 / n).unwrap();
    assert_eq!(ctx.commit().await.unwrap_err().kind(), ErrorKind::Panicked);
    assert_eq!(ctx.state().keys().await.unwrap(), ["text"]);
}

async fn values_come_back_exactly(place: Place) {
    let value = (
        u128::MAX,
        0.1 + 0.2,
        1.2345678901234567e-300,
        "nul \0 ' \" 日本".to_owned(),
    );
    let mut ctx = place.context("ada", "one");
    ctx.state_mut().set("clé '; --", &value).unwrap();
    ctx.state_mut().set("null", ()).unwrap();
    let actions = ctx.commit().await.unwrap();
    assert_eq!(
        actions.state_delta["clé '; --"]
            .parse::<(u128, f64, f64, String)>()
            .unwrap(),
        value
    );
    assert_eq!(ctx.state().get("clé '; --").await.unwrap(), Some(value));
    assert_eq!(
        ctx.state().get::<Option<u8>>("null").await.unwrap(),
        Some(None)
    );
}

async fn temp_state_lasts_one_invocation_and_is_never_stored(place: Place) {
    let during = |invocation| place.context_for(caller("ada", "one").invocation(invocation));
    for mut ctx in [
        during("first"),
        during("first"),
        place.context("ada", "one"),
    ] {
        ctx.state_mut().update("temp:n", |n: u64| n + 1).unwrap();
        assert!(ctx.commit().await.unwrap().state_delta.is_empty());
    }
    assert_eq!(number(&during("first"), "temp:n").await, Some(2));
    assert_eq!(number(&during("second"), "temp:n").await, None);
    assert_eq!(number(&place.context("ada", "one"), "temp:n").await, None);
    assert!(
        place
            .store
            .list(&Default::default())
            .await
            .unwrap()
            .is_empty()
    );
}

async fn what_cannot_be_stored_is_refused(place: Place) {
    let mut ctx = place.context("ada", "one");
    let refusal = |result: Result<(), tool_runtime::ToolError>| result.unwrap_err().to_string();
    assert!(refusal(ctx.state_mut().set("a\0b", 1)).contains("NUL"));
    assert!(refusal(ctx.state_mut().set(&"k".repeat(1025), 1)).contains("1024"));
    assert!(refusal(ctx.state_mut().set("n", f64::NAN)).contains("NaN"));
    assert!(
        refusal(place.context("", "one").state_mut().set("user:n", 1)).contains("user id is empty")
    );

    // The longest that are allowed, in text that a database cannot compress.
    let noise = |length: usize, seed: u64| {
        let mut random = fastrand::Rng::with_seed(seed);
        String::from_iter((0..length).map(|_| random.alphanumeric()))
    };
    let mut ctx = place.context_for(caller(&noise(256, 1), &noise(256, 2)).app(noise(256, 3)));
    ctx.artifacts_mut()
        .save(&noise(1024, 4), Artifact::text("x"))
        .unwrap();
    ctx.commit().await.unwrap();
}
