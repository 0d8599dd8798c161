//! The tools against Aave V3's own bytecode.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tool_runtime::{Call, Caller, ConsentRequest, Decision, Effect};
use tools::chain::{Budget, Chain, IERC20};
use tools::sandbox::OWNER;
use tools::vault::Vault;

use crate::world::{Anvil, DAY, approving, assert_says, wallet};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs anvil and Node: run .ci/suites/chain.sh"]
async fn accounts_on_a_real_pool_are_read_correctly() {
    let anvil = Anvil::start();
    let market = anvil.deploy_aave();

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

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs anvil and Node: run .ci/suites/chain.sh"]
async fn a_loan_is_managed_by_its_health_factor() {
    let anvil = Anvil::start();
    let market = anvil.deploy_aave();
    let [pool, link, weth] =
        ["pool", "link", "weth"].map(|name| market[name].as_str().unwrap().parse().unwrap());
    let budget = Budget::new()
        .allow(link, "100".parse().unwrap())
        .allow(weth, "3".parse().unwrap());
    let chain = Chain::http(&anvil.url)
        .unwrap()
        .wallet(wallet())
        .daily_budget(budget);
    let registry = tools::aave::tools(Some(chain.clone()), Some(pool))
        .build()
        .unwrap();
    let shown = Arc::new(Mutex::new(String::new()));
    let call = async |tool, asset, amount| {
        let shown = shown.clone();
        let caller = Caller::new().approver(move |request: &ConsentRequest| {
            *shown.lock().unwrap() = request.to_string();
            Decision::Approve
        });
        let call = Call::new(tool, json!({"asset": asset, "amount": amount}));
        registry.run(call.caller(caller)).await
    };

    // The account has 1,000 LINK at $10 against 2.5 WETH at $2,000.
    for (tool, asset, amount, words) in [
        (
            "aave_withdraw",
            link,
            "200",
            "from 1.3 to 1.04, which is critical",
        ),
        ("aave_withdraw", link, "900", "below 1"),
        ("aave_withdraw", link, "5000", "has not supplied that much"),
        ("aave_repay", link, "1", "no variable-rate debt"),
        ("aave_supply", pool, "1", "does not list this token"),
    ] {
        let error = call(tool, asset, amount).await.unwrap_err();
        assert_says(&error, words);
        assert_eq!(error.effect(), Effect::Nothing);
    }
    for (tool, asset, amount, moved, health) in [
        ("aave_supply", link, "100", "100", "from 1.3 to 1.43"),
        ("aave_withdraw", link, "200", "200", "from 1.43 to 1.17"),
        ("aave_repay", weth, "0.5", "0.5", "from 1.17 to 1.46"),
        ("aave_repay", weth, "2.4", "2", "from 1.46 to infinite"),
        ("aave_withdraw", link, "900", "900", "to infinite"),
    ] {
        let result: Value = call(tool, asset, amount).await.unwrap().parse().unwrap();
        assert_eq!(result["human"]["amount"], moved);
        assert!(shown.lock().unwrap().contains(health), "{shown:?}");
    }
    let allowance = IERC20::allowanceCall {
        owner: OWNER,
        spender: pool,
    };
    assert!(chain.call(weth, allowance).await.unwrap().is_zero());
    assert_says(
        &call("aave_supply", link, "1").await.unwrap_err(),
        "DAILY_BUDGET",
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs anvil and Node: run .ci/suites/chain.sh"]
async fn interest_and_its_rounding_refuse_no_honest_write() {
    let anvil = Anvil::start();
    let market = anvil.deploy_aave();
    anvil.transact(market["chargeInterest"].clone());
    let chain = Chain::http(&anvil.url).unwrap().wallet(wallet());
    let pool = market["pool"].as_str().unwrap().parse().ok();
    let registry = tools::aave::tools(Some(chain), pool).build().unwrap();
    // The smallest amounts are less than the interest, so Aave mints where it would burn.
    for (tool, amount) in [
        ("aave_supply", "1.000000000000000007"),
        ("aave_supply", "0.333333333333333333"),
        ("aave_withdraw", "0.000001"),
        ("aave_withdraw", "0.777777777777777777"),
        ("aave_repay", "0.000001"),
        ("aave_repay", "1.111111111111111111"),
    ] {
        let call = Call::new(tool, json!({"asset": market["weth"], "amount": amount}));
        let result = registry.run(call.caller(approving())).await.unwrap();
        assert_eq!(result.parse::<Value>().unwrap()["human"]["amount"], amount);
        anvil.rpc("evm_increaseTime", json!([30 * DAY]));
        anvil.rpc("evm_mine", json!([]));
    }
}
