//! Depositing and withdrawing.

use alloy_primitives::{Address, U256};
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolContext, ToolError, tool};

use super::Vault;
use super::contracts::IVault;
use super::guard::Purpose;
use super::layout::VaultLayout;
use crate::chain::wire::{Call, Log, events};
use crate::chain::write::{self, Approval, Operation, Plan, nothing_sent};
use crate::chain::{Amount, Answers, IERC20, Read, Reads, Token, Transaction, TransactionHash};

#[derive(Serialize, JsonSchema)]
struct Payment {
    #[serde(flatten)]
    transaction: Transaction,
    /// In base units.
    raw: Exchange,
    /// In whole tokens.
    human: Exchange,
}

#[derive(Serialize, JsonSchema)]
struct Exchange {
    /// The asset paid in, or paid out after the fee.
    amount: String,
    /// The shares minted or burnt.
    shares: String,
}

impl Payment {
    fn new(layout: &VaultLayout, amount: U256, shares: U256, transaction: Transaction) -> Self {
        Self {
            transaction,
            raw: Exchange {
                amount: amount.to_string(),
                shares: shares.to_string(),
            },
            human: Exchange {
                amount: layout.asset.human(amount),
                shares: layout.shares.human(shares),
            },
        }
    }
}

/// Deposits the vault's asset (LINK) from the signing account, in return for shares. Approves exactly that amount if needed.
#[tool(
    timeout = "10m",
    rename_all = "camelCase",
    tags("vault"),
    similes("put money in", "add funds"),
    example(input = {"amount": "250.5"})
)]
async fn vault_deposit(
    /// How much to deposit, in whole tokens as a decimal, such as "250.5". Not wei.
    amount: Amount,
    /// Only to deposit the same amount again within an hour, on purpose: the `tx` of the last such deposit. Never set it on a retry.
    repeat_of: Option<TransactionHash>,
    #[inject] vault: &Vault,
    ctx: &ToolContext,
) -> Result<Payment, ToolError> {
    let manager = vault.manager(ctx).await?;
    let layout = manager.layout().await?;
    let amount = amount
        .in_base_units(layout.asset.decimals)
        .map_err(|why| nothing_sent(ToolError::invalid_argument("/amount", why)))?;
    let mut probes = Reads::new();
    let deposit = Deposit {
        vault,
        layout,
        offer: Offer::new(&mut probes, manager.account(), &layout.asset, amount),
    };
    let plan = Plan {
        payment: Some(write::Payment {
            brings: &layout.shares,
            repeat_of: repeat_of.map(|hash| hash.0),
        }),
        approval: Some(Approval {
            token: layout.asset.address,
            spender: layout.address,
            value: amount,
        }),
        ..Plan::new(
            "deposit",
            Call::new(layout.address, &IVault::depositCall { amount }),
            probes,
        )
    };
    let (shares, transaction) = manager.write(plan, &deposit, Purpose::Deposit).await?;
    Ok(Payment::new(layout, amount, shares, transaction))
}

/// Redeems the signing account's vault shares for the asset (LINK), less the withdrawal fee.
#[tool(
    timeout = "10m",
    rename_all = "camelCase",
    tags("vault"),
    similes("take money out", "cash out"),
    example(input = {"shares": "100"})
)]
async fn vault_withdraw(
    /// How many shares to redeem, in whole shares as a decimal, such as "100". Not wei.
    shares: Amount,
    /// Only to redeem the same amount again within an hour, on purpose: the `tx` of the last such withdrawal. Never set it on a retry.
    repeat_of: Option<TransactionHash>,
    #[inject] vault: &Vault,
    ctx: &ToolContext,
) -> Result<Payment, ToolError> {
    let manager = vault.manager(ctx).await?;
    let layout = manager.layout().await?;
    let shares = shares
        .in_base_units(layout.shares.decimals)
        .map_err(|why| nothing_sent(ToolError::invalid_argument("/shares", why)))?;
    let mut probes = Reads::new();
    let withdrawal = Withdrawal {
        vault,
        layout,
        offer: Offer::new(&mut probes, manager.account(), &layout.shares, shares),
    };
    let plan = Plan {
        payment: Some(write::Payment {
            brings: &layout.asset,
            repeat_of: repeat_of.map(|hash| hash.0),
        }),
        ..Plan::new(
            "withdraw",
            Call::new(layout.address, &IVault::withdrawCall { shares }),
            probes,
        )
    };
    let (paid, transaction) = manager
        .write(plan, &withdrawal, Purpose::Withdrawal)
        .await?;
    Ok(Payment::new(layout, paid, shares, transaction))
}

