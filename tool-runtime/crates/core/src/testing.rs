//! A test kit for your own [`Backend`](crate::store::Backend).

use std::time::Duration;

use tokio::task::JoinSet;

use crate::context::{Caller, ToolContext};
use crate::error::ToolError;
use crate::store::{Change, Filter, Key, Kind, Owner, Store};

/// Holds a backend to its contract. Call it from a Tokio test.
///
/// `store` is on an empty database. `replica` is on the same one, as another process would open
/// it; for a backend that lives in one process, give a clone of `store`.
///
/// # Errors
/// The backend's own error.
///
/// # Panics
/// With the rule that the backend breaks.
pub async fn check_backend(store: Store, replica: Store) -> Result<(), ToolError> {
    records(&store, &replica).await?;
    atomicity(&store).await?;
    isolation(&store, &replica).await?;
    listing(&store).await?;
    expiry(&store).await?;
    search(&store, &replica).await?;
    locks(&store, &replica).await
}

fn key(user: &str, name: &str) -> Key {
    let owner = Owner {
        app: "kit".into(),
        user: user.into(),
        session: String::new(),
    };
    let (kind, name) = (Kind::State, name.into());
    Key { owner, kind, name }
}

async fn records(store: &Store, replica: &Store) -> Result<(), ToolError> {
    let (first, absent) = (key("records", "b é"), key("records", "B É"));
    for value in [vec![0, 0xff, b'\n'], Vec::new()] {
        store
            .write(Change::put(first.clone(), value.clone()))
            .await?;
        let read = replica.get(&first).await?;
        assert_eq!(read, Some(value), "a value is any bytes, or none");
    }
    let keys = vec![first.clone(), absent];
    let found = store
        .transact(keys, |found| Ok((Vec::new(), found)))
        .await?;
    let expected = [Some(Vec::new()), None];
    assert_eq!(found, expected, "a plan gets its keys' values in order");
    store.write(Change::Remove(first.clone())).await?;
    assert_eq!(replica.get(&first).await?, None, "a removed record is gone");
    Ok(())
}

async fn atomicity(store: &Store) -> Result<(), ToolError> {
    let keys = ["a", "b"].map(|name| key("atomicity", name));
    let refusal = store.transact::<()>(keys.to_vec(), |_| Err(ToolError::failed("refused")));
    let refusal = refusal
        .await
        .expect_err("a plan's error fails its transaction");
    assert_eq!(refusal.message(), "refused", "a plan's error comes back");
    let changes = keys.clone().map(|key| Change::put(key, vec![1])).to_vec();
    store.transact(keys.to_vec(), |_| Ok((changes, ()))).await?;
    for key in &keys {
        assert!(store.get(key).await?.is_some(), "every change is made");
    }
    Ok(())
}

async fn isolation(store: &Store, replica: &Store) -> Result<(), ToolError> {
    let counter = key("isolation", "counter");
    let mut increments = JoinSet::new();
    for store in [store, replica].repeat(20) {
        let (store, counter) = (store.clone(), counter.clone());
        increments.spawn(async move {
            let increment = store.transact(vec![counter.clone()], |found| {
                let count = found[0].as_ref().map_or(0, |bytes| bytes[0]);
                Ok((vec![Change::put(counter, vec![count + 1])], ()))
            });
            increment.await
        });
    }
    (increments.join_all().await.into_iter()).collect::<Result<(), _>>()?;
    let rule = "transactions that share a key, present or not, run one after the other";
    assert_eq!(store.get(&counter).await?, Some(vec![40]), "{rule}");
    Ok(())
}

async fn listing(store: &Store) -> Result<(), ToolError> {
    for (user, name) in [
        ("ada", "a_b"),
        ("ada", "a_B"),
        ("ada", "axb"),
        ("bob", "a_b"),
    ] {
        store
            .write(Change::put(key(user, name), vec![0; 3]))
            .await?;
    }
    let filter = Filter::under(key("ada", "a_"));
    let entries = store.list(&filter).await?;
    let listed: Vec<_> = entries.iter().map(|it| (&*it.key.name, it.bytes)).collect();
    let rule = "a list is one owner's, matches a prefix literally, and is sorted by bytes";
    assert_eq!(listed, [("a_B", 3), ("a_b", 3)], "{rule}");
    assert_eq!(store.delete(&filter).await?, 2, "deleting counts records");
    let other = store.get(&key("bob", "a_b")).await?;
    assert!(other.is_some(), "deleting spares what is not selected");
    Ok(())
}

async fn expiry(store: &Store) -> Result<(), ToolError> {
    let [live, expired] = ["live", "expired"].map(|name| key("expiry", name));
    for (key, seconds) in [(&live, 3600), (&expired, 0)] {
        let change = Change::put(key.clone(), Vec::new());
        let lifetime = Duration::from_secs(seconds);
        store.write(change.expiring_in(lifetime)).await?;
    }
    let planned = store.transact(vec![expired.clone()], |found| Ok((Vec::new(), found)));
    let listed = store.list(&Filter::under(key("expiry", ""))).await?;
    let seen = (store.get(&expired).await?, planned.await?, listed.len());
    assert_eq!(seen, (None, vec![None], 1), "an expired record is absent");
    store.clear_expired().await?;
    assert!(store.get(&live).await?.is_some(), "a live record stays");
    Ok(())
}

async fn search(store: &Store, replica: &Store) -> Result<(), ToolError> {
    let context =
        |store: &Store, user| ToolContext::on_store(store.clone(), Caller::new().user(user));
    for (user, texts) in [
        ("ada", ["green tea", "black tea"]),
        ("bob", ["green", "tea"]),
    ] {
        let mut context = context(store, user);
        for text in texts {
            context.memory_mut().add(text)?;
        }
        context.commit().await?;
    }
    let mut ada = context(replica, "ada");
    let found = ada.memory().search("green teas", 5).await?;
    let texts: Vec<_> = found.iter().map(|memory| &*memory.text).collect();
    let rule = "a search finds one user's memories by each of their terms";
    assert_eq!(texts, ["green tea", "black tea"], "{rule}");
    ada.memory_mut().remove(&found[0].id)?;
    ada.commit().await?;
    let found = ada.memory().search("green", 5).await?;
    assert!(found.is_empty(), "a removed memory is not found");
    Ok(())
}

async fn locks(store: &Store, replica: &Store) -> Result<(), ToolError> {
    let [here, there] = [store, replica].map(|it| ToolContext::on_store(it.clone(), Caller::new()));
    let held = here.lock("kit").await?;
    let _another = there.lock("another").await?;
    let mut waiting = Box::pin(there.lock("kit"));
    let early = tokio::time::timeout(Duration::from_millis(200), &mut waiting).await;
    assert!(early.is_err(), "a lock has one holder among all processes");
    drop(held);
    waiting.await.map(drop)
}
