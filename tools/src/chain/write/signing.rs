//! The last checks before a signature, and the signature.

use std::hash::{BuildHasher, RandomState};

use alloy_consensus::TxEip1559;
use alloy_eip2930::AccessListItem;
use alloy_primitives::{Address, Bytes};
use tool_runtime::ToolError;

use super::consent::Consent;
use super::fees::Price;
use super::outbox::{Outbox, Sent, Stage};
use super::scenario::Expected;
use super::simulation::Simulation;
use super::{Write, Writer, nothing_sent};
use crate::chain::wire::{Call, MinedTransaction};

/// What one address in an access list costs.
pub(super) const TAG_GAS: u64 = 2400;

/// A fresh simulation that consent covers, with what to sign it at.
pub(super) struct Ready {
    pub simulation: Simulation,
    pub nonce: u64,
    pub price: Price,
}

impl Writer<'_> {
    pub(super) async fn get_ready<T>(
        self,
        outbox: &Outbox<'_>,
        write: &Write<'_, T>,
        consent: &Consent,
        expected: Expected,
    ) -> Result<Ready, ToolError> {
        self.check_repeat(&write.plan).await?;
        let simulation = self
            .simulate_caught_up(write, consent.shown.gas, expected)
            .await?;
        consent.covers(&simulation)?;
        let fees = simulation.fees(outbox.tip_floor);
        let nonce = simulation.next_nonce(outbox.abandoned_nonce())?;
        self.within_budget(&write.plan, nonce, simulation.timestamp)
            .await?;
        let gas = simulation.gas_with(simulation.approvals.len());
        Ok(Ready {
            nonce,
            price: fees.price(gas, consent.budget, simulation.balance)?,
            simulation,
        })
    }

    /// Signatures are deterministic, so two stores with one key could sign the very same bytes and
    /// both claim the receipt. A random, unused address in the access list tells them apart.
    pub(super) async fn sign(
        self,
        ready: &Ready,
        call: &Call,
        gas: u64,
        action: &str,
    ) -> Result<(Sent, Bytes), ToolError> {
        let tag = Address::left_padding_from(&RandomState::new().hash_one(()).to_be_bytes());
        let tagged = AccessListItem {
            address: tag,
            storage_keys: Vec::new(),
        };
        let transaction = TxEip1559 {
            chain_id: self.chain.known_id(),
            nonce: ready.nonce,
            gas_limit: gas.saturating_add(ready.simulation.extra_gas),
            max_fee_per_gas: ready.price.max_fee,
            max_priority_fee_per_gas: ready.price.tip,
            to: call.to.into(),
            value: call.value.unwrap_or_default(),
            input: call.data.clone(),
            access_list: vec![tagged].into(),
        };
        let (hash, raw) = self.wallet.sign(transaction).await.map_err(nothing_sent)?;
        let sent = Sent {
            intent: None,
            is_payment: false,
            action: action.to_owned(),
            call: call.clone(),
            nonce: ready.nonce,
            price: ready.price,
            hash,
            tag: Some(tag),
            signed_at: ready.simulation.origin.block.saturating_sub(1),
            signed_time: ready.simulation.timestamp,
            stage: Stage::InFlight,
        };
        Ok((sent, raw))
    }
}

impl Sent {
    /// Whether `mined` is this transaction as a wallet speeds it up, with its tag or with none.
    pub fn is_copied_by(&self, mined: &MinedTransaction) -> bool {
        let mut accessed = mined.access_list.iter().flatten().map(|item| item.address);
        let tag = accessed.find(|address| address.starts_with(&[0; 12]));
        (mined.to, &mined.input) == (self.call.to, &self.call.data)
            && mined.value.unwrap_or_default() == self.call.value.unwrap_or_default()
            && (tag.is_none() || tag == self.tag)
    }
}
