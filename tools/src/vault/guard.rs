//! What no write may do to the vault as a whole: to its share price, or to any strategy's LTV.

use std::sync::OnceLock;

use alloy_primitives::{Address, U256, uint};
use tool_runtime::ToolError;

use super::Vault;
use super::contracts::IRouter;
use super::layout::{TotalReads, Totals, VaultLayout};
use super::position::{Level, Ltv, PositionReads};
use super::strategies::Known;
use crate::chain::{Answers, Guard, Impact, Read, Reads, WAD, mul_div, percent};

const MAX_LOSS: U256 = uint!(10_000_000_000_000_000_U256);
/// Getting out of a critical LTV is worth some slippage.
const MAX_RESCUE_LOSS: U256 = uint!(50_000_000_000_000_000_U256);
/// Losses are shown in steps of 0.1%.
const LOSS_STEP: U256 = uint!(1_000_000_000_000_000_U256);
/// The contracts' own rounding moves a ratio by less than this millionth.
const NOISE: U256 = uint!(1_000_000_000_000_U256);

/// The kinds of write that the guard treats differently.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Routine,
    Deposit,
    /// The depositor's right, so a person may accept its harm.
    Withdrawal,
    Deleverage,
    /// Puts the configured strategies on the router's list.
    Reweighting,
}

pub(super) struct VaultGuard<'a> {
    vault: &'a Vault,
    purpose: Purpose,
    known: &'a Known,
    /// Absent when only a strategy is configured.
    totals: Option<(&'a VaultLayout, TotalReads)>,
    portfolio: Option<Read<IRouter::getPortfolioStateCall>>,
    positions: Vec<PositionReads<'a>>,
    newly_listed: OnceLock<Vec<Address>>,
}

impl<'a> VaultGuard<'a> {
    pub fn new(
        probes: &mut Reads,
        vault: &'a Vault,
        layout: Option<&'a VaultLayout>,
        known: &'a Known,
        purpose: Purpose,
    ) -> Self {
        let borrowers = known
            .values()
            .filter_map(|strategy| strategy.leverage.as_deref());
        Self {
            vault,
            purpose,
            known,
            totals: layout.map(|layout| (layout, layout.totals(probes))),
            portfolio: (layout.and_then(|layout| layout.router))
                .map(|router| probes.add_before(router, IRouter::getPortfolioStateCall {})),
            positions: borrowers
                .map(|layout| PositionReads::add(probes, layout))
                .collect(),
            newly_listed: OnceLock::new(),
        }
    }

    /// The router's list, if a simulation found a strategy on it that this guard does not know.
    pub fn newly_listed(&self) -> Option<&[Address]> {
        self.newly_listed.get().map(Vec::as_slice)
    }
}

impl Guard for VaultGuard<'_> {
    fn check(&self, before: &Answers) -> Result<(), ToolError> {
        let Some((_, totals)) = self.totals else {
            return Ok(());
        };
        let portfolio = self.portfolio.map(|read| before.get(read)).transpose()?;
        let listed = portfolio.map(|it| it.strategies).unwrap_or_default();
        if !listed
            .iter()
            .all(|strategy| self.known.contains_key(strategy))
        {
            self.newly_listed.get_or_init(|| listed);
            return Err(ToolError::failed("the router's strategies have changed"));
        }
        if self.purpose != Purpose::Reweighting {
            self.vault.check_not_replaced(&listed)?;
        }
        let Totals {
            managed, supply, ..
        } = totals.get(before)?;
        let is_payment = matches!(self.purpose, Purpose::Deposit | Purpose::Withdrawal);
        if is_payment && managed.is_zero() && !supply.is_zero() {
            return Err(ToolError::failed(
                "the vault has shares but no assets: it has lost 100%",
            ));
        }
        Ok(())
    }

    fn judge(&self, before: &Answers, after: &Answers) -> Result<Impact, ToolError> {
        let (mut notes, mut harms, mut max_loss) = (Vec::new(), Vec::new(), MAX_LOSS);
        for position in &self.positions {
            let (from, to) = (position.get(before)?.ltv, position.get(after)?.ltv);
            if self.purpose == Purpose::Deleverage && from.level() == Level::Critical && to < from {
                max_loss = MAX_RESCUE_LOSS;
            }
            let (shown_from, shown_to) = (from.rounded_up(), to.rounded_up());
            let strategy = position.layout.address;
            let change =
                format!("takes the LTV of strategy {strategy} from {shown_from} to {shown_to}");
            if rises_into_critical(from, to) {
                harms.push(format!("{change}, which is critical"));
            } else if shown_from != shown_to {
                notes.push(change);
            }
        }
        let mut figures = String::new();
        if let Some((layout, totals)) = self.totals {
            let (from, to) = (totals.get(before)?, totals.get(after)?);
            let loss = share_price_loss(&from, &to)?;
            let shown = percent(loss.div_ceil(LOSS_STEP) * LOSS_STEP, 1);
            let change = format!("lowers the share price by {shown}");
            if loss > max_loss {
                harms.push(format!(
                    "{change}, over the limit of {}",
                    percent(max_loss, 0)
                ));
                let [from, to] = [from, to].map(|totals| layout.asset.about(totals.managed, 4));
                figures = format!(". The managed assets would go from {from} to {to}");
            } else if loss > NOISE {
                notes.push(change);
            }
        }
        if !harms.is_empty() && self.purpose != Purpose::Withdrawal {
            let harms = harms.join(", and ");
            return Err(ToolError::failed(format!(
                "this would harm the vault: it {harms}{figures}"
            )));
        }
        Ok(Impact {
            notes: notes.iter().map(|note| format!("It {note}.")).collect(),
            warnings: harms
                .iter()
                .map(|harm| format!("Warning: it {harm}."))
                .collect(),
        })
    }
}

fn rises_into_critical(from: Ltv, to: Ltv) -> bool {
    match (from, to) {
        _ if to.level() != Level::Critical => false,
        (Ltv::Ratio(old), Ltv::Ratio(new)) if from.level() == Level::Critical => {
            new.saturating_sub(old) > NOISE
        }
        _ => to > from,
    }
}

/// The part of the share price that is lost between two states.
fn share_price_loss(from: &Totals, to: &Totals) -> Result<U256, ToolError> {
    if to.supply.is_zero() && !from.supply.is_zero() {
        return Ok(U256::ZERO);
    }
    let ((old_managed, old_supply), (new_managed, new_supply)) = (from.rate, to.rate);
    // What the shares that remain were worth. Assets that nobody has shares in count in full.
    let due = match old_supply.is_zero() {
        true => old_managed,
        false => mul_div(old_managed, new_supply, old_supply)?,
    };
    if new_managed >= due {
        return Ok(U256::ZERO);
    }
    mul_div(due - new_managed, WAD, due)
}
