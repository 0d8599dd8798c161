//! Simulating a write, and learning all that signing needs, in one round trip.

use alloy_primitives::{U64, U128, U256};
use tool_runtime::ToolError;

use super::allowance::Approval;
use super::fees::{Fees, gas_limit};
use super::rollup::PostingGas;
use super::scenario::{Expected, Scenarios};
use super::signing::TAG_GAS;
use super::verdict::{Verdict, shortfall};
use super::{Write, Writer};
use crate::chain::node::NO_PARAMS;
use crate::chain::wire::Header;
use crate::chain::{Origin, Token};

/// Far more than most writes use, and within the 2^24 that one transaction may have.
pub(super) const AMPLE_GAS: u64 = 10_000_000;

/// A simulation that came out well.
pub(super) struct Simulation {
    pub verdict: Verdict,
    pub origin: Origin,
    /// The block's time, in Unix seconds.
    pub timestamp: u64,
    /// The limit for the call itself.
    pub gas: u64,
    /// The transactions that must come first.
    pub approvals: Vec<Approval>,
    /// The limit for each approval. Zero if none was expected.
    pub approval_gas: u64,
    /// What each transaction needs on top of the gas that a simulation shows.
    pub extra_gas: u64,
    /// What is left for gas, after the call's value.
    pub balance: U256,
    base_fee: u128,
    tip: u128,
    pub mined_nonce: u64,
    pending_nonce: u64,
}

impl Simulation {
    pub fn fees(&self, tip_floor: u128) -> Fees {
        Fees {
            base: self.base_fee,
            tip: self.tip.max(tip_floor),
        }
    }

    /// What the next simulation will probably find.
    pub fn expected_next(&self) -> Expected {
        match self.approvals.is_empty() {
            true => Expected::EnoughAllowances,
            false => Expected::ShortAllowances,
        }
    }

    /// The gas for the call and so many approvals.
    pub fn gas_with(&self, approvals: usize) -> u64 {
        let each = self.approval_gas.saturating_add(self.extra_gas);
        let call = self.gas.saturating_add(self.extra_gas);
        call.saturating_add(each.saturating_mul(approvals as u64))
    }

    /// Reusing an abandoned transaction's nonce leaves no gap, and lets only one of the two land.
    pub fn next_nonce(&self, abandoned: Option<u64>) -> Result<u64, ToolError> {
        match abandoned {
            Some(nonce) if nonce < self.mined_nonce => Err(ToolError::failed(
                "an earlier transaction has just been mined; call again",
            )),
            Some(nonce) => Ok(nonce),
            None if self.pending_nonce <= self.mined_nonce => Ok(self.mined_nonce),
            None => Err(ToolError::failed(
                "the signing account has a pending transaction from elsewhere, which could change the outcome; try again once it is mined",
            )),
        }
    }
}

impl Writer<'_> {
    /// Simulates again with the very limit that will be signed, which proves that it is enough.
    pub(super) async fn confirm_simulation<T>(
        self,
        write: &Write<'_, T>,
        mut limit: u64,
        expected: Expected,
    ) -> Result<Simulation, ToolError> {
        let mut current = match self.simulate(write, limit, expected).await {
            Ok(current) => current,
            // Some contracts want more gas in hand than they use.
            Err(_) => {
                limit = limit.saturating_mul(2).min(AMPLE_GAS);
                self.simulate(write, limit, expected).await?
            }
        };
        current.gas = current.gas.max(limit);
        Ok(current)
    }

    pub(super) async fn simulate<T>(
        self,
        write: &Write<'_, T>,
        gas: u64,
        expected: Expected,
    ) -> Result<Simulation, ToolError> {
        let (account, plan) = (self.account(), &write.plan);
        let mut batch = self.chain.batch();
        let header = batch.add::<Header>("eth_getBlockByNumber", ("latest", false));
        let tip = batch.add::<U128>("eth_maxPriorityFeePerGas", NO_PARAMS);
        let balance = batch.add::<U256>("eth_getBalance", (account, "latest"));
        let [mined_nonce, pending_nonce] = ["latest", "pending"]
            .map(|at| batch.add::<U64>("eth_getTransactionCount", (account, at)));
        let posting_gas = PostingGas::ask(self.chain, &mut batch, plan);
        let scenarios = Scenarios::queue(&mut batch, plan, account, gas, expected);
        let chain_id = batch.send().await?;

        let (header, balance) = (header.get().await?, balance.get().await?);
        let value = plan.flows.value();
        let balance = (balance.checked_sub(value))
            .ok_or_else(|| shortfall(&Token::native(), balance, value))?;
        let origin = self.chain.origin(chain_id, header.number);
        let Some(scenario) = scenarios.applicable(&header, origin).await? else {
            return Box::pin(self.simulate(write, gas, Expected::Either)).await;
        };
        let verdict = self.judge(write, &scenario, gas)?;
        let base_fee = header
            .base_fee_per_gas
            .ok_or_else(|| ToolError::failed("the chain lacks EIP-1559 fees, which writes need"))?;
        Ok(Simulation {
            verdict,
            origin,
            timestamp: header.timestamp.to(),
            gas: gas_limit(scenario.call.gas_used).min(AMPLE_GAS),
            approvals: scenario.approvals,
            approval_gas: scenario.approval_gas,
            extra_gas: TAG_GAS.saturating_add(posting_gas.get(self.chain).await?),
            balance,
            base_fee: base_fee.to(),
            tip: tip.get().await?.to(),
            mined_nonce: mined_nonce.get().await?.to(),
            pending_nonce: pending_nonce.get().await?.to(),
        })
    }
}
