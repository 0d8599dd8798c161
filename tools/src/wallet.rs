//! Tools that read balances, and pay the recipients that the operator allows.

use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::{ErrorKind, RegistryBuilder, ToolContext, ToolError, discover, tool};

use crate::chain::{
    Account, Address, Amount, Chain, Figures, IERC20, Origin, Submission, Token, TransactionHash,
    Write, nothing_sent,
};

struct Payer {
    chain: Chain,
    recipients: Vec<Address>,
}

/// `get_balance`, and `transfer` if there are any `recipients` that it may pay.
pub fn tools(chain: Option<Chain>, recipients: Vec<Address>) -> RegistryBuilder {
    let all = discover!(crate::wallet);
    let Some(chain) = chain else {
        return all.all_unavailable("set RPC_URL, or try it with --sandbox");
    };
    let unlisted = "set ALLOWED_RECIPIENTS to the addresses that may be paid";
    let offered = match recipients
        .is_empty()
        .then_some(unlisted)
        .or(chain.write_hint())
    {
        Some(hint) => all.unavailable("transfer", hint),
        None => all,
    };
    offered.provide(Payer { chain, recipients })
}

#[derive(Serialize, JsonSchema)]
struct Holding {
    account: Account,
    /// The token's symbol.
    symbol: String,
    #[serde(flatten)]
    figures: Figures<Balance>,
    chain: Origin,
}

#[derive(Serialize, JsonSchema)]
struct Balance {
    balance: String,
}

/// Reads an account's balance of an ERC-20 token, or of the chain's own coin.
#[tool(
    title = "Read a balance",
    read_only,
    open_world,
    retries = 2,
    tags("wallet"),
    similes("wallet balance", "how much ETH")
)]
async fn get_balance(
    /// The token's 0x address. Leave it out for the chain's coin.
    token: Option<Account>,
    /// The holder's 0x address. Defaults to the account that signs.
    account: Option<Account>,
    #[inject] payer: &Payer,
) -> Result<Holding, ToolError> {
    let chain = &payer.chain;
    let account = account.or(chain.account().map(Account)).ok_or_else(|| {
        ToolError::invalid_argument("/account", "give an address, since no account signs here")
    })?;
    let token = chain
        .token(token.map_or(Token::NATIVE, |token| token.0))
        .await?;
    let (units, origin) = chain.balance(&token, account.0).await?;
    Ok(Holding {
        account,
        figures: Figures::new(|show| Balance {
            balance: show(&token, units),
        }),
        symbol: token.symbol,
        chain: origin,
    })
}

#[derive(Serialize, JsonSchema)]
struct Paid {
    /// What the recipient got.
    amount: String,
}

/// Sends an ERC-20 token, or the chain's own coin, from the signing account to a recipient that the operator has allowed.
#[tool(
    title = "Send tokens",
    destructive,
    confirm = false,
    audit,
    open_world,
    timeout = "10m",
    rename_all = "camelCase",
    tags("wallet"),
    similes("pay", "send money")
)]
async fn transfer(
    /// The recipient's 0x address.
    to: Account,
    /// How much to send, in whole tokens as a decimal, such as "250.5". Not wei.
    amount: Amount,
    /// The token's 0x address. Leave it out for the chain's coin.
    token: Option<Account>,
    /// Only to make the same payment again within an hour, on purpose: the `tx` of the last such payment. Never set it on a retry.
    repeat_of: Option<TransactionHash>,
    #[inject] payer: &Payer,
    ctx: &ToolContext,
) -> Result<Submission<Figures<Paid>>, ToolError> {
    let (writer, to) = (payer.chain.writer(ctx)?, to.0);
    if !payer.recipients.contains(&to) {
        let why = format!("{to} is not among the operator's ALLOWED_RECIPIENTS");
        return Err(nothing_sent(ToolError::new(ErrorKind::Denied, why)));
    }
    let token = &writer
        .token(token.map_or(Token::NATIVE, |token| token.0))
        .await?;
    let value = token.units(amount, "/amount")?;
    let (write, which) = match token.is_native() {
        true => (Write::coin("transfer", to, value), String::new()),
        false => (
            Write::new(
                "transfer",
                token.address,
                IERC20::transferCall { to, value },
            )
            .pays(token, value),
            format!(" (token {})", token.address),
        ),
    };
    let write = write
        .repeat_of(repeat_of)
        .outcome(
            |effects| match effects.moved(token, |_, recipient| recipient == to) {
                _ if token.is_native() => Ok(value),
                arrived if arrived.is_zero() => Err("the recipient got nothing".to_owned()),
                arrived => Ok(arrived),
            },
        )
        .terms(|run| {
            let terms = format!("Send {}{which} to {to}.", token.exactly(value));
            Ok(match *run.outcome < value {
                true => format!("{terms} Only {} arrives.", token.exactly(*run.outcome)),
                false => terms,
            })
        });
    let submission = writer.send(write).await?;
    Ok(submission.map(|units| {
        Figures::new(|show| Paid {
            amount: show(token, units),
        })
    }))
}
