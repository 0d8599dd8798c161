//! A chain in the box: revm in this process, behind an alloy transport, with the vault deployed.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let sandbox = tools::sandbox::Sandbox::new();
//! let registry = tools::vault::tools(sandbox.vault()).build()?;
//! let risk = registry.call("check_liquidation_risk", "{}").await?;
//! assert!(risk.json().contains(r#""sandbox":true"#));
//! # Ok(())
//! # }
//! ```

mod blueprint;
mod controls;
mod evm;
mod ledger;
mod rpc;
mod storage;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};

use alloy_json_rpc::{RequestPacket, ResponsePacket};
use alloy_transport::{TransportError, TransportErrorKind, TransportFut};
use tool_runtime::{RegistryBuilder, ToolError, discover};
use tower_service::Service;

pub use self::blueprint::{Blueprint, Deployment, KEEPER, OWNER, OWNER_KEY, Step};
use self::ledger::Ledger;
use self::storage::Storage;
use crate::chain::wire::Call;
use crate::chain::{Address, Bytes, Chain, SolCall, Wallet};
use crate::vault::Vault;

/// The sandbox's chain id.
pub const CHAIN_ID: u64 = 1337;

/// A private chain that mines each transaction at once, twelve seconds after the one before.
/// Clones are the same chain.
#[derive(Clone)]
pub struct Sandbox {
    storage: Arc<Mutex<Storage>>,
    instance: u64,
    deployment: Deployment,
}

impl Sandbox {
    /// A deployed and funded chain in memory.
    pub fn new() -> Self {
        Self::with(&Blueprint::default()).expect("the built-in contracts deploy")
    }

    /// A chain in memory with other contracts or decimals.
    pub fn with(blueprint: &Blueprint) -> Result<Self, ToolError> {
        Ok(Self::on(Storage::memory(blueprint.genesis()?), blueprint))
    }

    /// The chain kept in the file at `path`, which is created if need be. Processes may share it.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, ToolError> {
        let blueprint = Blueprint::default();
        Ok(Self::on(
            Storage::file(path.into(), || blueprint.genesis())?,
            &blueprint,
        ))
    }

    fn on(storage: Storage, blueprint: &Blueprint) -> Self {
        Self {
            instance: storage.instance,
            storage: Arc::new(Mutex::new(storage)),
            deployment: blueprint.plan().0,
        }
    }

    /// The contracts' addresses.
    pub fn deployment(&self) -> &Deployment {
        &self.deployment
    }

    /// A connection whose results are marked as the sandbox's.
    pub fn chain(&self) -> Chain {
        Chain::new(self.clone()).in_sandbox(self.instance)
    }

    /// The wallet of [`OWNER`].
    pub fn wallet(&self) -> Wallet {
        Wallet::from_key(OWNER_KEY, CHAIN_ID).expect("the owner's key is valid")
    }

    /// The vault, managed by its owner.
    pub fn vault(&self) -> Vault {
        Vault::new(self.chain(), self.deployment.contracts()).wallet(self.wallet())
    }

    /// Deploys a contract of your own, as [`OWNER`]. `code` is its creation code, followed by its
    /// constructor's encoded arguments.
    pub async fn deploy(&self, code: impl Into<Bytes>) -> Result<Address, ToolError> {
        let creation = Call {
            data: code.into(),
            ..Call::default()
        };
        self.execute(creation)
            .await
            .map(|nonce| OWNER.create(nonce))
    }

    /// Mines a call from [`OWNER`] with no checks, to set a test up. It fails if the call reverts.
    pub async fn transact(&self, contract: Address, call: impl SolCall) -> Result<(), ToolError> {
        self.execute(Call::new(contract, &call)).await.map(drop)
    }

    /// Gives the nonce that the call took.
    async fn execute(&self, call: Call) -> Result<u64, ToolError> {
        let mined = self.with_ledger(move |ledger| {
            let owner = ledger.state_at(ledger.head().number.to()).account(OWNER);
            ledger.execute(Call {
                from: Some(OWNER),
                ..call
            })?;
            Ok(owner.unwrap_or_default().nonce)
        });
        mined.await?.map_err(|why: String| ToolError::failed(why))
    }

    /// The tools that play the outside world: `sandbox_set_price` and `sandbox_advance_time`.
    pub fn controls(&self) -> RegistryBuilder {
        discover!(crate::sandbox).provide(self.clone())
    }

    /// Runs `work` off the async threads, since it computes and may wait for another process.
    async fn with_ledger<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Ledger) -> T + Send + 'static,
    ) -> Result<T, ToolError> {
        let storage = self.storage.clone();
        let task = tokio::task::spawn_blocking(move || {
            storage
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .access(work)
        });
        task.await
            .map_err(|error| ToolError::failed(format!("the sandbox stopped: {error}")))?
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Service<RequestPacket> for Sandbox {
    type Response = ResponsePacket;
    type Error = TransportError;
    type Future = TransportFut<'static>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), TransportError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, packet: RequestPacket) -> Self::Future {
        let sandbox = self.clone();
        let answer = move |ledger: &mut Ledger| match &packet {
            RequestPacket::Single(request) => ResponsePacket::Single(rpc::answer(ledger, request)),
            RequestPacket::Batch(requests) => ResponsePacket::Batch(
                requests
                    .iter()
                    .map(|request| rpc::answer(ledger, request))
                    .collect(),
            ),
        };
        Box::pin(async move {
            sandbox
                .with_ledger(answer)
                .await
                .map_err(TransportErrorKind::custom)
        })
    }
}
