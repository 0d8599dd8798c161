//! How much of each token may leave the account in 24 hours.

use alloy_primitives::{Address, U256};
use alloy_sol_types::sol;
use tokio::sync::OnceCell;
use tool_runtime::ToolError;

use super::{Account, Amount, Chain, Token};

sol! {
    function asset() external view returns (address);
}

/// The most of each token that may be spent in any 24 hours. Other tokens cannot be spent at all.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    limits: Vec<(Subject, Amount)>,
}

#[derive(Clone, Debug, PartialEq)]
enum Subject {
    Token(Address),
    AssetOf(Address, OnceCell<Address>),
}

impl Budget {
    /// A budget that allows nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Allows `amount` of the token at this address, or of the chain's coin for [`Token::NATIVE`].
    #[must_use]
    pub fn allow(mut self, token: Address, amount: Amount) -> Self {
        self.limits.push((Subject::Token(token), amount));
        self
    }

    /// Reads `TOKEN_ADDRESS:AMOUNT,native:AMOUNT`. A bare amount is of the asset of `vault`.
    pub(super) fn parse(text: &str, vault: Option<Address>) -> Result<Self, &'static str> {
        let mut budget = Self::new();
        for (index, entry) in text.split(',').enumerate() {
            let (subject, amount) = match entry.split_once(':') {
                Some((name, amount)) if name.trim().eq_ignore_ascii_case("native") => {
                    (Subject::Token(Token::NATIVE), amount)
                }
                Some((token, amount)) => (Subject::Token(token.parse::<Account>()?.0), amount),
                None if index > 0 && is_group_of_thousands(entry) => {
                    return Err("write amounts without separators, and a bare amount first");
                }
                None => {
                    let vault = vault.ok_or("write TOKEN_ADDRESS:AMOUNT or native:AMOUNT; a bare amount needs VAULT_ADDRESS")?;
                    (Subject::AssetOf(vault, OnceCell::new()), entry)
                }
            };
            if budget.limits.iter().any(|(named, _)| *named == subject) {
                return Err("it names a token twice");
            }
            budget.limits.push((subject, amount.parse()?));
        }
        Ok(budget)
    }

    /// The lowest limit that names `token`, in base units.
    pub(super) async fn limit(
        &self,
        chain: &Chain,
        token: &Token,
    ) -> Result<Option<U256>, ToolError> {
        let mut limits = Vec::new();
        for (subject, amount) in &self.limits {
            let address = match subject {
                Subject::Token(address) => address,
                Subject::AssetOf(vault, asset) => {
                    let learn = || chain.call(*vault, assetCall {});
                    asset.get_or_try_init(learn).await?
                }
            };
            if *address == token.address {
                limits.push(amount.as_limit(token.decimals));
            }
        }
        Ok(limits.into_iter().min())
    }
}

fn is_group_of_thousands(entry: &str) -> bool {
    entry.bytes().take_while(u8::is_ascii_digit).count() == 3
}
