//! Tools that play the outside world.

use alloy_primitives::U256;
use alloy_sol_types::sol;
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolError, tool};

use super::{CHAIN_ID, KEEPER, Sandbox};
use crate::chain::wire::Call;
use crate::chain::{Amount, Origin, WAD};

const MAX_PRICE: u64 = 1_000_000_000_000;

sol! {
    function setPrice(uint256 price);
}

#[derive(Serialize, JsonSchema)]
struct PriceSet {
    /// LINK for one WETH.
    price: String,
    chain: Origin,
}

/// Sets the sandbox's price of one WETH in LINK. It starts at 100, and raising it makes the leverage strategy's debt dearer.
#[tool(
    title = "Set the sandbox's price",
    idempotent,
    destructive,
    confirm = false,
    open_world = false,
    tags("vault", "sandbox"),
    similes("price shock")
)]
async fn sandbox_set_price(
    /// LINK for one WETH, as a decimal such as "155".
    price: Amount,
    #[inject] sandbox: &Sandbox,
) -> Result<PriceSet, ToolError> {
    let scaled = price
        .in_base_units(18)
        .map_err(|why| ToolError::invalid_argument("/price", why))?;
    if scaled > U256::from(MAX_PRICE) * WAD {
        return Err(ToolError::invalid_argument(
            "/price",
            format!("must be at most {MAX_PRICE}"),
        ));
    }
    let call = Call {
        from: Some(KEEPER),
        ..Call::new(sandbox.deployment.oracle, &setPriceCall { price: scaled })
    };
    let block = sandbox
        .with_ledger(|ledger| ledger.execute(call).map(|_| ledger.head().number))
        .await?
        .map_err(ToolError::failed)?;
    Ok(PriceSet {
        price: price.to_string(),
        chain: sandbox.chain().origin(CHAIN_ID, block),
    })
}

#[derive(Serialize, JsonSchema)]
struct TimeAdvanced {
    /// The new block time, in Unix seconds.
    timestamp: u64,
    chain: Origin,
}

/// Moves the sandbox's clock forward, so that interest accrues.
#[tool(
    title = "Advance the sandbox's clock",
    destructive,
    confirm = false,
    open_world = false,
    tags("vault", "sandbox")
)]
async fn sandbox_advance_time(
    /// How many days pass.
    #[arg(min = 1, max = 3650)]
    days: u16,
    #[inject] sandbox: &Sandbox,
) -> Result<TimeAdvanced, ToolError> {
    let head = sandbox.with_ledger(move |ledger| {
        ledger.seal(
            ledger.head().timestamp.to::<u64>() + u64::from(days) * 86_400,
            None,
            Vec::new(),
        );
        ledger.head().clone()
    });
    let head = head.await?;
    Ok(TimeAdvanced {
        timestamp: head.timestamp.to(),
        chain: sandbox.chain().origin(CHAIN_ID, head.number),
    })
}
