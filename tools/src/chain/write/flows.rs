//! What a write declares that it moves, and holding its logs to that.

use alloy_primitives::{Address, Log, U256};
use alloy_sol_types::{SolEvent, sol};
use tool_runtime::ToolError;

use super::allowance::Approval;
use super::{Quantity, Transfers};
use crate::chain::wire::{events, moved};
use crate::chain::{IERC20, Token};

sol! {
    event ApprovalForAll(address indexed owner, address indexed operator, bool approved);
    event TransferSingle(address indexed operator, address indexed from, address indexed to, uint256 id, uint256 value);
    event TransferBatch(address indexed operator, address indexed from, address indexed to, uint256[] ids, uint256[] values);
    event BorrowAllowanceDelegated(address indexed from, address indexed to, address indexed asset, uint256 amount);
    interface IPermit2 {
        event Approval(address indexed owner, address indexed token, address indexed spender, uint160 amount, uint48 expiration);
    }
}

#[derive(Clone, Default)]
pub(super) struct Flows {
    pub outflows: Vec<Outflow>,
    pub inflows: Vec<Inflow>,
}

#[derive(Clone)]
pub(super) struct Outflow {
    pub token: Token,
    pub most: U256,
    /// Who needs an allowance to take it.
    pub spender: Option<Address>,
    pub is_redemption: bool,
}

#[derive(Clone)]
pub(super) struct Inflow {
    pub token: Token,
    pub least: U256,
}

impl Flows {
    /// The outflows other than the chain's coin.
    pub fn token_outflows(&self) -> impl Iterator<Item = &Outflow> {
        (self.outflows.iter()).filter(|outflow| !outflow.token.is_native())
    }

    /// Refuses a declaration that cannot be enforced.
    pub fn validate(&self) -> Result<(), ToolError> {
        if self.inflows.iter().any(|inflow| inflow.token.is_native()) {
            return Err(ToolError::failed(
                "the tool requires the chain's coin in return, which no log can show",
            ));
        }
        let mut tokens: Vec<_> = self.outflows.iter().map(|out| out.token.address).collect();
        tokens.sort_unstable();
        if tokens.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(ToolError::failed(
                "the tool declares twice what may leave of one token",
            ));
        }
        Ok(())
    }

    /// How much of the chain's coin goes with the call.
    pub fn value(&self) -> U256 {
        self.outflow(Token::NATIVE)
            .map_or(U256::ZERO, |coin| coin.most)
    }

    /// The outflows that count as spending.
    pub fn payments(&self) -> impl Iterator<Item = &Outflow> {
        self.outflows
            .iter()
            .filter(|outflow| !outflow.is_redemption)
    }

    fn outflow(&self, token: Address) -> Option<&Outflow> {
        self.outflows.iter().find(|out| out.token.address == token)
    }
}

impl Outflow {
    pub fn allows(&self, taken: U256) -> Result<(), String> {
        if taken > self.most {
            let (taken, most) = (self.token.exactly(taken), self.token.exactly(self.most));
            return Err(format!(
                "it took {taken} from the account, more than the {most} declared"
            ));
        }
        Ok(())
    }
}

/// What a call did, in a simulation or in a block.
pub struct Effects<'a> {
    /// Everything that it logged.
    pub logs: &'a [Log],
    pub(super) account: Address,
    pub(super) flows: &'a Flows,
}

