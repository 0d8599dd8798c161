//! A user's own write is held to what it declares.

use alloy_primitives::{Address, U256};
use serde_json::json;
use tool_runtime::{Effect, ToolContext, ToolError, discover, tool};
use tools::chain::{Budget, Chain, IERC20, Submission, Write, sol};
use tools::sandbox::OWNER;

use crate::tap::Mishap;
use crate::world::*;

on_both_nodes!(
    nothing_undeclared_leaves_the_account,
    only_what_leaves_is_counted_and_no_allowance_stays,
    a_token_that_only_the_receipt_shows_is_counted,
    a_probe_for_before_the_call_has_no_answer_after_it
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

/// Takes all of the grabber's allowance, and declares nothing.
#[tool]
async fn poke(
    #[inject] chain: &Chain,
    #[inject] at: &Addresses,
    ctx: &ToolContext,
) -> Result<Submission, ToolError> {
    let ([grabber, token, other], mode, amount) = (at.0, 2, U256::ZERO);
    let call = grabCall {
        mode,
        token,
        other,
        amount,
    };
    chain
        .writer(ctx)?
        .send(Write::new("poke", grabber, call))
        .await
}

/// Pays 10 tokens, but first looks for an answer that it did not ask for.
#[tool]
async fn look_back(
    #[inject] chain: &Chain,
    #[inject] at: &Addresses,
    ctx: &ToolContext,
) -> Result<Submission, ToolError> {
    let ([grabber, token, other], writer, amount) = (at.0, chain.writer(ctx)?, wei("10"));
    let mut write = Write::new(
        "pay",
        grabber,
        grabCall {
            mode: 0,
            token,
            other,
            amount,
        },
    );
    let balance = IERC20::balanceOfCall { owner: OWNER };
    let early = write.probes().add_before(token, balance.clone());
    let both = write.probes().add(token, balance);
    let write = write
        .pays(&writer.token(token).await?, amount)
        .terms(move |run| {
            assert_eq!(run.before.get(early)? - run.after.get(both)?, amount);
            assert_eq!(run.after.revert_reason(early), None);
            run.after.get(early).map(|units| units.to_string())
        });
    writer.send(write).await
}

async fn a_probe_for_before_the_call_has_no_answer_after_it(node: Node) {
    let (world, _) = with_grabber(node).await;
    world
        .refuses("look_back", json!({}), "no answer after the call")
        .await;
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

async fn a_token_that_only_the_receipt_shows_is_counted(node: Node) {
    let (world, spender) = with_grabber(node).await;
    let value = wei("8");
    world
        .send(OWNER, world.at.asset, approveCall { spender, value })
        .await;
    let harmless = json!([{"calls": [{"status": "0x1", "returnData": "0x", "gasUsed": "0x30000", "logs": []}]}]);
    world
        .tap
        .spoil(move |_| Mishap::Answer("eth_simulateV1", Ok(harmless.clone())));
    let error = world.call("poke", json!({})).await.unwrap_err();
    assert_says(&error, "not declared");
    assert_eq!(error.effect(), Effect::Done);
    world.tap.mend();
    world
        .refuses("pay", json!({"mode": 0}), "over the 7 LINK left")
        .await;
}
