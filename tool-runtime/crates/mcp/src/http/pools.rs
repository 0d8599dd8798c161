//! What requests hold while they are open. Each user gets a fair share of it.

use std::sync::Arc;

use axum::body::Bytes;
use tool_runtime_core::Limits;
use tool_runtime_core::frontend::{FairShare, Share};

use super::{Rejection, connections};

/// A body or reply up to this size is not counted, so that large ones cannot crowd out ordinary
/// calls. The number of open requests bounds what these add up to.
pub(super) const SMALL_BYTES: usize = 64 << 10;

pub(super) struct Pools {
    requests: FairShare,
    arriving_bytes: FairShare,
    unread_bytes: FairShare,
}

/// A user's open request. Its work and its response both keep it open.
pub(super) struct Admission {
    pools: Arc<Pools>,
    user: Arc<str>,
    _request: Share,
}

/// Part of a response, counted until the connection has written it.
struct Unread {
    bytes: Vec<u8>,
    _admission: Arc<Admission>,
    _share: Option<Share>,
}

impl Pools {
    pub(super) fn new(limits: &Limits) -> Arc<Self> {
        let connections = connections::capacity();
        // An eighth of a full pool is still open to each user, and must fit the largest message.
        let room_for = |largest: usize| largest.max(16 << 20).saturating_mul(8);
        Arc::new(Self {
            // The last eighth of the connections is always idle, and can be closed to let a new client in.
            requests: FairShare::with_reserve(connections * 3 / 4, connections / 8),
            arriving_bytes: FairShare::new(room_for(limits.argument_bytes)),
            // A reply holds a structured result twice, once as text.
            unread_bytes: FairShare::new(room_for(limits.result_bytes).saturating_mul(2)),
        })
    }

    pub(super) fn admit(self: &Arc<Self>, user: &Arc<str>) -> Result<Arc<Admission>, Rejection> {
        let busy = || Rejection::busy("too many requests and streams are open");
        let request = self.requests.try_take(user, 1).ok_or_else(busy)?;
        Ok(Arc::new(Admission {
            pools: self.clone(),
            user: user.clone(),
            _request: request,
        }))
    }
}

impl Admission {
    /// Room for `bytes` more of a body that is still arriving.
    pub(super) fn reserve_body(&self, bytes: usize) -> Result<Share, Rejection> {
        self.pools
            .arriving_bytes
            .try_take(&self.user, bytes)
            .ok_or_else(|| Rejection::busy("too many large requests are arriving at once"))
    }

    /// `bytes` ready to send, or `None` if the user has left too much unread.
    pub(super) fn reserve_reply(self: &Arc<Self>, mut bytes: Vec<u8>) -> Option<Bytes> {
        let mut share = None;
        if bytes.len() > SMALL_BYTES {
            share = Some(self.pools.unread_bytes.try_take(&self.user, bytes.len())?);
            bytes.shrink_to_fit();
        }
        Some(Bytes::from_owner(Unread {
            bytes,
            _admission: self.clone(),
            _share: share,
        }))
    }
}

impl AsRef<[u8]> for Unread {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
