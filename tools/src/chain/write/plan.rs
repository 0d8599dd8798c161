//! What a write hands to the path: its call, and how to judge what that does.

use alloy_primitives::{Address, B256, U256};
use tool_runtime::ToolError;

use crate::chain::wire::{Call, Log};
use crate::chain::{Answers, IERC20, Reads, Token};

/// What a write would send.
#[derive(Clone)]
pub(crate) struct Plan<'a> {
    /// A verb, such as `deposit`. With the call and the user, it is how a retry is recognised.
    pub action: &'static str,
    pub call: Call,
    /// Set if doing it again would pay again, rather than find nothing left to do.
    pub payment: Option<Payment<'a>>,
    pub approval: Option<Approval>,
    /// Read before and after the call in each simulation.
    pub probes: Reads,
    pub guard: Option<&'a dyn Guard>,
}

impl Plan<'_> {
    pub fn new(action: &'static str, call: Call, probes: Reads) -> Self {
        Self {
            action,
            call,
            payment: None,
            approval: None,
            probes,
            guard: None,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Payment<'a> {
    /// The token of its [proceeds](Operation::proceeds).
    pub brings: &'a Token,
    /// The identical payment that this one repeats on purpose.
    pub repeat_of: Option<B256>,
}

/// The allowance that the call needs.
#[derive(Clone, Copy)]
pub(crate) struct Approval {
    pub token: Address,
    pub spender: Address,
    pub value: U256,
}

impl Approval {
    pub(super) fn call(self) -> Call {
        let (spender, value) = (self.spender, self.value);
        Call::new(self.token, &IERC20::approveCall { spender, value })
    }

    pub(super) fn allowance(self, owner: Address) -> IERC20::allowanceCall {
        let spender = self.spender;
        IERC20::allowanceCall { owner, spender }
    }
}

/// The judgements that are particular to one kind of write.
pub(crate) trait Operation: Sync {
    type Outcome: Send;

    /// Refuses for a reason that is clearer than the revert would be.
    fn check(&self, _before: &Answers) -> Result<(), ToolError> {
        Ok(())
    }

    /// What a revert means here, if its own words do not say.
    fn interpret(&self, _revert: &str, _before: &Answers) -> Option<&'static str> {
        None
    }

    /// What the transaction achieved. It judges the simulation and then the receipt, from logs
    /// alone, since those are exact and still there when a retry comes a week later.
    fn outcome(&self, logs: &[Log]) -> Result<Self::Outcome, String>;

    /// What a payment brings in. It may be at most 1% less than was consented to.
    fn proceeds(&self, _outcome: &Self::Outcome) -> U256 {
        U256::ZERO
    }

    /// Describes the simulated outcome to an approver, or refuses it.
    fn terms(
        &self,
        outcome: &Self::Outcome,
        before: &Answers,
        after: &Answers,
    ) -> Result<String, ToolError>;
}

/// What must hold around a write of any kind. It judges the last simulation before each signature.
pub(crate) trait Guard: Sync {
    /// Refuses to act on this state at all.
    fn check(&self, before: &Answers) -> Result<(), ToolError>;

    /// Weighs the side effects, or refuses them.
    fn judge(&self, before: &Answers, after: &Answers) -> Result<Impact, ToolError>;
}

/// A write's side effects, in sentences for the approver.
#[derive(Default)]
pub(crate) struct Impact {
    pub notes: Vec<String>,
    /// Harm that advance approval does not cover: a person must have seen these very words.
    pub warnings: Vec<String>,
}
