//! A read tool and a write tool for `contracts/Staking.sol`.

use tool_runtime::{RegistryBuilder, ToolContext, ToolError, discover, tool};
use tools::chain::{Account, Address, Amount, Chain, Submission, TransactionHash, Write, sol};

sol! {
    interface IStaking {
        function token() external view returns (address);
        function staked(address account) external view returns (uint256);
        function stake(uint256 amount) external;
        event Staked(address indexed account, uint256 amount);
    }
}

struct Pool {
    chain: Chain,
    address: Address,
}

/// The tools for the contract at `address`.
pub fn tools(chain: Chain, address: Address) -> RegistryBuilder {
    let offered = match chain.write_hint() {
        Some(hint) => discover!().unavailable("stake", hint),
        None => discover!(),
    };
    offered.provide(Pool { chain, address })
}

/// Reads how much an account has staked.
#[tool(read_only, retries = 2)]
async fn get_stake(account: Account, #[inject] pool: &Pool) -> Result<String, ToolError> {
    let Pool { chain, address } = pool;
    let token = chain.call(*address, IStaking::tokenCall {}).await?;
    let staked = chain.call(*address, IStaking::stakedCall { account: account.0 });
    Ok(chain.token(token).await?.exactly(staked.await?))
}

/// Stakes tokens from the signing account.
#[tool(audit, timeout = "10m", rename_all = "camelCase")]
async fn stake(
    /// In whole tokens, such as "2.5".
    amount: Amount,
    /// Only to stake the same amount again within an hour, on purpose: the `tx` of the last such stake.
    repeat_of: Option<TransactionHash>,
    #[inject] pool: &Pool,
    ctx: &ToolContext,
) -> Result<Submission, ToolError> {
    let writer = pool.chain.writer(ctx)?;
    let token = writer.call(pool.address, IStaking::tokenCall {}).await?;
    let token = writer.token(token).await?;
    let amount = token.units(amount, "/amount")?;
    let write = Write::new("stake", pool.address, IStaking::stakeCall { amount })
        .pays(&token, amount)
        .repeat_of(repeat_of)
        .emits(|staked: &IStaking::Staked| staked.amount == amount);
    writer.send(write).await
}
