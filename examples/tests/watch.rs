//! The watch loop acts when the risk is critical, and only then.

use std::process::Command;

#[test]
fn it_deleverages_once_as_the_price_climbs() {
    let run = Command::new(env!("CARGO_BIN_EXE_watch"))
        .arg("--sandbox")
        .output()
        .unwrap();
    assert!(run.status.success(), "{run:?}");
    let text = String::from_utf8(run.stdout).unwrap();
    let events = text
        .split_whitespace()
        .filter(|word| word.ends_with(':') || *word == "deleveraged");
    assert_eq!(
        Vec::from_iter(events),
        [
            "safe:",
            "safe:",
            "warning:",
            "critical:",
            "deleveraged",
            "safe:"
        ]
    );
}

#[test]
fn it_will_not_start_without_a_chain() {
    let home = tempfile::tempdir().unwrap();
    let run = Command::new(env!("CARGO_BIN_EXE_watch"))
        .env_clear()
        .env("HOME", home.path())
        .output()
        .unwrap();
    assert!(
        !run.status.success() && String::from_utf8_lossy(&run.stderr).contains("set RPC_URL"),
        "{run:?}"
    );
}
