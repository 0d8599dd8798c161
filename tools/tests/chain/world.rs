//! A deployed vault on either node, and the tools pointed at it.

use alloy_primitives::{Address, Bytes, U64, U256, hex};
use alloy_sol_types::{SolCall, sol};
use serde_json::{Value, json};
use tool_runtime::{Call, Caller, Decision, Effect, Registry, ToolError};
use tools::chain::{Amount, Chain, Wallet};
use tools::sandbox::{Blueprint, CHAIN_ID, Deployment, KEEPER, OWNER, OWNER_KEY, Sandbox};
use tools::vault::Vault;

pub use crate::anvil::Anvil;
use crate::tap::Tap;

pub const DAY: u64 = 86_400;

sol! {
    function setPrice(uint256 price);
    function setFault(uint8 fault);
    function approve(address spender, uint256 value);
    function allowance(address owner, address spender) returns (uint256);
    function mint(address to, uint256 value);
    function setStrategies(address[] strategies, uint256[] bps);
    function togglePause();
    function getLTV() returns (uint256);
}

#[derive(Clone, Copy, PartialEq)]
pub enum Node {
    Sandbox,
    Anvil,
}

/// Mirrors the enum in Faulty.sol.
#[derive(Clone, Copy)]
pub enum Fault {
    NeverRepays = 1,
    RepaysDearly,
    FailsSilently,
    StrandsLoan,
    KeepsDebt,
    RouterOnly,
    IgnoresSettings,
    WantsSpareGas,
    KeepsFunds,
    Closed,
    LosesSome,
    LosesMuch,
}

pub struct World {
    pub at: Deployment,
    pub tap: Tap,
    pub chain: Chain,
    pub registry: Registry,
    _anvil: Option<Anvil>,
}

impl World {
    pub async fn new(node: Node) -> Self {
        Self::with(node, Blueprint::default()).await
    }

    /// The contracts behave until a fault is switched on.
    pub async fn faulty(node: Node) -> Self {
        let blueprint = Blueprint {
            vault: code(include_str!("faulty/FaultyVault.hex")),
            router: code(include_str!("faulty/FaultyRouter.hex")),
            leverage_strategy: code(include_str!("faulty/FaultyLeverage.hex")),
            ..Blueprint::default()
        };
        Self::with(node, blueprint).await
    }

    /// With a leverage strategy that behaves as MetaVault's deployed one does.
    pub async fn metavault(node: Node) -> Self {
        let blueprint = Blueprint {
            router: code(include_str!("faulty/FaultyRouter.hex")),
            leverage_strategy: code(include_str!("faulty/MetaVaultLeverage.hex")),
            ..Blueprint::default()
        };
        Self::with(node, blueprint).await
    }

    pub async fn with(node: Node, blueprint: Blueprint) -> Self {
        let anvil = (node == Node::Anvil).then(Anvil::start);
        let chain = match &anvil {
            Some(anvil) => Chain::http(&anvil.url).unwrap(),
            None => Sandbox::with(&blueprint).unwrap().chain(),
        };
        let mut tap = None;
        let chain = chain.layer(|node| tap.insert(Tap::new(node)).clone());
        let (tap, (at, steps)) = (tap.unwrap(), blueprint.plan());
        for step in steps.into_iter().filter(|_| anvil.is_some()) {
            tap.transact(json!({"from": OWNER, "to": step.to, "data": step.data}))
                .await;
        }
        let registry = registry(Vault::new(chain.clone(), at.contracts()).wallet(wallet()));
        Self {
            at,
            tap,
            chain,
            registry,
            _anvil: anvil,
        }
    }

    /// The vault without a key.
    pub fn vault(&self) -> Vault {
        Vault::new(self.chain.clone(), self.at.contracts())
    }

    pub fn use_vault(&mut self, vault: Vault) {
        self.registry = registry(vault);
    }

    /// The chain, with the owner's key.
    pub fn signing(&self) -> Chain {
        self.chain.clone().wallet(wallet())
    }

    /// The vault's, the wallet's and the oracle's tools. Only the keeper may be paid.
    pub fn use_chain(&mut self, chain: Chain) {
        let tools = tools::vault::tools(Vault::new(chain.clone(), self.at.contracts()))
            .merge(tools::oracle::tools(Some(chain.clone()), None))
            .merge(tools::wallet::tools(Some(chain), vec![KEEPER]));
        self.registry = tools.build().unwrap();
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value, ToolError> {
        self.call_as(approving(), tool, arguments).await
    }

    pub async fn call_as(
        &self,
        caller: Caller,
        tool: &str,
        arguments: Value,
    ) -> Result<Value, ToolError> {
        Ok(self
            .registry
            .run(Call::new(tool, arguments).caller(caller))
            .await?
            .parse()
            .unwrap())
    }

    pub async fn ok(&self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments)
            .await
            .unwrap_or_else(|error| panic!("{tool}: {error}"))
    }

    pub async fn run(&self, tool: &str) -> Value {
        self.ok(tool, json!({})).await
    }

