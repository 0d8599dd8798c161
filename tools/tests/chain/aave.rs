//! The risk tool against Aave V3's own bytecode.

use std::process::Command;

use serde_json::{Value, json};
use tools::vault::Vault;

use crate::world::{Anvil, assert_says};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs anvil and Node: run .ci/suites/chain.sh"]
async fn accounts_on_a_real_pool_are_read_correctly() {
    let anvil = Anvil::start();
    let script = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../tests/interop/chain/aave.js"
    );
    let deployed = Command::new("node")
        .args([script, &anvil.url])
        .output()
        .unwrap();
    assert!(
        deployed.status.success(),
        "{}",
        String::from_utf8_lossy(&deployed.stderr)
    );
    let market: Value = serde_json::from_slice(&deployed.stdout).unwrap();

    let settings = json!({"RPC_URL": anvil.url, "AAVE_POOL_ADDRESS": market["pool"]});
    let vault = Vault::from_settings(|name| settings[name].as_str().map(String::from)).unwrap();
    let registry = tools::vault::tools(vault).build().unwrap();
    let check = async |arguments: Value| {
        registry
            .call("check_liquidation_risk", arguments)
            .await
            .map(|output| output.parse::<Value>().unwrap())
    };

    let careful = check(json!({"account": market["careful"]})).await.unwrap();
    assert_eq!(
        careful["human"],
        json!({"collateral": "10000", "debt": "5000"})
    );
    assert_eq!(
        (&careful["ltv"], &careful["level"]),
        (&json!(0.5), &json!("safe"))
    );
    let health = json!({"account": market["careful"], "healthFactor": "1.3", "liquidationThreshold": "65%", "distanceToLiquidation": "23.07%"});
    assert_eq!(careful["aave"], health);

    // Its LTV is below the 70% band, but this collateral is liquidated at 65%.
    let bold = check(json!({"account": market["bold"], "pool": market["pool"]}))
        .await
        .unwrap();
    assert_eq!(
        (&bold["ltv"], &bold["level"]),
        (&json!(0.59), &json!("warning"))
    );
    assert_eq!(bold["aave"]["distanceToLiquidation"], "9.23%");

    let efficient = check(json!({"account": market["efficient"]}))
        .await
        .unwrap();
    assert_eq!(
        (&efficient["ltv"], &efficient["level"]),
        (&json!(0.8), &json!("safe"))
    );
    assert_eq!(efficient["aave"]["healthFactor"], "1.1875");

    let lender = check(json!({"account": market["lender"]})).await.unwrap();
    assert_eq!(
        (&lender["safe"], &lender["aave"]["healthFactor"]),
        (&json!(true), &Value::Null)
    );

    let error = check(json!({"account": market["bold"], "pool": market["bold"]}))
        .await
        .unwrap_err();
    assert_says(&error, "is it the right contract");
}
