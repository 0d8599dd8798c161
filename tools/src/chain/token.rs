//! ERC-20 tokens.

use alloy_primitives::{Address, U256};
use alloy_sol_types::sol;
use tool_runtime::ToolError;

use super::wire::{Log, events};
use super::{Chain, Reads, decimal};

/// More would leave no room for amounts in 256 bits.
const MAX_DECIMALS: u8 = 36;

sol! {
    interface IERC20 {
        function decimals() external view returns (uint8);
        function symbol() external view returns (string);
        function totalSupply() external view returns (uint256);
        function balanceOf(address owner) external view returns (uint256);
        function allowance(address owner, address spender) external view returns (uint256);
        function approve(address spender, uint256 value) external;
        event Transfer(address indexed from, address indexed to, uint256 value);
    }
}

#[derive(Debug)]
pub(crate) struct Token {
    pub address: Address,
    pub decimals: u8,
    pub symbol: String,
}

impl Token {
    /// Learns two tokens' decimals and symbols in one round trip.
    pub async fn pair(chain: &Chain, addresses: [Address; 2]) -> Result<(Self, Self), ToolError> {
        let mut reads = Reads::new();
        let asked = addresses.map(|at| {
            (
                at,
                reads.add(at, IERC20::decimalsCall {}),
                reads.add(at, IERC20::symbolCall {}),
            )
        });
        let answers = chain.read_latest(&reads).await?;
        let [first, second] = asked.map(|(address, decimals, symbol)| {
            let decimals = answers.get(decimals)?;
            if decimals > MAX_DECIMALS {
                return Err(ToolError::failed(format!(
                    "the token {address} claims {decimals} decimals"
                )));
            }
            // A symbol is shown to models and approvers, so it may not be a sentence.
            let is_ticker = |symbol: &String| {
                (1..=16).contains(&symbol.len())
                    && symbol
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c))
            };
            let symbol = answers
                .get(symbol)
                .ok()
                .filter(is_ticker)
                .unwrap_or_else(|| "tokens".to_owned());
            Ok(Self {
                address,
                decimals,
                symbol,
            })
        });
        Ok((first?, second?))
    }

    /// One whole token in base units.
    pub fn unit(&self) -> U256 {
        U256::from(10).pow(U256::from(self.decimals))
    }

    pub fn human(&self, units: U256) -> String {
        decimal(units, self.decimals)
    }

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

    /// The sum of this token's transfers in `logs` whose sender and recipient pass the test.
    pub fn moved(&self, logs: &[Log], between: impl Fn(Address, Address) -> bool) -> U256 {
        events::<IERC20::Transfer>(logs, self.address)
            .filter(|transfer| between(transfer.from, transfer.to))
            .fold(U256::ZERO, |sum, transfer| {
                sum.saturating_add(transfer.value)
            })
    }
}
