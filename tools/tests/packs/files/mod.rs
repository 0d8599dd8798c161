mod charsets;
mod confinement;
mod secrets;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;
use tool_runtime::{ErrorKind, RegistryBuilder, discover};
use tools::files::Root;

use crate::support::Agent;

/// A root folder, with a file beside it that must stay out of reach.
struct Folder {
    outer: TempDir,
    root: PathBuf,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let outer = TempDir::new().unwrap();
        fs::write(outer.path().join("outside.txt"), "outside").unwrap();
        let root = outer.path().join("root");
        fs::create_dir(&root).unwrap();
        for (path, content) in files {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), content).unwrap();
        }
        Self { outer, root }
    }

    fn tools(&self) -> RegistryBuilder {
        let root = Root::open(&self.root).unwrap();
        discover!(tools::files).provide(
            root.hide(self.root.join("key.json"))
                .unwrap()
                .hide(self.root.join("data/store.db"))
                .unwrap(),
        )
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }
}

fn paths(listing: &Value) -> Vec<String> {
    listing["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["path"].as_str().unwrap().to_owned())
        .collect()
}

#[tokio::test]
async fn a_new_file_needs_no_consent_and_reads_back() {
    let folder = Folder::with(&[]);
    let agent = Agent::alone(folder.tools());
    let saved = agent
        .ok(
            "file_write",
            json!({ "path": "a/b/note.txt", "content": "héllo" }),
        )
        .await;
    assert_eq!(
        (&saved["path"], &saved["size"]),
        (&json!("a/b/note.txt"), &json!(6))
    );
    for path in [
        json!("a/b/note.txt"),
        json!("./a/../a/b/note.txt"),
        json!(folder.root.join("a/b/note.txt")),
    ] {
        let page = agent
            .ok("file_read", json!({ "path": path, "encoding": "UTF-8" }))
            .await;
        assert_eq!(
            (&page["content"], &page["modified"]),
            (&json!("héllo"), &saved["modified"])
        );
    }
    assert_eq!(
        fs::read_dir(folder.root.join("a/b")).unwrap().count(),
        1,
        "no temporary file is left"
    );

    agent
        .ok(
            "file_write",
            json!({ "path": "blob", "content": "/wAB\ngA", "encoding": "base64" }),
        )
        .await;
    assert_eq!(
        agent
            .ok("file_read", json!({ "path": "blob", "encoding": "base64" }))
            .await["content"],
        "/wABgA=="
    );
    assert_eq!(
        agent
            .ok("file_read", json!({ "path": "blob", "encoding": "binary" }))
            .await["content"],
        "ÿ\0\u{1}\u{80}"
    );
    agent
        .fails(
            "file_read",
            json!({ "path": "blob" }),
            ErrorKind::Failed,
            "base64",
        )
        .await;
    agent
        .fails(
            "file_read",
            json!({ "path": "gone" }),
            ErrorKind::Failed,
            "does not exist",
        )
        .await;
    agent
        .fails(
            "file_read",
            json!({ "path": "a" }),
            ErrorKind::InvalidArguments,
            "folder",
        )
        .await;
    agent
        .fails(
            "file_read",
            json!({ "path": "blob", "offset": 5 }),
            ErrorKind::InvalidArguments,
            "4 bytes",
        )
        .await;
    agent
        .fails(
            "file_list",
            json!({ "path": "blob" }),
            ErrorKind::Failed,
            "blob",
        )
        .await;
    agent
        .fails(
            "file_write",
            json!({ "path": "x", "content": "!", "encoding": "base64" }),
            ErrorKind::InvalidArguments,
            "/content",
        )
        .await;
}

#[tokio::test]
async fn changing_a_file_needs_consent() {
    let folder = Folder::with(&[("log", "one")]);
    for append in [false, true] {
        let arguments = json!({ "path": "log", "content": "two", "append": append });
        Agent::alone(folder.tools())
            .fails("file_write", arguments, ErrorKind::Denied, "")
            .await;
    }
    assert_eq!(folder.read("log"), "one");

    let agent = Agent::approved(folder.tools());
    agent
        .ok("file_write", json!({ "path": "log", "content": "1" }))
        .await;
    assert!(agent.previews()[0].contains("Replace log (3 bytes) with 1 bytes"));
    let append = || {
        agent.ok(
            "file_write",
            json!({ "path": "log", "content": "+", "append": true }),
        )
    };
    tokio::join!(append(), append(), append(), append());
    assert_eq!(folder.read("log"), "1++++");
}

#[tokio::test]
async fn an_edit_made_while_the_person_decides_is_not_lost() {
    let folder = Folder::with(&[("plan", "old")]);
    let plan = folder.root.join("plan");
    let agent = Agent::approved_after(folder.tools(), move || fs::write(&plan, "edited").unwrap());
    agent
        .fails(
            "file_write",
            json!({ "path": "plan", "content": "new" }),
            ErrorKind::Conflict,
            "changed",
        )
        .await;
    assert_eq!(folder.read("plan"), "edited");
}

#[tokio::test]
async fn pages_of_a_text_never_cut_a_character() {
    let text = "aé€😀".repeat(5);
    let folder = Folder::with(&[("text", &text)]);
    let agent = Agent::alone(folder.tools());
    for limit in 4..12 {
        let (mut whole, mut offset) = (String::new(), json!(0));
        while !offset.is_null() {
            let page = agent
                .ok(
                    "file_read",
                    json!({ "path": "text", "offset": offset, "limit": limit }),
                )
                .await;
            whole += page["content"].as_str().unwrap();
            offset = page["nextOffset"].clone();
        }
        assert_eq!(whole, text);
    }
}

#[tokio::test]
async fn pages_of_a_listing_hold_everything_once() {
    let folder = Folder::with(&[
        ("b/z", ""),
        ("b/c/d", ""),
        ("b.txt", "12"),
        ("a", ""),
        ("é/f", ""),
    ]);
    let agent = Agent::alone(folder.tools());
    for (path, recursive, expected) in [
        (
            ".",
            true,
            &["a", "b", "b/c", "b/c/d", "b/z", "b.txt", "é", "é/f"][..],
        ),
        ("", false, &["a", "b", "b.txt", "é"]),
        ("b/", true, &["b/c", "b/c/d", "b/z"]),
    ] {
        for limit in 1..10 {
            let (mut seen, mut cursor) = (Vec::new(), json!(""));
            while !cursor.is_null() {
                let page = agent.ok("file_list", json!({ "path": path, "recursive": recursive, "limit": limit, "cursor": cursor })).await;
                seen.extend(paths(&page));
                cursor = page["nextCursor"].clone();
            }
            assert_eq!(seen, expected, "{path} in pages of {limit}");
        }
    }
}
