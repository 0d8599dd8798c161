//! A SQLite store's files: copied, deleted and replaced.

use std::fs;
use std::path::{Path, PathBuf};

use sqlx::Connection;
use tool_runtime::{Caller, ErrorKind, Scope, Store, ToolContext, ToolError};

use crate::support::Place;

async fn put(store: &Store, key: &str) -> Result<(), ToolError> {
    let ctx = ToolContext::on_store(store.clone(), Caller::new());
    ctx.journal(Scope::App).put(key, &1).await
}

async fn keys(store: &Store) -> Vec<String> {
    let entries = store.list(&Default::default()).await.unwrap();
    entries.into_iter().map(|entry| entry.key.name).collect()
}

fn beside(file: &Path, suffix: &str) -> PathBuf {
    format!("{}{suffix}", file.display()).into()
}

async fn keys_in_a_copy(file: &Path) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("copy.db");
    fs::copy(file, &copy).unwrap();
    keys(&Store::sqlite(copy)).await
}

#[tokio::test]
async fn a_closed_store_is_one_file_and_opens_again() {
    let Place { store, .. } = &Place::sqlite().await;
    let file = store.path().unwrap();
    store.close().await.unwrap();
    assert!(!file.exists());
    for (key, all) in [("a", &["a"][..]), ("b", &["a", "b"])] {
        put(store, key).await.unwrap();
        assert_eq!(keys(store).await, all);
        store.close().await.unwrap();
        assert!(!beside(file, "-wal").exists() && !beside(file, "-shm").exists());
        assert_eq!(keys_in_a_copy(file).await, all);
    }
}

#[tokio::test]
async fn a_dropped_store_has_everything_in_its_file() {
    let place = Place::sqlite().await;
    let store = place.reopened();
    put(&store, "a").await.unwrap();
    drop(store);
    assert_eq!(keys_in_a_copy(place.store.path().unwrap()).await, ["a"]);
}

#[tokio::test]
async fn a_running_store_is_backed_up_as_the_manual_says() {
    let place = Place::sqlite().await;
    put(&place.store, "a").await.unwrap();
    let backup = beside(place.store.path().unwrap(), ".backup");
    let mut file = sqlx::SqliteConnection::connect(&place.url).await.unwrap();
    let vacuum = sqlx::query("VACUUM INTO $1").bind(backup.to_str());
    vacuum.execute(&mut file).await.unwrap();
    assert_eq!(keys_in_a_copy(&backup).await, ["a"]);
}

#[tokio::test]
async fn no_write_is_acknowledged_once_the_files_have_been_replaced() {
    let mishaps: [fn(&Path) -> std::io::Result<()>; 4] = [
        |file| fs::remove_dir_all(file.parent().unwrap()),
        |file| fs::rename(file.parent().unwrap(), beside(file.parent().unwrap(), "2")),
        |file| fs::remove_file(file),
        |file| fs::rename(file, beside(file, ".old")),
    ];
    for mishap in mishaps {
        let place = Place::sqlite().await;
        put(&place.store, "old").await.unwrap();
        mishap(place.store.path().unwrap()).unwrap();
        let recreated = place.reopened();
        put(&recreated, "new").await.unwrap();

        let everything = Default::default();
        for error in [
            put(&place.store, "lost").await.unwrap_err(),
            place.store.delete(&everything).await.unwrap_err(),
            place.store.list(&everything).await.unwrap_err(),
        ] {
            assert_eq!(error.kind(), ErrorKind::Store);
            assert!(error.message().contains("replaced"), "{error}");
        }
        assert_eq!(keys(&recreated).await, ["new"]);
    }
}

#[tokio::test]
async fn no_write_is_acknowledged_once_the_log_has_been_deleted() {
    for suffix in ["-wal", "-shm"] {
        let place = Place::sqlite().await;
        put(&place.store, "old").await.unwrap();
        fs::remove_file(beside(place.store.path().unwrap(), suffix)).unwrap();
        let error = put(&place.store, "lost").await.unwrap_err();
        assert!(error.message().contains("deleted"), "{error}");
    }
}

#[tokio::test]
async fn a_lock_whose_file_was_deleted_fails_its_holders_writes() {
    let place = Place::sqlite().await;
    let ctx = place.context("ada", "one");
    let _wallet = ctx.lock("wallet").await.unwrap();
    fs::remove_dir_all(beside(place.store.path().unwrap(), "-locks")).unwrap();
    let error = ctx.journal(Scope::App).put("nonce", &1).await.unwrap_err();
    assert!(error.message().contains("lost the lock"), "{error}");
}
