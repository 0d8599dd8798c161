//! The addresses and decimals that never change, learnt once from the contracts.

use tool_runtime::ToolError;

use super::contracts::{IERC4626, IVault};
use crate::chain::{Address, Answers, Chain, IERC20, Read, Reads, Token, U256, mul_div};

#[derive(Debug)]
pub(super) struct VaultLayout {
    pub address: Address,
    /// A standard ERC-4626 vault has none, and so no strategies.
    pub router: Option<Address>,
    pub asset: Token,
    pub shares: Token,
}

/// What the vault manages, the shares in issue, and their price.
#[derive(Clone, Copy)]
pub(super) struct TotalReads {
    managed: Managed,
    supply: Read<IERC20::totalSupplyCall>,
}

#[derive(Clone, Copy)]
enum Managed {
    Routed(Read<IVault::totalManagedAssetsCall>),
    Standard {
        assets: Read<IVault::totalAssetsCall>,
        lot: U256,
        worth: Read<IERC4626::convertToAssetsCall>,
    },
}

pub(super) struct Totals {
    pub managed: U256,
    pub supply: U256,
    /// So many assets for so many shares. A standard vault's own rate may count virtual shares.
    pub rate: (U256, U256),
}

impl VaultLayout {
    pub async fn discover(
        chain: &Chain,
        address: Address,
        expected_router: Option<Address>,
    ) -> Result<Self, ToolError> {
        let mut reads = Reads::new();
        let asset = reads.add(address, IVault::assetCall {});
        let router = reads.add(address, IVault::routerCall {});
        let managed = reads.add(address, IVault::totalManagedAssetsCall {});
        let standard = reads.add(address, IERC4626::maxRedeemCall { owner: address });
        let answers = chain.read_latest(&reads).await?;
        let asset = answers.get(asset)?;
        let router = match (answers.get(router), answers.get(standard).is_ok()) {
            (Ok(router), is_standard) if !is_standard || answers.get(managed).is_ok() => {
                Some(router)
            }
            (Err(error), false) => {
                let why = format!("the vault is neither ERC-4626 nor one with a router: {error}");
                return Err(ToolError::failed(why));
            }
            _ => None,
        };
        if let Some(expected) = expected_router.filter(|expected| Some(*expected) != router) {
            let found = router.map_or(
                "the vault is a standard ERC-4626 one, which has none".to_owned(),
                |router| format!("the vault's router is {router}"),
            );
            return Err(ToolError::failed(format!(
                "ROUTER_ADDRESS is {expected}, but {found}"
            )));
        }
        let [asset, shares] = chain.tokens([asset, address]).await?;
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

    /// The router, for a tool that is about strategies.
    pub fn router(&self) -> Result<Address, ToolError> {
        self.router.ok_or_else(|| {
            ToolError::failed(format!(
                "this does not apply: {} is a standard ERC-4626 vault, which has no router or strategies to read or manage",
                self.address
            ))
        })
    }

    pub fn totals(&self, reads: &mut Reads) -> TotalReads {
        // A million shares, so that a small gain in a coarse asset still shows.
        let lot = self.shares.unit() * U256::from(1_000_000);
        TotalReads {
            supply: reads.add(self.address, IERC20::totalSupplyCall {}),
            managed: match self.router {
                Some(_) => {
                    Managed::Routed(reads.add(self.address, IVault::totalManagedAssetsCall {}))
                }
                None => Managed::Standard {
                    assets: reads.add(self.address, IVault::totalAssetsCall {}),
                    lot,
                    worth: reads.add(self.address, IERC4626::convertToAssetsCall { shares: lot }),
                },
            },
        }
    }
}

impl TotalReads {
    pub fn get(self, answers: &Answers) -> Result<Totals, ToolError> {
        let supply = answers.get(self.supply)?;
        let (managed, rate) = match self.managed {
            Managed::Routed(managed) => (answers.get(managed)?, None),
            Managed::Standard { assets, lot, worth } => {
                (answers.get(assets)?, Some((answers.get(worth)?, lot)))
            }
        };
        let rate = rate.unwrap_or((managed, supply));
        Ok(Totals {
            managed,
            supply,
            rate,
        })
    }
}

impl Totals {
    /// What `shares` are worth, before any fee.
    pub fn worth(&self, shares: U256) -> Result<U256, ToolError> {
        match shares.is_zero() {
            true => Ok(U256::ZERO),
            false => mul_div(shares, self.rate.0, self.rate.1),
        }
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
