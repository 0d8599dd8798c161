//! What a write hands to the path: its call, what that may move, and how to judge what it does.

use std::sync::Arc;

use alloy_primitives::{Address, B256, Bytes, U256};
use alloy_sol_types::{SolCall, SolEvent};
use tool_runtime::ToolError;

use super::flows::{Flows, Inflow, Outflow};
use super::{Effects, Transfers};
use crate::chain::wire::Call;
use crate::chain::{Answers, Reads, Token, TransactionHash};

type Check<'a> = Arc<dyn Fn(&Answers) -> Result<(), ToolError> + Send + Sync + 'a>;
type Explain<'a> = Arc<dyn Fn(&str, &Answers) -> Option<&'static str> + Send + Sync + 'a>;
type Outcome<'a, T> = Arc<dyn Fn(&Effects) -> Result<T, String> + Send + Sync + 'a>;
type Judge<'a, T, R> = Arc<dyn Fn(&Simulated<T>) -> Result<R, ToolError> + Send + Sync + 'a>;

/// One call to a contract, with what it may take from the account and what it must bring.
///
/// Any other transfer or approval from the account refuses the write. `T` is its
/// [outcome](Self::outcome). Send it with a [`Writer`](super::Writer).
#[must_use]
pub struct Write<'a, T = Transfers> {
    pub(super) plan: Plan<'a>,
    outcome: Outcome<'a, T>,
    pub(super) terms: Judge<'a, T, String>,
    pub(super) warning: Judge<'a, T, Option<String>>,
}

/// The part of a write that does not depend on its outcome's type.
#[derive(Clone)]
pub(super) struct Plan<'a> {
    pub action: &'static str,
    pub contract: Address,
    pub data: Bytes,
    pub flows: Flows,
    /// Whether doing it again would pay again, rather than find nothing left to do.
    pub is_payment: bool,
    pub repeat_of: Option<B256>,
    pub is_urgent: bool,
    pub probes: Reads,
    pub requirements: Vec<Outcome<'a, ()>>,
    pub checks: Vec<Check<'a>>,
    pub explain: Explain<'a>,
    pub guards: Vec<&'a dyn Guard>,
}

impl Plan<'_> {
    pub fn call(&self) -> Call {
        Call {
            to: Some(self.contract),
            data: self.data.clone(),
            value: Some(self.flows.value()).filter(|value| !value.is_zero()),
            ..Call::default()
        }
    }
}

/// A simulation in which the call succeeded.
pub struct Simulated<'a, T> {
    /// What it achieved.
    pub outcome: &'a T,
    /// What it logged and moved.
    pub effects: &'a Effects<'a>,
    /// The [probes](Write::probes), just before the call.
    pub before: &'a Answers,
    /// The probes, just after it.
    pub after: &'a Answers,
}

/// What must hold around several kinds of write. It judges the last simulation before each signature.
pub trait Guard: Sync {
    /// Refuses to act on this state at all.
    fn check(&self, _before: &Answers) -> Result<(), ToolError> {
        Ok(())
    }

    /// Weighs the side effects, or refuses them.
    fn judge(&self, before: &Answers, after: &Answers) -> Result<Impact, ToolError>;
}

/// A write's side effects, in sentences for the approver.
#[derive(Debug, Default)]
pub struct Impact {
    /// What is worth knowing.
    pub notes: Vec<String>,
    /// Harm that advance approval does not cover: a person must have seen these very words.
    pub warnings: Vec<String>,
}

impl<'a> Write<'a> {
    /// Makes `call` on `contract`. `action` is a verb, such as `stake`. With the call and the user
    /// it is how a retry is recognised, so keep it the same from one release to the next.
    pub fn new<C: SolCall>(action: &'static str, contract: Address, call: C) -> Self {
        let purpose = format!("Call {} on {contract}, to {action}.", C::SIGNATURE);
        Self::with_data(action, contract, call.abi_encode().into(), purpose)
    }

    /// Sends `units` of the chain's coin to an account.
    pub fn coin(action: &'static str, to: Address, units: U256) -> Self {
        let purpose = format!("Pay {to}.");
        Self::with_data(action, to, Bytes::new(), purpose).pays(&Token::native(), units)
    }

    fn with_data(action: &'static str, contract: Address, data: Bytes, purpose: String) -> Self {
        Self {
            plan: Plan {
                action,
                contract,
                data,
                flows: Flows::default(),
                is_payment: false,
                repeat_of: None,
                is_urgent: false,
                probes: Reads::new(),
                requirements: Vec::new(),
                checks: Vec::new(),
                explain: Arc::new(|_, _| None),
                guards: Vec::new(),
            },
            outcome: Arc::new(|effects| Ok(effects.transfers())),
            terms: Arc::new(move |run| Ok(format!("{purpose}{}", run.effects.describe()))),
            warning: Arc::new(|_| Ok(None)),
        }
    }

    /// Says what the call achieved, or why it did not do its job. This judges each simulation and
    /// then the receipt, from logs alone, since those are still there when a retry comes a week later.
    pub fn outcome<T: 'a>(
        self,
        outcome: impl Fn(&Effects) -> Result<T, String> + Send + Sync + 'a,
    ) -> Write<'a, T> {
        Write {
            plan: self.plan,
            outcome: Arc::new(outcome),
            terms: for_any_outcome(self.terms),
            warning: for_any_outcome(self.warning),
        }
    }
}

