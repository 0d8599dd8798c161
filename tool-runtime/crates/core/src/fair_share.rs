//! A limit that one user cannot use up for the rest.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crate::sync::locked;

/// A pool of something, such as calls or bytes, that users take from and give back.
///
/// Anyone may take until `capacity` is reached. Past that there is a reserve, for users who then
/// hold no more than an eighth of the reserve's size. So a lone user has the whole pool, and it
/// takes nine users to leave nothing for the rest.
#[derive(Clone, Debug)]
pub struct FairShare(Arc<Pool>);

#[derive(Debug)]
struct Pool {
    capacity: usize,
    reserve: usize,
    /// The sum of `holdings`, which can be read without the lock.
    total: AtomicUsize,
    holdings: Mutex<Holdings>,
}

type Holdings = BTreeMap<Arc<str>, usize>;

/// What a user has taken from a [`FairShare`]. Dropping it gives that back.
#[derive(Debug)]
#[must_use = "the amount is given back when this is dropped"]
pub struct Share {
    pool: Arc<Pool>,
    user: Arc<str>,
    amount: usize,
}

impl FairShare {
    /// An unused pool, whose reserve is as large as its capacity.
    pub fn new(capacity: usize) -> Self {
        Self::with_reserve(capacity, capacity)
    }

    /// An unused pool that never gives out more than `capacity` and `reserve` together.
    pub fn with_reserve(capacity: usize, reserve: usize) -> Self {
        Self(Arc::new(Pool {
            capacity,
            reserve,
            total: AtomicUsize::new(0),
            holdings: Mutex::default(),
        }))
    }

    /// Takes `amount` for `user`, if there is room.
    pub fn try_take(&self, user: &str, amount: usize) -> Option<Share> {
        let mut share = self.empty_share(user);
        share.try_grow(amount).then_some(share)
    }

    /// Whether [`try_take`](Self::try_take) would succeed. It takes no lock unless the pool is full.
    #[inline]
    pub(crate) fn has_room(&self, user: &str, amount: usize) -> bool {
        let pool = &*self.0;
        pool.total_with(amount) <= pool.capacity
            || pool.admits(&locked(&pool.holdings), user, amount)
    }

    /// Takes `amount` whether or not there is room, for work that has already begun.
    pub(crate) fn take(&self, user: &str, amount: usize) -> Share {
        let mut share = self.empty_share(user);
        share.grow_if(amount, |_, _, _, _| true);
        share
    }

    fn empty_share(&self, user: &str) -> Share {
        Share {
            pool: self.0.clone(),
            user: user.into(),
            amount: 0,
        }
    }
}

impl Pool {
    #[inline]
    fn total_with(&self, amount: usize) -> usize {
        self.total.load(Ordering::Relaxed).saturating_add(amount)
    }

    fn admits(&self, holdings: &Holdings, user: &str, amount: usize) -> bool {
        let held = || holdings.get(user).copied().unwrap_or_default();
        let total = self.total_with(amount);
        total <= self.capacity
            || (held().saturating_add(amount) <= self.reserve / 8
                && total <= self.capacity.saturating_add(self.reserve))
    }
}

impl Share {
    /// Takes `amount` more, and says whether there was room.
    pub fn try_grow(&mut self, amount: usize) -> bool {
        self.grow_if(amount, Pool::admits)
    }

    fn grow_if(
        &mut self,
        amount: usize,
        allows: fn(&Pool, &Holdings, &str, usize) -> bool,
    ) -> bool {
        let mut holdings = locked(&self.pool.holdings);
        let is_allowed = allows(&self.pool, &holdings, &self.user, amount);
        if is_allowed && amount > 0 {
            *holdings.entry(self.user.clone()).or_default() += amount;
            self.pool.total.fetch_add(amount, Ordering::Relaxed);
            self.amount += amount;
        }
        is_allowed
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut holdings = locked(&self.pool.holdings);
        self.pool.total.fetch_sub(self.amount, Ordering::Relaxed);
        if let Some(held) = holdings.get_mut(&self.user) {
            *held -= self.amount;
            if *held == 0 {
                holdings.remove(&self.user);
            }
        }
    }
}
