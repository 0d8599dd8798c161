//! The tools against their contract, on the sandbox and on anvil.

#[path = "../../../tools/tests/chain/anvil.rs"]
mod anvil;

use serde_json::{Value, json};
use tool_runtime::{Effect, ErrorKind};
use tools::chain::{Address, Budget, Bytes, Chain, IERC20, SolCall, SolValue, U256, Wallet, sol};
use tools::sandbox::{Blueprint, CHAIN_ID, OWNER, OWNER_KEY, Sandbox};

sol! {
    function setSurcharge(uint256 surcharge);
}

fn creation_code(token: Address) -> Bytes {
    let code: Bytes = include_str!("../contracts/Staking.hex")
        .trim()
        .parse()
        .unwrap();
    [code.to_vec(), token.abi_encode()].concat().into()
}

#[tokio::test]
async fn on_the_sandbox() {
    let sandbox = Sandbox::new();
    let token = sandbox.deployment().asset;
    let pool = sandbox.deploy(creation_code(token)).await.unwrap();
    let turn_greedy = async {
        let (spender, value, surcharge) = (pool, U256::MAX, U256::ONE);
        sandbox
            .transact(token, IERC20::approveCall { spender, value })
            .await
            .unwrap();
        sandbox
            .transact(pool, setSurchargeCall { surcharge })
            .await
            .unwrap();
    };
    every_guarantee_holds(sandbox.chain(), token, pool, turn_greedy).await;
}

#[tokio::test]
#[ignore = "needs anvil: run .ci/suites/chain.sh"]
async fn on_anvil() {
    let anvil = anvil::Anvil::start();
    let send = |to: Option<Address>, data: Bytes| {
        anvil.transact(json!({"from": OWNER, "to": to, "data": data}))
    };
    let (deployment, steps) = Blueprint::default().plan();
    let (token, pool) = (deployment.asset, OWNER.create(steps.len() as u64));
    steps.into_iter().for_each(|step| send(step.to, step.data));
    send(None, creation_code(token));
    let turn_greedy = async {
        let (spender, value, surcharge) = (pool, U256::MAX, U256::ONE);
        send(
            Some(token),
            IERC20::approveCall { spender, value }.abi_encode().into(),
        );
        send(
            Some(pool),
            setSurchargeCall { surcharge }.abi_encode().into(),
        );
    };
    every_guarantee_holds(Chain::http(&anvil.url).unwrap(), token, pool, turn_greedy).await;
}

async fn every_guarantee_holds(
    chain: Chain,
    token: Address,
    pool: Address,
    turn_greedy: impl Future,
) {
    let chain = chain
        .wallet(Wallet::from_key(OWNER_KEY, CHAIN_ID).unwrap())
        .daily_budget(Budget::new().allow(token, "10".parse().unwrap()));
    let unapproved = staking_tools::tools(chain.clone(), pool).build().unwrap();
    let denial = unapproved.call("stake", json!({"amount": "4"})).await;
    assert_eq!(denial.unwrap_err().kind(), ErrorKind::Denied);

    let registry = staking_tools::tools(chain, pool)
        .approve("stake")
        .build()
        .unwrap();
    let stake = |amount: &str| registry.call("stake", json!({"amount": amount}));
    let first: Value = stake("4").await.unwrap().parse().unwrap();
    assert_eq!(first["spent"][0]["human"], "4");
    assert_eq!(stake("4.0").await.unwrap_err().kind(), ErrorKind::Conflict);
    assert!(
        stake("7")
            .await
            .unwrap_err()
            .message()
            .contains("DAILY_BUDGET")
    );

    turn_greedy.await;
    let refusal = stake("1").await.unwrap_err();
    assert!(
        refusal.message().contains("more than the 1 LINK declared"),
        "{refusal}"
    );
    assert_eq!(refusal.effect(), Effect::Nothing);
    let staked = registry.call("get_stake", json!({"account": OWNER})).await;
    assert_eq!(staked.unwrap().parse::<String>().unwrap(), "4 LINK");
}