impl Effects<'_> {
    /// The events of one type that `emitter` logged.
    pub fn events<E: SolEvent>(&self, emitter: Address) -> impl Iterator<Item = E> {
        events(self.logs, emitter)
    }

    /// The sum of a token's transfers whose sender and recipient pass the test.
    pub fn moved(&self, token: &Token, between: impl Fn(Address, Address) -> bool) -> U256 {
        moved(self.logs, token.address, between)
    }

    /// How much of a token left the account.
    pub fn spent(&self, token: &Token) -> U256 {
        match token.is_native() {
            true => self.flows.value(),
            false => self.moved(token, |from, _| from == self.account),
        }
    }

    /// How much of a token came to the account.
    pub fn received(&self, token: &Token) -> U256 {
        self.moved(token, |_, to| to == self.account)
    }

    /// What came in of each declared inflow.
    pub(super) fn proceeds(&self) -> Vec<U256> {
        let inflows = self.flows.inflows.iter();
        inflows.map(|inflow| self.received(&inflow.token)).collect()
    }

    pub(super) fn transfers(&self) -> Transfers {
        let Flows { outflows, inflows } = self.flows;
        let spent = |out: &Outflow| Quantity::new(&out.token, self.spent(&out.token));
        let received = |inflow: &Inflow| Quantity::new(&inflow.token, self.received(&inflow.token));
        Transfers {
            spent: outflows.iter().map(spent).collect(),
            received: inflows.iter().map(received).collect(),
        }
    }

    /// Sentences for an approver. Any token can call itself USDC, so each comes with its address.
    pub(super) fn describe(&self) -> String {
        let outflows = self
            .flows
            .outflows
            .iter()
            .map(|Outflow { token, most, .. }| {
                let (most, address) = (token.exactly(*most), token.address);
                match token.is_native() {
                    true => format!(" It sends {most}."),
                    false => format!(" It takes at most {most} (token {address})."),
                }
            });
        let inflows = self.flows.inflows.iter().map(|Inflow { token, .. }| {
            let about = token.about(self.received(token), 4);
            format!(" It brings {about} (token {}).", token.address)
        });
        outflows.chain(inflows).collect()
    }

    /// Refuses whatever left the account, or was allowed to, without being declared, and anything
    /// that should have come in and did not. `allowances` are those that the call started with.
    pub(super) fn verify(&self, allowances: &[Approval]) -> Result<(), String> {
        for log in self.logs {
            if let Some(what) = self.undeclared(log, allowances) {
                return Err(format!(
                    "it {what} of the account's token {}, which was not declared",
                    log.address
                ));
            }
        }
        for outflow in &self.flows.outflows {
            outflow.allows(self.spent(&outflow.token))?;
        }
        for Inflow { token, least } in &self.flows.inflows {
            let received = self.received(token);
            if received.is_zero() {
                return Err(format!("the contract gave no {} in return", token.symbol));
            } else if received < *least {
                let (received, least) = (token.exactly(received), token.exactly(*least));
                return Err(format!(
                    "it brought {received}, less than the {least} required"
                ));
            }
        }
        Ok(())
    }

    fn undeclared(&self, log: &Log, allowances: &[Approval]) -> Option<&'static str> {
        const TRANSFER: &str = "made a transfer";
        const APPROVAL: &str = "granted an approval";
        let is_account = |index| log.topics().get(index) == Some(&self.account.into_word());
        // ERC-721 has ERC-20's signatures and indexes one more field, so its events do not decode.
        let is_fungible = log.topics().len() == 3;
        match *log.topics().first()? {
            IERC20::Transfer::SIGNATURE_HASH if is_account(1) => {
                let transfer = IERC20::Transfer::decode_log_data(log).ok();
                let is_declared = transfer.is_some_and(|transfer| {
                    transfer.value.is_zero() || self.flows.outflow(log.address).is_some()
                });
                (!(is_fungible && is_declared)).then_some(TRANSFER)
            }
            IERC20::Approval::SIGNATURE_HASH if is_account(1) => {
                // Many tokens log what is left of an allowance as it is used.
                let event = IERC20::Approval::decode_log_data(log).ok();
                let is_remainder = event.is_some_and(|event| {
                    let within = |held: &Approval| {
                        (held.token, held.spender) == (log.address, event.spender)
                            && event.value <= held.value
                    };
                    event.value.is_zero() || allowances.iter().any(within)
                });
                (!(is_fungible && is_remainder)).then_some(APPROVAL)
            }
            TransferSingle::SIGNATURE_HASH | TransferBatch::SIGNATURE_HASH if is_account(2) => {
                Some(TRANSFER)
            }
            ApprovalForAll::SIGNATURE_HASH
            | IPermit2::Approval::SIGNATURE_HASH
            | BorrowAllowanceDelegated::SIGNATURE_HASH
                if is_account(1) =>
            {
                let amount = log.data.data.iter().take(32);
                amount.copied().any(|byte| byte != 0).then_some(APPROVAL)
            }
            _ => None,
        }
    }
}