    /// Asserts that the call fails with these words, that nothing reaches the node's mempool, and
    /// that a write says so.
    pub async fn refuses(&self, tool: &str, arguments: Value, words: &str) -> ToolError {
        self.tap.take_trips();
        let error = self.call(tool, arguments).await.expect_err(tool);
        assert_says(&error, words);
        assert_eq!(self.tap.take_sends(), 0, "{error}");
        let is_write = self
            .registry
            .get(tool)
            .is_ok_and(|tool| !tool.definition().read_only);
        assert!(!is_write || error.effect() == Effect::Nothing, "{error:?}");
        error
    }

    pub async fn deposit(&self, amount: &str) -> Value {
        self.ok("vault_deposit", json!({"amount": amount})).await
    }

    /// 1,000 LINK, of which 800 are leveraged.
    pub async fn invested(self) -> Self {
        self.deposit("1000").await;
        self.run("rebalance_vault").await;
        self
    }

    pub async fn shares(&self) -> Value {
        self.run("get_user_balances").await["human"]["shares"].take()
    }

    pub async fn nonce(&self) -> u64 {
        let count = self
            .tap
            .rpc("eth_getTransactionCount", json!([OWNER, "latest"]))
            .await;
        serde_json::from_value::<U64>(count).unwrap().to()
    }

    pub async fn view<C: SolCall>(&self, to: Address, call: C) -> C::Return {
        let data = self
            .tap
            .rpc("eth_call", json!([transaction(OWNER, to, &call), "latest"]))
            .await;
        C::abi_decode_returns(&serde_json::from_value::<Bytes>(data).unwrap()).unwrap()
    }

    pub async fn send(&self, from: Address, to: Address, call: impl SolCall) {
        self.tap.transact(transaction(from, to, &call)).await;
    }

    /// So that each deposit is one transaction.
    pub async fn approve_all(&self) {
        self.send(
            OWNER,
            self.at.asset,
            approveCall {
                spender: self.at.vault,
                value: U256::MAX,
            },
        )
        .await;
    }

    pub async fn allowance(&self) -> U256 {
        let (owner, spender) = (OWNER, self.at.vault);
        self.view(self.at.asset, allowanceCall { owner, spender })
            .await
    }

    pub fn price(&self, price: &str) -> Value {
        transaction(KEEPER, self.at.oracle, &setPriceCall { price: wei(price) })
    }

    pub async fn set_price(&self, price: &str) {
        self.tap.transact(self.price(price)).await;
    }

    /// Replaces the router's list, with equal weights.
    pub async fn list_strategies(&self, strategies: &[Address]) {
        let bps = vec![U256::from(10_000 / strategies.len()); strategies.len()];
        let strategies = strategies.to_vec();
        self.send(OWNER, self.at.router, setStrategiesCall { strategies, bps })
            .await;
    }

    pub async fn create(&self, code: &[u8], arguments: &[u8]) -> Address {
        let address = OWNER.create(self.nonce().await);
        let data = Bytes::from([code, arguments].concat());
        self.tap
            .transact(json!({"from": OWNER, "data": data}))
            .await;
        address
    }

    pub fn fault(&self, fault: Fault) -> Value {
        let contract = if matches!(fault, Fault::KeepsFunds | Fault::Closed) {
            self.at.vault
        } else {
            self.at.leverage_strategy
        };
        transaction(KEEPER, contract, &setFaultCall { fault: fault as u8 })
    }

    pub async fn switch_on(&self, fault: Fault) {
        self.tap.transact(self.fault(fault)).await;
    }

    pub async fn wait(&self, seconds: u64) {
        let head = self
            .tap
            .rpc("eth_getBlockByNumber", json!(["latest", false]))
            .await;
        let now: u64 = serde_json::from_value::<U64>(head["timestamp"].clone())
            .unwrap()
            .to();
        self.tap.rpc("evm_mine", json!([now + seconds])).await;
    }
}

pub fn code(text: &str) -> Bytes {
    hex::decode(text.trim()).unwrap().into()
}

pub fn registry(vault: Vault) -> Registry {
    tools::vault::tools(vault).build().unwrap()
}

pub fn wallet() -> Wallet {
    Wallet::from_key(OWNER_KEY, CHAIN_ID).unwrap()
}

pub fn approving() -> Caller {
    Caller::new().approver(Decision::Approve)
}

pub fn transaction(from: Address, to: Address, call: &impl SolCall) -> Value {
    json!({"from": from, "to": to, "data": Bytes::from(call.abi_encode())})
}

pub fn wei(amount: &str) -> U256 {
    amount.parse::<Amount>().unwrap().in_base_units(18).unwrap()
}

#[track_caller]
pub fn assert_says(error: &ToolError, words: &str) {
    assert!(
        error.to_string().contains(words),
        "expected {words:?} in: {error}"
    );
}

/// Within a hundredth of a percent, which is more than interest adds while a test runs.
#[track_caller]
pub fn assert_near(found: &Value, expected: f64) {
    let number = found
        .as_f64()
        .or_else(|| found.as_str()?.parse().ok())
        .unwrap_or(f64::NAN);
    assert!(
        (number - expected).abs() <= expected.abs() * 1e-4,
        "expected about {expected}, found {found}"
    );
}
