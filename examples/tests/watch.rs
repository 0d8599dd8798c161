//! The watch loop acts when the risk is critical, and only then.

#[path = "../../tools/tests/chain/anvil.rs"]
mod anvil;

use std::process::Command;

use tools::sandbox::OWNER_KEY;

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

#[test]
#[ignore = "needs anvil and Node: run .ci/suites/chain.sh"]
fn it_keeps_an_aave_account_healthy_as_its_collateral_falls() {
    let (anvil, home) = (anvil::Anvil::start(), tempfile::tempdir().unwrap());
    let market = anvil.deploy_aave();
    let round = || {
        let run = Command::new(env!("CARGO_BIN_EXE_watch"))
            .arg("--once")
            .env_clear()
            .env("HOME", home.path())
            .envs([
                ("RPC_URL", &*anvil.url),
                ("CHAIN_ID", "1337"),
                ("PRIVATE_KEY", OWNER_KEY),
                ("MIN_HEALTH", "1.1"),
            ])
            .env("AAVE_POOL_ADDRESS", market["pool"].as_str().unwrap())
            .env("DEBT_ASSET", market["weth"].as_str().unwrap())
            .output()
            .unwrap();
        assert!(run.status.success(), "{run:?}");
        let text = String::from_utf8(run.stdout).unwrap();
        let health: f64 = text.split_whitespace().nth(2).unwrap().parse().unwrap();
        (health, text.contains("repaid"))
    };
    assert_eq!(round(), (1.3, false));
    // Unwatched, the fall from $10 to $6 would take it to 0.78.
    for fall in market["linkFalls"].as_array().unwrap() {
        anvil.transact(fall.clone());
        let (lowest, _) = round();
        assert!(lowest > 1.1, "{lowest}");
    }
    let (health, repaid) = round();
    assert!(health > 1.26 && !repaid, "{health}");
}