fn for_any_outcome<'a, T, R: 'a>(judge: Judge<'a, Transfers, R>) -> Judge<'a, T, R> {
    Arc::new(move |run| {
        judge(&Simulated {
            outcome: &run.effects.transfers(),
            effects: run.effects,
            before: run.before,
            after: run.after,
        })
    })
}

impl<'a, T> Write<'a, T> {
    /// At most `units` of `token` may leave the account, and they count towards the operator's
    /// limits. The contract is approved for exactly that much if need be. The chain's coin is sent
    /// as the call's value.
    pub fn pays(self, token: &Token, units: U256) -> Self {
        let contract = self.plan.contract;
        let is_pulled = !token.is_native() && token.address != contract;
        self.gives(token, units, is_pulled.then_some(contract), false)
    }

    /// As [`pays`](Self::pays), where it is `spender` that takes the token, and so needs the approval.
    pub fn pays_through(self, spender: Address, token: &Token, units: U256) -> Self {
        self.gives(token, units, (!token.is_native()).then_some(spender), false)
    }

    /// At most `units` of the account's own shares, or of the receipts for its deposits or debts,
    /// may be given up. That is not spending, so no budget counts it.
    pub fn redeems(self, token: &Token, units: U256) -> Self {
        self.gives(token, units, None, !token.is_native())
    }

    fn gives(
        mut self,
        token: &Token,
        most: U256,
        spender: Option<Address>,
        is_redemption: bool,
    ) -> Self {
        self.plan.is_payment = true;
        self.plan.flows.outflows.push(Outflow {
            token: token.clone(),
            most,
            spender,
            is_redemption,
        });
        self
    }

    /// The account must get some of `token`: at least `least` base units, and at most 1% less than
    /// was consented to. The chain's coin leaves no log, so it cannot be required.
    pub fn receives(mut self, token: &Token, least: U256) -> Self {
        self.plan.is_payment = true;
        let token = token.clone();
        self.plan.flows.inflows.push(Inflow { token, least });
        self
    }

    /// The contract must log an event that passes `test`. It stands in for what no token shows.
    pub fn emits<E: SolEvent>(mut self, test: impl Fn(&E) -> bool + Send + Sync + 'a) -> Self {
        let contract = self.plan.contract;
        self.plan.requirements.push(Arc::new(move |effects| {
            let mut events = effects.events(contract);
            (events.any(|event| test(&event)).then_some(()))
                .ok_or_else(|| format!("the contract did not log the expected {}", E::SIGNATURE))
        }));
        self
    }

    /// Passes on a tool's `repeatOf`: the identical payment that this one repeats on purpose.
    /// A write that moves no tokens can call this too, to be refused a second time within the hour.
    pub fn repeat_of(mut self, earlier: Option<TransactionHash>) -> Self {
        (self.plan.is_payment, self.plan.repeat_of) = (true, earlier.map(|hash| hash.0));
        self
    }

    /// Goes ahead of the account's other waiting writes, as a repayment should.
    pub fn urgent(mut self) -> Self {
        self.plan.is_urgent = true;
        self
    }

    /// The reads to make before and after the call, in each simulation.
    pub fn probes(&mut self) -> &mut Reads {
        &mut self.plan.probes
    }

    /// Refuses on the state before the call, for a reason that is clearer than the revert would be.
    pub fn check(
        mut self,
        check: impl Fn(&Answers) -> Result<(), ToolError> + Send + Sync + 'a,
    ) -> Self {
        self.plan.checks.push(Arc::new(check));
        self
    }

    /// Says what a revert means, given its reason and the state before the call.
    pub fn explain(
        mut self,
        explain: impl Fn(&str, &Answers) -> Option<&'static str> + Send + Sync + 'a,
    ) -> Self {
        self.plan.explain = Arc::new(explain);
        self
    }

    /// Describes a simulation to the approver, or refuses it. By default the terms name the
    /// function, the contract and the tokens that move.
    pub fn terms(
        mut self,
        terms: impl Fn(&Simulated<T>) -> Result<String, ToolError> + Send + Sync + 'a,
    ) -> Self {
        self.terms = Arc::new(terms);
        self
    }

    /// May add a sentence that a person must see. Advance approval then does not cover the write.
    pub fn warning(
        mut self,
        warning: impl Fn(&Simulated<T>) -> Result<Option<String>, ToolError> + Send + Sync + 'a,
    ) -> Self {
        self.warning = Arc::new(warning);
        self
    }

    /// Adds a rule that several writes share.
    pub fn guard(mut self, guard: &'a dyn Guard) -> Self {
        self.plan.guards.push(guard);
        self
    }
}

impl<T> Write<'_, T> {
    pub(super) fn achieved(&self, effects: &Effects) -> Result<T, String> {
        let mut requirements = self.plan.requirements.iter();
        requirements.try_for_each(|requirement| requirement(effects))?;
        (self.outcome)(effects)
    }
}

impl<T> Clone for Write<'_, T> {
    fn clone(&self) -> Self {
        Self {
            plan: self.plan.clone(),
            outcome: self.outcome.clone(),
            terms: self.terms.clone(),
            warning: self.warning.clone(),
        }
    }
}
