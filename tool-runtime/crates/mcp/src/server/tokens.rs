//! Values that are left in the store for any replica to take, once.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tool_runtime_core::store::{Filter, Kind};
use tool_runtime_core::{Caller, Store, ToolError};

/// Past this, whoever has the most loses their oldest, so that no client can fill the store or
/// push out another user's tokens.
const MAX_UNEXPIRED: usize = 10_000;

/// One kind of token.
pub(super) struct Tokens {
    store: Store,
    prefix: &'static str,
    lifetime: Duration,
    issued: Mutex<Issued>,
}

/// The tokens that this process has issued to each user and when they expire, oldest first.
#[derive(Default)]
struct Issued {
    by_user: HashMap<String, VecDeque<(String, Instant)>>,
    count: usize,
}

impl Tokens {
    pub(super) fn new(store: Store, prefix: &'static str, lifetime: Duration) -> Self {
        Self {
            store,
            prefix,
            lifetime,
            issued: Mutex::default(),
        }
    }

    pub(super) async fn issue(
        &self,
        token: &str,
        caller: &Caller,
        value: &impl Serialize,
    ) -> Result<(), ToolError> {
        let expiry = Instant::now() + self.lifetime;
        let withdrawn = self.issued.lock().add(caller.user_id(), token, expiry);
        if let Some(withdrawn) = withdrawn {
            self.store.redeem(&self.key(&withdrawn)).await?;
        }
        let value = serde_json::to_vec(value).map_err(ToolError::from_error)?;
        self.store
            .issue(&self.key(token), value, self.lifetime)
            .await
    }

    pub(super) async fn redeem<T: DeserializeOwned>(
        &self,
        token: &str,
    ) -> Result<Option<T>, ToolError> {
        let stored = self.store.redeem(&self.key(token)).await?;
        Ok(stored.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// The tokens that any replica has issued and none has redeemed, of those that begin with
    /// `start`, and without it.
    pub(super) async fn outstanding(&self, start: &str) -> Result<Vec<String>, ToolError> {
        let nobody = Some(String::new());
        let filter = Filter {
            app: nobody.clone(),
            user: nobody.clone(),
            session: nobody,
            kind: Some(Kind::Ticket),
            prefix: self.key(start),
        };
        let entries = self.store.list(&filter).await?.into_iter();
        let token = |name: &str| name[filter.prefix.len()..].to_owned();
        Ok(entries.map(|entry| token(&entry.key.name)).collect())
    }

    fn key(&self, token: &str) -> String {
        [self.prefix, token].concat()
    }
}

impl Issued {
    /// Returns the token that must make room, if any.
    fn add(&mut self, user: &str, token: &str, expiry: Instant) -> Option<String> {
        let own = self.by_user.entry(user.to_owned()).or_default();
        own.push_back((token.to_owned(), expiry));
        self.count += 1;
        if self.count > MAX_UNEXPIRED {
            self.forget_expired();
        }
        if self.count <= MAX_UNEXPIRED {
            return None;
        }
        let most = self.by_user.values_mut().max_by_key(|own| own.len())?;
        self.count -= 1;
        most.pop_front().map(|(oldest, _)| oldest)
    }

    fn forget_expired(&mut self) {
        let now = Instant::now();
        self.by_user.retain(|_, own| {
            let expired = own.partition_point(|(_, expiry)| *expiry <= now);
            self.count -= own.drain(..expired).count();
            !own.is_empty()
        });
    }
}

/// 128 random bits, in hexadecimal.
pub(crate) fn unguessable() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system provides random numbers");
    format!("{:032x}", u128::from_ne_bytes(bytes))
}
