//! The transactions that deploy and fund the vault on a fresh chain.

use alloy_primitives::{Address, Bytes, U256, address, hex};
use alloy_sol_types::{SolCall, SolValue, sol};
use tool_runtime::ToolError;

use super::ledger::Ledger;
use crate::chain::WAD;
use crate::chain::wire::Call;
use crate::vault::Contracts;

/// Deploys and owns the contracts, and starts with 10,000 LINK. It is anvil's first account too.
pub const OWNER: Address = address!("0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266");
/// The key of [`OWNER`]. Every development node publishes it, so it must never hold real funds.
pub const OWNER_KEY: &str = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";
/// Sets the oracle's price and collects the fees. It is anvil's second account.
pub const KEEPER: Address = address!("0x70997970C51812dc3A010C7d01b50e0d17dc79C8");

const OWNER_FUNDS: u64 = 10_000;
const RESERVES: u64 = 1_000_000_000_000;
const LINK_PER_WETH: u64 = 100;

sol! {
    function mint(address to, uint256 value);
    function setStrategies(address[] strategies, uint256[] bps);
}

macro_rules! bytecode {
    ($name:literal) => {
        Bytes::from(
            hex::decode(include_str!(concat!("../../contracts/artifacts/", $name, ".hex")).trim())
                .expect("artifacts are hex"),
        )
    };
}

/// What to deploy. Swap in creation bytecode with the same constructor to try another contract.
#[derive(Clone, Debug)]
pub struct Blueprint {
    /// The decimals of the vault's asset.
    pub asset_decimals: u8,
    /// The vault's bytecode.
    pub vault: Bytes,
    /// The router's bytecode.
    pub router: Bytes,
    /// The leverage strategy's bytecode.
    pub leverage_strategy: Bytes,
}

/// Where everything is, once [`OWNER`] has sent a blueprint's steps from nonce zero.
#[derive(Clone, Copy, Debug)]
#[expect(
    missing_docs,
    reason = "each field is the address of the contract that it names"
)]
pub struct Deployment {
    pub asset: Address,
    pub weth: Address,
    pub oracle: Address,
    pub swap: Address,
    pub pool: Address,
    pub vault: Address,
    pub router: Address,
    pub leverage_strategy: Address,
    pub aave_strategy: Address,
}

/// One transaction of a deployment.
#[derive(Clone, Debug)]
pub struct Step {
    /// The contract to call, or `None` to create one.
    pub to: Option<Address>,
    /// The call or the creation code.
    pub data: Bytes,
}

impl Default for Blueprint {
    fn default() -> Self {
        Self {
            asset_decimals: 18,
            vault: bytecode!("Vault"),
            router: bytecode!("Router"),
            leverage_strategy: bytecode!("LeverageStrategy"),
        }
    }
}

impl Blueprint {
    /// The addresses, and the transactions that bring them about on any fresh chain.
    pub fn plan(&self) -> (Deployment, Vec<Step>) {
        let [
            asset,
            weth,
            oracle,
            swap,
            pool,
            vault,
            router,
            leverage_strategy,
            aave_strategy,
        ] = std::array::from_fn(|nonce| OWNER.create(nonce as u64));
        let create = |code: &Bytes, arguments: Vec<u8>| Step {
            to: None,
            data: [code.as_ref(), &arguments].concat().into(),
        };
        let token = |symbol: &str, decimals: u8| {
            create(
                &bytecode!("Token"),
                (symbol, U256::from(decimals)).abi_encode_params(),
            )
        };
        let fund = |token, decimals: u8, to, whole: u64| {
            let value = U256::from(whole) * U256::from(10).pow(U256::from(decimals));
            Step {
                to: Some(token),
                data: mintCall { to, value }.abi_encode().into(),
            }
        };
        let weights = setStrategiesCall {
            strategies: vec![leverage_strategy, aave_strategy],
            bps: [8000, 2000].map(U256::from).into(),
        };
        let steps = vec![
            token("LINK", self.asset_decimals),
            token("WETH", 18),
            create(
                &bytecode!("Oracle"),
                (asset, weth, KEEPER, U256::from(LINK_PER_WETH) * WAD).abi_encode(),
            ),
            create(&bytecode!("Swap"), oracle.abi_encode()),
            create(&bytecode!("Pool"), oracle.abi_encode()),
            create(&self.vault, (asset, router, KEEPER).abi_encode()),
            create(&self.router, vault.abi_encode()),
            create(&self.leverage_strategy, (router, pool, swap).abi_encode()),
            create(&bytecode!("Strategy"), (router, pool).abi_encode()),
            Step {
                to: Some(router),
                data: weights.abi_encode().into(),
            },
            fund(asset, self.asset_decimals, OWNER, OWNER_FUNDS),
            fund(asset, self.asset_decimals, pool, RESERVES),
            fund(asset, self.asset_decimals, swap, RESERVES),
            fund(weth, 18, pool, RESERVES),
            fund(weth, 18, swap, RESERVES),
        ];
        (
            Deployment {
                asset,
                weth,
                oracle,
                swap,
                pool,
                vault,
                router,
                leverage_strategy,
                aave_strategy,
            },
            steps,
        )
    }

    pub(super) fn genesis(&self) -> Result<Ledger, ToolError> {
        let mut ledger = Ledger::funding(&[OWNER, KEEPER]);
        for Step { to, data } in self.plan().1 {
            let call = Call {
                from: Some(OWNER),
                to,
                data,
                ..Call::default()
            };
            ledger
                .execute(call)
                .map_err(|why| ToolError::failed(format!("cannot deploy the sandbox: {why}")))?;
        }
        Ok(ledger)
    }
}

impl Deployment {
    /// The addresses that the vault's tools need.
    pub fn contracts(&self) -> Contracts {
        Contracts {
            vault: Some(self.vault),
            router: Some(self.router),
            leverage_strategy: Some(self.leverage_strategy),
            aave_strategy: Some(self.aave_strategy),
            aave_pool: None,
        }
    }
}
