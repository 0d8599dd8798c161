//! ERC-20 tokens, and the chain's own coin.

use std::sync::PoisonError;

use alloy_primitives::{Address, U256};
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::ToolError;

pub use self::interface::IERC20;
use super::wire::{BlockHash, Header};
use super::{Amount, Chain, Origin, Reads, decimal, nothing_sent};

/// More would leave no room for amounts in 256 bits.
const MAX_DECIMALS: u8 = 36;
/// Callers choose the addresses, so only so many are kept.
const MAX_REMEMBERED: usize = 1024;

#[allow(missing_docs, reason = "the names are the standard's")]
mod interface {
    alloy_sol_types::sol! {
        /// ERC-20. `approve` and `transfer` have no result here, since USDT's have none.
        interface IERC20 {
            function decimals() external view returns (uint8);
            function symbol() external view returns (string);
            function totalSupply() external view returns (uint256);
            function balanceOf(address owner) external view returns (uint256);
            function allowance(address owner, address spender) external view returns (uint256);
            function approve(address spender, uint256 value) external;
            function transfer(address to, uint256 value) external;
            event Transfer(address indexed from, address indexed to, uint256 value);
            event Approval(address indexed owner, address indexed spender, uint256 value);
        }
    }
}

/// A token's address and units.
#[derive(Clone, Debug)]
pub struct Token {
    /// Its contract, or [`Token::NATIVE`].
    pub address: Address,
    /// One whole token is ten to this power of base units.
    pub decimals: u8,
    /// Its ticker, or "tokens" if it has none that is fit to show.
    pub symbol: String,
}

/// The same amounts twice.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Figures<T> {
    /// In base units.
    pub raw: T,
    /// In whole tokens.
    pub human: T,
}

impl<T> Figures<T> {
    /// Calls `fill` twice, each time with a way to write an amount of a token.
    pub fn new(fill: impl Fn(fn(&Token, U256) -> String) -> T) -> Self {
        Self {
            raw: fill(|_, units| units.to_string()),
            human: fill(Token::human),
        }
    }
}

impl Token {
    /// The address that stands for the chain's own coin, as in ERC-7528.
    pub const NATIVE: Address = Address::repeat_byte(0xee);

    /// The chain's own coin.
    pub fn native() -> Self {
        Self {
            address: Self::NATIVE,
            decimals: 18,
            symbol: "native coin".to_owned(),
        }
    }

    /// Whether this is the chain's own coin.
    pub fn is_native(&self) -> bool {
        self.address == Self::NATIVE
    }

    /// The argument at `path`, such as `/amount`, in base units. Too many decimals are an error.
    pub fn units(&self, amount: Amount, path: &str) -> Result<U256, ToolError> {
        amount
            .in_base_units(self.decimals)
            .map_err(|why| nothing_sent(ToolError::invalid_argument(path, why)))
    }

    /// One whole token in base units.
    pub fn unit(&self) -> U256 {
        U256::from(10).pow(U256::from(self.decimals))
    }

    /// In whole tokens, such as `1.5`.
    pub fn human(&self, units: U256) -> String {
        decimal(units, self.decimals)
    }

    /// With the symbol, such as `1.5 LINK`.
    pub fn exactly(&self, units: U256) -> String {
        format!("{} {}", self.human(units), self.symbol)
    }

    /// Rounded, so that a preview stays the same while interest accrues and someone decides.
    pub fn about(&self, units: U256, significant_digits: usize) -> String {
        let dropped = units.to_string().len().saturating_sub(significant_digits);
        let step = U256::from(10).pow(U256::from(dropped));
        format!(
            "about {}",
            self.exactly(units.saturating_add(step >> 1) / step * step)
        )
    }
}

impl Chain {
    /// The token at `address`. Only the first use asks the node.
    pub async fn token(&self, address: Address) -> Result<Token, ToolError> {
        self.tokens([address]).await.map(|[token]| token)
    }

    /// Several tokens, in one round trip at most.
    pub async fn tokens<const N: usize>(
        &self,
        addresses: [Address; N],
    ) -> Result<[Token; N], ToolError> {
        let remembered = || {
            self.learnt
                .tokens
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let mut tokens = addresses.map(|address| match address {
            Token::NATIVE => Some(Token::native()),
            _ => remembered().get(&address).cloned(),
        });
        let mut reads = Reads::new();
        let mut asked = Vec::new();
        for (slot, at) in tokens.iter_mut().zip(addresses) {
            if slot.is_none() {
                let decimals = reads.add(at, IERC20::decimalsCall {});
                asked.push((slot, at, decimals, reads.add(at, IERC20::symbolCall {})));
            }
        }
        if !asked.is_empty() {
            let answers = self.read_latest(&reads).await?;
            for (slot, address, decimals, symbol) in asked {
                let decimals = answers.get(decimals)?;
                if decimals > MAX_DECIMALS {
                    return Err(ToolError::failed(format!(
                        "the token {address} claims {decimals} decimals"
                    )));
                }
                let symbol = answers.get(symbol).ok().filter(|symbol| is_ticker(symbol));
                let token = slot.insert(Token {
                    address,
                    decimals,
                    symbol: symbol.unwrap_or_else(|| "tokens".to_owned()),
                });
                let mut remembered = remembered();
                if remembered.len() < MAX_REMEMBERED {
                    remembered.insert(address, token.clone());
                }
            }
        }
        Ok(tokens.map(|token| token.expect("each was remembered or read")))
    }

    /// How much of `token` an account holds, in base units.
    pub async fn balance(
        &self,
        token: &Token,
        owner: Address,
    ) -> Result<(U256, Origin), ToolError> {
        if !token.is_native() {
            let mut reads = Reads::new();
            let balance = reads.add(token.address, IERC20::balanceOfCall { owner });
            let answers = self.read(&reads).await?;
            return Ok((answers.get(balance)?, answers.origin));
        }
        let head: Header = self.ask("eth_getBlockByNumber", ("latest", false)).await?;
        let balance = self.ask("eth_getBalance", (owner, BlockHash { hash: head.hash }));
        let balance = balance.await.map_err(ToolError::transient)?;
        Ok((balance, self.origin(self.known_id(), head.number)))
    }
}

/// A symbol is shown to models and approvers, so it may not be a sentence.
fn is_ticker(symbol: &str) -> bool {
    (1..=16).contains(&symbol.len())
        && symbol
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c))
}
