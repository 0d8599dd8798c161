//! Depositing and withdrawing.

use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ToolContext, ToolError, tool};

use super::Vault;
use super::contracts::{IERC4626, IVault};
use super::guard::Purpose;
use super::layout::VaultLayout;
use crate::chain::{
    Amount, Answers, Figures, SolCall, Submission, Token, TransactionHash, U256, Write,
};

#[derive(Serialize, JsonSchema)]
struct Exchange {
    /// The asset paid in, or paid out after the fee.
    amount: String,
    /// The shares minted or burnt.
    shares: String,
}

fn exchange(layout: &VaultLayout, amount: U256, shares: U256) -> Figures<Exchange> {
    Figures::new(|show| Exchange {
        amount: show(&layout.asset, amount),
        shares: show(&layout.shares, shares),
    })
}

/// Deposits the vault's asset from the signing account, in return for shares. Approves exactly that amount if needed.
#[tool(
    title = "Deposit into the vault",
    destructive,
    confirm = false,
    audit,
    open_world,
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
) -> Result<Submission<Figures<Exchange>>, ToolError> {
    let manager = vault.manager(ctx).await?;
    let layout @ VaultLayout {
        address,
        asset,
        shares,
        ..
    } = manager.layout().await?;
    let (amount, receiver) = (asset.units(amount, "/amount")?, manager.writer.account());
    let mut write = match layout.router {
        Some(_) => Write::new("deposit", *address, IVault::depositCall { amount }),
        None => within_limit(
            Write::new(
                "deposit",
                *address,
                IERC4626::depositCall {
                    assets: amount,
                    receiver,
                },
            ),
            layout,
            IERC4626::maxDepositCall { receiver },
            (asset, amount),
        ),
    };
    let preview = layout.preview(&mut write, IERC4626::previewDepositCall { assets: amount });
    let totals = layout
        .router
        .is_none()
        .then(|| layout.totals(write.probes()));
    let write = write
        .pays(asset, amount)
        .receives(shares, U256::ZERO)
        .repeat_of(repeat_of)
        .outcome(|effects| Ok((effects.spent(asset), effects.received(shares))))
        .terms(|run| {
            preview(run.before, shares, run.outcome.1)?;
            let (amount, about) = (asset.exactly(amount), shares.about(run.outcome.1, 4));
            Ok(format!("Deposit {amount} into vault {address} for {about}, with an exact approval if needed."))
        })
        // An entry fee does this, and so does a donation to a nearly empty vault.
        .warning(|run| {
            let Some(totals) = totals else { return Ok(None) };
            let (paid, worth) = (run.outcome.0, totals.get(run.after)?.worth(run.outcome.1)?);
            let is_loss = paid.saturating_sub(worth) > (paid / U256::from(100)).max(U256::ONE);
            Ok(is_loss.then(|| format!("Warning: the shares are worth only {}.", asset.about(worth, 3))))
        });
    let submission = manager.send(write, Purpose::Deposit).await?;
    Ok(submission.map(|(paid, minted)| exchange(layout, paid, minted)))
}

/// Redeems the signing account's vault shares for the asset, less the withdrawal fee.
#[tool(
    title = "Withdraw from the vault",
    destructive,
    confirm = false,
    audit,
    open_world,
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
) -> Result<Submission<Figures<Exchange>>, ToolError> {
    let manager = vault.manager(ctx).await?;
    let layout @ VaultLayout { address, asset, .. } = manager.layout().await?;
    let (shares, owner) = (
        layout.shares.units(shares, "/shares")?,
        manager.writer.account(),
    );
    let mut write = match layout.router {
        Some(_) => Write::new("withdraw", *address, IVault::withdrawCall { shares }),
        None => within_limit(
            Write::new(
                "withdraw",
                *address,
                IERC4626::redeemCall {
                    shares,
                    receiver: owner,
                    owner,
                },
            ),
            layout,
            IERC4626::maxRedeemCall { owner },
            (&layout.shares, shares),
        ),
    };
    let preview = layout.preview(&mut write, IERC4626::previewRedeemCall { shares });
    let write = write
        .redeems(&layout.shares, shares)
        .receives(asset, U256::ZERO)
        .repeat_of(repeat_of)
        .explain(|revert, _| {
            let meaning = "the strategies cannot free that much; fewer shares may work";
            revert
                .contains("strategies insufficient")
                .then_some(meaning)
        })
        .outcome(|effects| {
            // The account may be the one that collects the fee as well.
            let announced = effects.events::<IVault::Withdraw>(*address).next();
            Ok(effects
                .received(asset)
                .min(announced.map_or(U256::MAX, |event| event.amount)))
        })
        .terms(|run| {
            preview(run.before, asset, *run.outcome)?;
            let (shares, about) = (layout.shares.exactly(shares), asset.about(*run.outcome, 4));
            Ok(format!(
                "Redeem {shares} of vault {address} for {about}, after the fee."
            ))
        });
    let submission = manager.send(write, Purpose::Withdrawal).await?;
    Ok(submission.map(|paid| exchange(layout, paid, shares)))
}

/// Holds a write to the limit that a standard vault states for it.
fn within_limit<'a>(
    mut write: Write<'a>,
    layout: &VaultLayout,
    limit: impl SolCall<Return = U256> + 'a,
    (token, units): (&'a Token, U256),
) -> Write<'a> {
    let limit = write.probes().add_before(layout.address, limit);
    write.check(move |before| match before.get(limit)? {
        limit if limit < units => Err(ToolError::failed(format!(
            "the vault's limit for this account is now {}, less than {}",
            token.exactly(limit),
            token.exactly(units)
        ))),
        _ => Ok(()),
    })
}

impl VaultLayout {
    /// Gives a check that a standard vault pays what its own `preview` promised.
    fn preview<C: SolCall<Return = U256>>(
        &self,
        write: &mut Write,
        preview: C,
    ) -> impl Fn(&Answers, &Token, U256) -> Result<(), ToolError> + use<C> {
        let preview = self
            .router
            .is_none()
            .then(|| write.probes().add_before(self.address, preview));
        move |before, token, paid| match preview.map(|read| before.get(read)).transpose()? {
            // Some vaults round their previews the wrong way.
            Some(promised)
                if promised.saturating_sub(paid) > promised / U256::from(10_000) + U256::ONE =>
            {
                let (paid, promised) = (token.exactly(paid), token.exactly(promised));
                Err(ToolError::failed(format!(
                    "the vault would give {paid}, where its own preview says {promised}"
                )))
            }
            _ => Ok(()),
        }
    }
}
