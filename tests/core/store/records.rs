//! The journal, locks, tickets, and an operator's view of a store.

use std::time::Duration;

use tool_runtime::store::{Filter, Kind};
use tool_runtime::{Caller, Scope, ToolContext};

use crate::support::{Place, caller};

on_every_store!(
    the_journal_is_stored_at_once,
    one_of_many_claims_a_journal_key,
    a_lock_has_one_holder,
    a_ticket_is_redeemed_once,
    expired_records_are_unreadable_and_cleared,
    records_are_listed_and_deleted_by_filter,
);

const HOUR: Duration = Duration::from_secs(3600);

async fn the_journal_is_stored_at_once(place: Place) {
    let writer = place.context("ada", "one");
    for (key, entry) in [
        ("tx/2", 2),
        ("tx/1", 1),
        ("tx/\u{10ffff}é", 3),
        ("tx0", 4),
        ("TX/5", 5),
        ("t%", 6),
    ] {
        writer.journal(Scope::Store).put(key, &entry).await.unwrap();
    }
    let reader = ToolContext::on_store(place.reopened(), caller("bob", "two").app("other"));
    let journal = reader.journal(Scope::Store);
    let listed = async |prefix| {
        Vec::from_iter(
            journal
                .list::<u8>(prefix)
                .await
                .unwrap()
                .into_iter()
                .map(|(_, entry)| entry),
        )
    };
    assert_eq!(listed("tx/").await, [1, 2, 3]);
    assert_eq!(listed("t%").await, [6]);
    assert_eq!(listed("").await, [5, 6, 1, 2, 3, 4]);
    journal.remove("tx/1").await.unwrap();
    assert_eq!(journal.get::<u8>("tx/1").await.unwrap(), None);
    assert_eq!(journal.get::<u8>("tx/2").await.unwrap(), Some(2));
    assert_eq!(
        reader.journal(Scope::App).get::<u8>("tx/2").await.unwrap(),
        None
    );
}

/// Runs `work` on twenty contexts at once, spread over two replicas.
async fn race<T: Send + 'static, F>(
    place: &Place,
    work: impl Fn(tool_runtime::Store) -> F,
) -> Vec<T>
where
    F: Future<Output = T> + Send + 'static,
{
    let replicas = [place.store.clone(), place.reopened()];
    tokio::task::JoinSet::from_iter(replicas.iter().cycle().take(20).cloned().map(work))
        .join_all()
        .await
}

async fn one_of_many_claims_a_journal_key(place: Place) {
    let claims = race(&place, |store| async {
        let ctx = ToolContext::on_store(store, Caller::new());
        ctx.journal(Scope::App)
            .put_new("payment", &())
            .await
            .unwrap()
    });
    assert_eq!(claims.await.into_iter().filter(|&won| won).count(), 1);
}

async fn a_lock_has_one_holder(place: Place) {
    let nonces = race(&place, |store| async {
        let ctx = ToolContext::on_store(store, Caller::new());
        let _wallet = ctx.lock("wallet").await.unwrap();
        let _nested = ctx.lock("another").await.unwrap();
        let nonce: u32 = ctx
            .journal(Scope::App)
            .get("nonce")
            .await
            .unwrap()
            .unwrap_or(0);
        tokio::task::yield_now().await;
        ctx.journal(Scope::App)
            .put("nonce", &(nonce + 1))
            .await
            .unwrap();
        nonce
    });
    let mut nonces = nonces.await;
    nonces.sort_unstable();
    assert_eq!(nonces, Vec::from_iter(0..20));
}

async fn a_ticket_is_redeemed_once(place: Place) {
    place
        .store
        .issue("ticket", b"terms".into(), HOUR)
        .await
        .unwrap();
    let redeemed = race(&place, |store| async move {
        store.redeem("ticket").await.unwrap()
    })
    .await;
    assert_eq!(Vec::from_iter(redeemed.into_iter().flatten()), [b"terms"]);
    assert_eq!(place.store.redeem("never\0issued").await.unwrap(), None);
}

async fn expired_records_are_unreadable_and_cleared(place: Place) {
    for (ticket, lifetime) in [
        ("live", Duration::MAX),
        ("old", Duration::ZERO),
        ("older", Duration::ZERO),
    ] {
        place
            .store
            .issue(ticket, Vec::new(), lifetime)
            .await
            .unwrap();
    }
    assert_eq!(place.store.list(&Filter::default()).await.unwrap().len(), 1);
    assert_eq!(place.store.redeem("old").await.unwrap(), None);
    assert_eq!(place.store.clear_expired().await.unwrap(), 1);
    if place.store.is_durable() {
        place
            .store
            .issue("oldest", Vec::new(), Duration::ZERO)
            .await
            .unwrap();
        place
            .reopened()
            .issue("new", Vec::new(), HOUR)
            .await
            .unwrap();
        assert_eq!(
            place.store.clear_expired().await.unwrap(),
            0,
            "a process's first write clears them"
        );
    }
    assert_eq!(place.store.redeem("live").await.unwrap(), Some(Vec::new()));
}

async fn records_are_listed_and_deleted_by_filter(place: Place) {
    for user in ["bob", "ada"] {
        let mut ctx = place.context(user, "one");
        ctx.state_mut().set("n", 123).unwrap();
        ctx.memory_mut().add("tea").unwrap();
        ctx.commit().await.unwrap();
    }
    let state = place
        .store
        .list(&Filter {
            kind: Some(Kind::State),
            ..Filter::default()
        })
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(
            state
                .iter()
                .map(|entry| (&*entry.key.owner.user, entry.bytes))
        ),
        [("ada", 3), ("bob", 3)]
    );
    assert_eq!(
        place.store.get(&state[0].key).await.unwrap().unwrap(),
        b"123"
    );

    let ada = Filter {
        user: Some("ada".into()),
        ..Filter::default()
    };
    assert_eq!(place.store.delete(&ada).await.unwrap(), 2);
    for (user, left) in [("ada", 0), ("bob", 1)] {
        assert_eq!(
            place
                .context(user, "one")
                .memory()
                .search("tea", 9)
                .await
                .unwrap()
                .len(),
            left
        );
    }
}

#[test]
fn owners_sort_by_app_then_user_then_session() {
    let ids = ["", "a", "ab", "b"];
    let mut parts = Vec::new();
    for app in ids {
        for user in ids {
            parts.extend(ids.map(|session| [app, user, session]));
        }
    }
    let owner = |parts: &[&str; 3]| {
        let [app, user, session] = parts.map(str::to_owned);
        tool_runtime::store::Owner { app, user, session }
    };
    for one in &parts {
        for other in &parts {
            assert_eq!(owner(one).cmp(&owner(other)), one.cmp(other));
        }
    }
}
