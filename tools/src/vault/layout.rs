//! The addresses and decimals that never change, learnt once from the contracts.

use alloy_primitives::Address;
use tool_runtime::ToolError;

use super::contracts::IVault;
use crate::chain::{Chain, Reads, Token};

#[derive(Debug)]
pub(super) struct VaultLayout {
    pub address: Address,
    pub router: Address,
    pub asset: Token,
    pub shares: Token,
}

impl VaultLayout {
    pub async fn discover(
        chain: &Chain,
        address: Address,
        expected_router: Option<Address>,
    ) -> Result<Self, ToolError> {
        let mut reads = Reads::new();
        let (asset, router) = (
            reads.add(address, IVault::assetCall {}),
            reads.add(address, IVault::routerCall {}),
        );
        let answers = chain.read_latest(&reads).await?;
        let (asset, router) = (answers.get(asset)?, answers.get(router)?);
        if let Some(expected) = expected_router.filter(|expected| *expected != router) {
            return Err(ToolError::failed(format!(
                "ROUTER_ADDRESS is {expected}, but the vault's router is {router}"
            )));
        }
        let (asset, shares) = Token::pair(chain, [asset, address]).await?;
        Ok(Self {
            address,
            router,
            asset,
            shares: Token {
                symbol: "shares".to_owned(),
                ..shares
            },
        })
    }
}

#[derive(Debug)]
pub(super) struct LeverageLayout {
    pub address: Address,
    pub pool: Address,
    pub oracle: Address,
    pub asset: Token,
    pub weth: Token,
}
