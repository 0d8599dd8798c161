//! A user's own write is held to what it declares.

use alloy_primitives::{Address, U256};
use serde_json::json;
use tool_runtime::{ToolContext, ToolError, discover, tool};
use tools::chain::{Budget, Chain, Submission, Write, sol};
use tools::sandbox::OWNER;

use crate::world::*;

on_both_nodes!(
    nothing_undeclared_leaves_the_account,
    only_what_leaves_is_counted_and_no_allowance_stays
);

sol! {
    function grab(uint8 mode, address token, address other, uint256 amount);
}

/// The grabber, the token that it is paid in, and another.
struct Addresses([Address; 3]);

/// Pays 10 tokens to the grabber, in one of the modes of Outside.sol.
#[tool]
async fn pay(
    mode: u8,
    #[inject] chain: &Chain,
    #[inject] at: &Addresses,
    ctx: &ToolContext,
) -> Result<Submission, ToolError> {
    let ([grabber, token, other], writer, amount) = (at.0, chain.writer(ctx)?, wei("10"));
    let write = Write::new(
        "pay",
        grabber,
        grabCall {
            mode,
            token,
            other,
            amount,
        },
    );
    writer
        .send(write.pays(&writer.token(token).await?, amount))
        .await
}

async fn with_grabber(node: Node) -> (World, Address) {
    let mut world = World::new(node).await;
    let grabber = world
        .create(&code(include_str!("outside/Grabber.hex")), &[])
        .await;
    let budget = Budget::new().allow(world.at.asset, "15".parse().unwrap());
    let tools = discover!(self)
        .provide(world.signing().daily_budget(budget))
        .provide(Addresses([grabber, world.at.asset, world.at.weth]));
    world.registry = tools.build().unwrap();
    (world, grabber)
}

async fn nothing_undeclared_leaves_the_account(node: Node) {
    let (world, spender) = with_grabber(node).await;
    let (value, weth) = (wei("50"), world.at.weth);
    world.send(OWNER, weth, mintCall { to: OWNER, value }).await;
    for token in [world.at.asset, weth] {
        world
            .send(OWNER, token, approveCall { spender, value })
            .await;
    }
    for (mode, words) in [
        (
            2,
            "took 50 LINK from the account, more than the 10 LINK declared",
        ),
        (3, &format!("made a transfer of the account's token {weth}")),
        (4, "made a transfer"),
        (5, "granted an approval"),
        (6, "granted an approval"),
    ] {
        world.refuses("pay", json!({"mode": mode}), words).await;
    }
    assert_eq!(
        world.ok("pay", json!({"mode": 0})).await["spent"][0]["human"],
        "10"
    );
}

async fn only_what_leaves_is_counted_and_no_allowance_stays(node: Node) {
    let (world, spender) = with_grabber(node).await;
    assert_eq!(
        world.ok("pay", json!({"mode": 1})).await["spent"][0]["human"],
        "5"
    );
    let left = world.view(
        world.at.asset,
        allowanceCall {
            owner: OWNER,
            spender,
        },
    );
    assert_eq!(left.await, U256::ZERO);
    world.ok("pay", json!({"mode": 0})).await;
    world
        .refuses("pay", json!({"mode": 2}), "over the 0 LINK left")
        .await;
}
