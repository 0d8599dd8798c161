use std::fs;

use serde_json::json;
use tool_runtime::ErrorKind;
use tools::files::Root;

use super::{Folder, paths};
use crate::support::Agent;

async fn assert_unreachable(folder: &Folder, paths: &[&str], words: &str) {
    let agent = Agent::approved(folder.tools());
    for path in paths {
        agent
            .fails(
                "file_read",
                json!({ "path": path }),
                ErrorKind::Denied,
                words,
            )
            .await;
        agent
            .fails(
                "file_write",
                json!({ "path": path, "content": "x" }),
                ErrorKind::Denied,
                words,
            )
            .await;
    }
    assert_eq!(
        fs::read_to_string(folder.outer.path().join("outside.txt")).unwrap(),
        "outside"
    );
    assert_eq!(fs::read_dir(folder.outer.path()).unwrap().count(), 2);
}

#[tokio::test]
async fn nothing_outside_the_root_or_private_is_reachable() {
    let folder = Folder::with(&[
        (".env", "K"),
        (".git/config", ""),
        ("key.json", "K"),
        ("data/store.db", ""),
        ("data/store.dbx", ""),
    ]);
    let outside = folder.outer.path().join("outside.txt");
    assert_unreachable(
        &folder,
        &[
            "../outside.txt",
            "data/../../new.txt",
            outside.to_str().unwrap(),
        ],
        "outside the root",
    )
    .await;
    let private = [
        ".env",
        "data/../.env",
        ".git/config",
        "new/.profile",
        "key.json",
        "KEY.json",
        "data/../key.json",
        "data/store.db-wal",
    ];
    assert_unreachable(&folder, &private, "out of reach").await;

    let agent = Agent::alone(folder.tools());
    assert_eq!(
        paths(&agent.ok("file_list", json!({ "recursive": true })).await),
        ["data", "data/store.dbx"]
    );
    agent
        .fails(
            "file_list",
            json!({ "path": ".." }),
            ErrorKind::Denied,
            "outside",
        )
        .await;
    agent
        .fails(
            "file_list",
            json!({ "path": ".git" }),
            ErrorKind::Denied,
            "out of reach",
        )
        .await;
    assert!(
        Root::open(&folder.root)
            .unwrap()
            .hide(folder.outer.path())
            .is_err()
    );
}

#[cfg(unix)]
#[tokio::test]
async fn links_lead_nowhere_that_a_path_could_not() {
    let folder = Folder::with(&[
        (".secret", "K"),
        ("key.json", "K"),
        ("settings", "K"),
        ("real", "fine"),
    ]);
    let links = [
        ("up", ".."),
        ("out", "../outside.txt"),
        ("dot", ".secret"),
        ("key", "key.json"),
        (".env", "settings"),
        ("alias", "real"),
        ("dangling", ".new"),
    ];
    for (name, target) in links {
        std::os::unix::fs::symlink(target, folder.root.join(name)).unwrap();
    }
    fs::hard_link(folder.root.join("key.json"), folder.root.join("hard")).unwrap();
    assert_unreachable(
        &folder,
        &["out", "up/outside.txt", "up/new.txt"],
        "outside the root",
    )
    .await;
    assert_unreachable(&folder, &["dot", "key", "hard", "settings"], "out of reach").await;

    let agent = Agent::approved(folder.tools());
    for path in ["dangling", "dangling/file", "dangling/deeper/file"] {
        agent
            .run("file_write", json!({ "path": path, "content": "x" }))
            .await
            .unwrap_err();
    }
    assert!(!folder.root.join(".new").exists());
    agent
        .ok(
            "file_write",
            json!({ "path": "alias", "content": "changed" }),
        )
        .await;
    assert_eq!(folder.read("real"), "changed");
    let listing = agent.ok("file_list", json!({ "recursive": true })).await;
    assert_eq!(
        paths(&listing),
        ["alias", "dangling", "dot", "key", "out", "real", "up"]
    );
    assert_eq!(listing["items"][1]["type"], "symlink");
}

#[cfg(unix)]
#[tokio::test]
async fn hard_links_to_a_private_file_take_no_room_on_a_page() {
    let folder = Folder::with(&[("key.json", "K"), ("b", ""), ("d", ""), ("f", "")]);
    for name in (0..10).flat_map(|number| ["a", "c", "e"].map(|at| format!("{at}{number}"))) {
        fs::hard_link(folder.root.join("key.json"), folder.root.join(name)).unwrap();
    }
    let agent = Agent::approved(folder.tools());
    let first = agent.ok("file_list", json!({ "limit": 2 })).await;
    assert_eq!(paths(&first), ["b", "d"]);
    let rest = json!({ "limit": 2, "cursor": first["nextCursor"] });
    assert_eq!(paths(&agent.ok("file_list", rest).await), ["f"]);
}

#[cfg(unix)]
#[tokio::test]
async fn permissions_survive_and_are_respected() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::with(&[("script", "a"), ("locked", "a")]);
    fs::set_permissions(
        folder.root.join("script"),
        fs::Permissions::from_mode(0o700),
    )
    .unwrap();
    fs::set_permissions(
        folder.root.join("locked"),
        fs::Permissions::from_mode(0o444),
    )
    .unwrap();
    let agent = Agent::approved(folder.tools());
    agent
        .ok("file_write", json!({ "path": "script", "content": "b" }))
        .await;
    assert_eq!(
        fs::metadata(folder.root.join("script"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o700
    );
    agent
        .fails(
            "file_write",
            json!({ "path": "locked", "content": "b" }),
            ErrorKind::Denied,
            "read-only",
        )
        .await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_widest_root_keeps_process_environments_private() {
    Agent::alone(tool_runtime::discover!(tools::files).provide(Root::open("/").unwrap()))
        .fails(
            "file_list",
            json!({ "path": "proc/self" }),
            ErrorKind::Denied,
            "private",
        )
        .await;
}

#[tokio::test]
async fn a_refused_write_says_that_nothing_happened() {
    let folder = Folder::with(&[("a.txt", "")]);
    let agent = Agent::approved(folder.tools());
    for path in ["../x.txt", "a.txt/x.txt"] {
        let refused = agent.run("file_write", json!({ "path": path, "content": "x" }));
        let error = refused.await.unwrap_err();
        assert_eq!(error.effect(), tool_runtime::Effect::Nothing, "{error}");
    }
}
