//! Legacy sessions, which the server does not store.
//!
//! The session id spells out the handshake, so any replica can continue it. Forging one gains
//! nothing, since a client declares these things about itself anyway.

use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};

use super::{Rejection, headers};
use crate::server::{Handshake, Revision, unguessable};

pub(super) const ID: HeaderName = HeaderName::from_static("mcp-session-id");

const MAX_ID_LENGTH: usize = 64;

pub(super) fn new_id(handshake: Handshake) -> HeaderValue {
    let asking = match (handshake.can_ask, handshake.can_open) {
        (true, true) => "both",
        (true, false) => "asks",
        (false, true) => "urls",
        (false, false) => "mute",
    };
    let id = format!("{}.{asking}.{}", handshake.revision.name(), unguessable());
    id.try_into().expect("the id is visible ASCII")
}

/// The conversation that a request belongs to, if any, and what is known of its client.
pub(super) fn resume(request: &HeaderMap) -> Result<(Option<String>, Handshake), Rejection> {
    // Clients sent no version header before 2025-06-18. An unknown one is refused with the message.
    let revision = headers::version(request).map_or(Some(Revision::March2025), Revision::from_name);
    let sessionless = Handshake {
        revision: revision.unwrap_or(Revision::July2026),
        can_ask: false,
        can_open: false,
    };
    let Some(id) = request
        .get(ID)
        .filter(|_| !sessionless.revision.is_modern())
    else {
        return Ok((None, sessionless));
    };
    let id = id.to_str().unwrap_or_default();
    let unknown = || {
        Rejection::new(
            StatusCode::NOT_FOUND,
            "the session is unknown; initialize again without it",
        )
    };
    Ok((Some(id.into()), read(id).ok_or_else(unknown)?))
}

fn read(id: &str) -> Option<Handshake> {
    let (revision, rest) = id.split_once('.').filter(|_| id.len() <= MAX_ID_LENGTH)?;
    let (asking, _) = rest.split_once('.')?;
    let revision = Revision::from_name(revision).filter(|revision| !revision.is_modern())?;
    Some(Handshake {
        revision,
        can_ask: matches!(asking, "asks" | "both"),
        can_open: matches!(asking, "urls" | "both"),
    })
}