/// What the account gives up.
struct Offer<'a> {
    account: Address,
    token: &'a Token,
    amount: U256,
    balance: Read<IERC20::balanceOfCall>,
}

impl<'a> Offer<'a> {
    fn new(probes: &mut Reads, account: Address, token: &'a Token, amount: U256) -> Self {
        Self {
            account,
            token,
            amount,
            balance: probes.add(token.address, IERC20::balanceOfCall { owner: account }),
        }
    }

    fn is_covered(&self, before: &Answers) -> Result<(), ToolError> {
        let held = before.get(self.balance)?;
        if held < self.amount {
            let (held, wanted) = (self.token.exactly(held), self.token.exactly(self.amount));
            return Err(ToolError::failed(format!(
                "the signing account holds {held}, less than {wanted}"
            )));
        }
        Ok(())
    }

    /// What the account got for it. A vault's own event is no proof of that, but a transfer is.
    fn proceeds(&self, token: &Token, logs: &[Log]) -> Result<U256, String> {
        let received = token.moved(logs, |_, to| to == self.account);
        if received.is_zero() {
            Err(format!("the vault gave no {} in return", token.symbol))
        } else {
            Ok(received)
        }
    }
}

struct Deposit<'a> {
    vault: &'a Vault,
    layout: &'a VaultLayout,
    offer: Offer<'a>,
}

impl Operation for Deposit<'_> {
    type Outcome = U256;

    fn check(&self, before: &Answers) -> Result<(), ToolError> {
        self.vault
            .within_cap(&self.layout.asset, self.offer.amount)?;
        self.offer.is_covered(before)
    }

    fn outcome(&self, logs: &[Log]) -> Result<U256, String> {
        self.offer.proceeds(&self.layout.shares, logs)
    }

    fn proceeds(&self, &shares: &U256) -> U256 {
        shares
    }

    fn terms(&self, &shares: &U256, _: &Answers, _: &Answers) -> Result<String, ToolError> {
        let (amount, about) = (
            self.layout.asset.exactly(self.offer.amount),
            self.layout.shares.about(shares, 4),
        );
        let vault = self.layout.address;
        Ok(format!(
            "Deposit {amount} into vault {vault} for {about}, with an exact approval if needed."
        ))
    }
}

struct Withdrawal<'a> {
    vault: &'a Vault,
    layout: &'a VaultLayout,
    offer: Offer<'a>,
}

impl Operation for Withdrawal<'_> {
    type Outcome = U256;

    fn check(&self, before: &Answers) -> Result<(), ToolError> {
        self.offer.is_covered(before)
    }

    fn interpret(&self, revert: &str, _: &Answers) -> Option<&'static str> {
        revert
            .contains("strategies insufficient")
            .then_some("the strategies cannot free that much; fewer shares may work")
    }

    fn outcome(&self, logs: &[Log]) -> Result<U256, String> {
        let received = self.offer.proceeds(&self.layout.asset, logs)?;
        // The account may be the one that collects the fee as well.
        let announced = events::<IVault::Withdraw>(logs, self.layout.address).next();
        Ok(announced.map_or(received, |withdrawal| withdrawal.amount.min(received)))
    }

    fn proceeds(&self, &paid: &U256) -> U256 {
        paid
    }

    fn terms(&self, &paid: &U256, _: &Answers, _: &Answers) -> Result<String, ToolError> {
        self.vault.within_cap(&self.layout.asset, paid)?;
        let (shares, about) = (
            self.layout.shares.exactly(self.offer.amount),
            self.layout.asset.about(paid, 4),
        );
        Ok(format!(
            "Redeem {shares} of vault {} for {about}, after the fee.",
            self.layout.address
        ))
    }
}
