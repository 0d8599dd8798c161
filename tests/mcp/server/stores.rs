//! What a program does to its SQLite store, and says about it.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Message, Pipe, Web, call, fixture};

fn url(folder: &Path) -> String {
    format!("sqlite:{}/store.db", folder.display())
}

fn count() -> Value {
    call(1, "count", json!({})).modern()
}

#[test]
fn every_normal_end_leaves_one_whole_file() {
    let ends: [fn(&str); 4] = [
        |store| {
            let mut web = Web::new(&["--store", store]);
            assert_eq!(web.ask(&count()).text(), "1");
            web.process.terminate();
            assert!(web.process.exit().success());
        },
        |store| {
            let mut pipe = Pipe::to(fixture(&["serve", "--store", store]));
            assert_eq!(pipe.ask(count()).text(), "1");
            pipe.process.terminate();
            assert!(pipe.process.exit().success());
        },
        |store| {
            let mut pipe = Pipe::to(fixture(&["serve", "--store", store]));
            assert_eq!(pipe.ask(count()).text(), "1");
            pipe.finish();
        },
        |store| {
            let call = fixture(&["call", "count", "{}", "--store", store]).output();
            assert!(call.unwrap().status.success());
        },
    ];
    // A close that raced with the end of the process would sometimes win, so once proves little.
    for end in ends.iter().cycle().take(20) {
        let [folder, copy] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        end(&url(folder.path()));
        for leftover in ["store.db-wal", "store.db-shm"] {
            assert!(!folder.path().join(leftover).exists(), "{leftover}");
        }
        std::fs::copy(folder.path().join("store.db"), copy.path().join("store.db")).unwrap();
        let mut pipe = Pipe::to(fixture(&["serve", "--store", &url(copy.path())]));
        assert_eq!(pipe.ask(count()).text(), "2");
    }
}

#[test]
fn a_replaced_store_refuses_every_call_and_warns_once() {
    let removals: [fn(&Path) -> std::io::Result<()>; 2] = [
        |folder| std::fs::remove_dir_all(folder),
        |folder| std::fs::remove_file(folder.join("store.db")),
    ];
    for remove in removals {
        let folder = tempfile::tempdir().unwrap();
        let store = url(folder.path());
        let mut old = Web::new(&["--store", &store, "--log", "warn"]);
        assert_eq!(old.ask(&count()).text(), "1");
        remove(folder.path()).unwrap();
        let new = Web::new(&["--store", &store]);
        assert_eq!(new.ask(&count()).text(), "1");

        for _ in 0..20 {
            let reply = old.ask(&count());
            assert!(reply.text().contains("replaced"), "{reply}");
        }
        old.process.terminate();
        assert!(
            old.process
                .logged("replaced")
                .contains("the store is failing")
        );
        assert!(old.process.logged("replaced").contains("was not closed"));
        assert!(old.process.exit().success());

        // The old server's end has not harmed the new store.
        assert_eq!(new.ask(&count()).text(), "2");
        drop(new);
        assert_eq!(Web::new(&["--store", &store]).ask(&count()).text(), "3");
    }
}

#[test]
fn a_failing_store_is_logged_as_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("store.db"), "my notes ".repeat(200)).unwrap();
    let web = Web::new(&["--store", &url(folder.path()), "--log", "warn"]);
    let reply = web.ask(&count());
    assert!(reply.text().contains("not a database"), "{reply}");
    web.process.terminate();
    let warning = web.process.logged("WARN");
    assert!(warning.contains("the store is failing"), "{warning}");
}
