//! The tokens that have passed every check. A client sends the same one with each request, and its
//! signature takes over ten times as long to check as a small request takes to serve.

use std::collections::HashMap;
use std::time::SystemTime;

use parking_lot::RwLock;
use tool_runtime_core::Caller;

use crate::http::auth::digest;

/// The total length of the tokens that are remembered, which bounds their claims too.
const MAX_TOKEN_BYTES: usize = 2 << 20;

#[derive(Default)]
pub(super) struct VerifiedTokens(RwLock<Tokens>);

#[derive(Default)]
struct Tokens {
    /// By the digests of their tokens, each with its expiry.
    callers: HashMap<[u8; 32], (Caller, SystemTime)>,
    bytes: usize,
}

impl VerifiedTokens {
    pub(super) fn caller(&self, token: &str) -> Option<Caller> {
        let (digest, now) = (digest(token), SystemTime::now());
        let tokens = self.0.read();
        let (caller, expiry) = tokens.callers.get(&digest)?;
        (now < *expiry).then(|| caller.clone())
    }

    /// Starts afresh when full, which costs each client one more check.
    pub(super) fn insert(&self, token: &str, caller: Caller, expiry: SystemTime) {
        let (digest, mut tokens) = (digest(token), self.0.write());
        if tokens.bytes + token.len() > MAX_TOKEN_BYTES {
            *tokens = Tokens::default();
        }
        tokens.bytes += token.len();
        tokens.callers.insert(digest, (caller, expiry));
    }
}
