//! Files that the framework reads are hidden, though nobody tells the root of them.

use std::fs;

use serde_json::json;
use tool_runtime::mcp::client::Server;
use tool_runtime::{ErrorKind, secrets};

use super::{Folder, paths};
use crate::support::Agent;

async fn assert_hidden(agent: &Agent, hidden: &[&str], listed: &[&str]) {
    for path in hidden {
        for (tool, arguments) in [
            ("file_read", json!({ "path": path })),
            ("file_write", json!({ "path": path, "content": "x" })),
            (
                "file_write",
                json!({ "path": path, "content": "x", "append": true }),
            ),
        ] {
            agent
                .fails(tool, arguments, ErrorKind::Denied, "out of reach")
                .await;
        }
    }
    let listing = agent.ok("file_list", json!({ "recursive": true })).await;
    assert_eq!(paths(&listing), listed);
}

#[tokio::test]
async fn reading_a_secret_hides_its_file_from_a_root_that_is_already_open() {
    let folder = Folder::with(&[
        ("conf/tokens", "K"),
        ("conf/tokens~", "K"),
        ("servers.json", r#"{"mcpServers": {}}"#),
        ("notes", ""),
    ]);
    let agent = Agent::approved(folder.tools());
    agent
        .ok("file_read", json!({ "path": "conf/tokens" }))
        .await;

    let read = secrets::read_file(folder.root.join("conf/../conf/./tokens"));
    assert_eq!(read.unwrap(), b"K");
    secrets::read_file(folder.root.join("later/settings")).unwrap_err();
    Server::from_file(folder.root.join("servers.json")).unwrap();
    let absolute = folder.root.join("conf/tokens");
    let hidden = [
        "conf/tokens",
        "./conf//tokens",
        "conf/../conf/tokens",
        "CONF/Tokens",
        "conf/tokens~",
        absolute.to_str().unwrap(),
        "later/settings",
        "later/settings/inside",
        "servers.json",
    ];
    assert_hidden(&agent, &hidden, &["conf", "notes"]).await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_secret_stays_hidden_under_every_other_name() {
    use std::os::unix::fs::symlink;
    let folder = Folder::with(&[("v1/key", "K"), ("v2/key", "L"), ("first", "M")]);
    let at = |path| folder.root.join(path);
    symlink("v1", at("current")).unwrap();
    symlink("v1/key", at("alias")).unwrap();
    symlink("unborn", at("dangling")).unwrap();
    fs::hard_link(at("v1/key"), at("hard")).unwrap();
    let outside = folder.outer.path().join("outside.txt");
    fs::hard_link(&outside, at("inside")).unwrap();
    let agent = Agent::approved(folder.tools());

    for path in [at("current/key"), at("first"), outside] {
        secrets::read_file(path).unwrap();
    }
    secrets::read_file(at("dangling")).unwrap_err();
    fs::rename(at("first"), at("moved")).unwrap();
    fs::remove_file(at("current")).unwrap();
    symlink("v2", at("current")).unwrap();

    let hidden = [
        "current/key",
        "v1/key",
        "v2/key",
        "alias",
        "hard",
        "inside",
        "first",
        "moved",
        "dangling",
        "unborn",
    ];
    assert_hidden(&agent, &hidden, &["alias", "current", "v1", "v2"]).await;
}

#[cfg(feature = "sqlite")]
#[tokio::test]
async fn a_store_hides_its_files() {
    let folder = Folder::with(&[("notes", "")]);
    let store = tool_runtime::Store::sqlite(folder.root.join("records.db"));
    store.clear_expired().await.unwrap();
    let agent = Agent::approved(folder.tools().store(store));
    assert_hidden(&agent, &["records.db", "records.db-wal"], &["notes"]).await;
}

#[cfg(feature = "postgres")]
#[tokio::test]
async fn a_database_client_key_is_hidden() {
    let folder = Folder::with(&[("client key", "K")]);
    let key = folder.root.join("client%20key");
    // A store connects only when it is first used.
    tool_runtime::Store::open(&format!(
        "postgres://localhost/app?sslkey={}",
        key.display()
    ))
    .unwrap();
    assert_hidden(&Agent::approved(folder.tools()), &["client key"], &[]).await;
}

#[tokio::test]
async fn a_root_inside_a_hidden_folder_offers_nothing() {
    let folder = Folder::with(&[("notes", "")]);
    let agent = Agent::alone(folder.tools());
    secrets::hide_file(folder.outer.path());
    for (tool, path) in [("file_read", "notes"), ("file_list", ".")] {
        agent
            .fails(
                tool,
                json!({ "path": path }),
                ErrorKind::Denied,
                "out of reach",
            )
            .await;
    }
}
