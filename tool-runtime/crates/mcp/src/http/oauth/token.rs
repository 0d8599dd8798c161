//! From an access token to its caller.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{AlgorithmFamily, Validation, decode, decode_header};
use serde_json::Value;
use tool_runtime_core::Caller;

use super::OAuth;

/// How far the issuer's clock may be ahead of ours.
const CLOCK_SKEW_SECONDS: u64 = 30;
const BAD_SIGNATURE: Refusal = Refusal::Invalid("is not signed with a key of the issuer's");

/// The verified claims of the caller's token, for a filter, a hook or a tool: `caller.get::<Claims>()`.
#[derive(Clone, Debug)]
pub struct Claims(pub Value);

impl Claims {
    pub(crate) fn expiry(&self) -> Option<SystemTime> {
        UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(self.0["exp"].as_f64()?).ok()?)
    }
}

pub(super) enum Refusal {
    /// Completes "the token …".
    Invalid(&'static str),
    NoKeys,
}

pub(super) async fn verify(token: &str, oauth: &OAuth) -> Result<Caller, Refusal> {
    if let Some(caller) = oauth.issuer.known_caller(token) {
        return Ok(caller);
    }
    // An unsigned token fails here, since `none` is no algorithm.
    let header = decode_header(token).map_err(|_| Refusal::Invalid("is not a signed JWT"))?;
    if AlgorithmFamily::Hmac.algorithms().contains(&header.alg) || header.crit.is_some() {
        return Err(BAD_SIGNATURE);
    }
    let keys = oauth.issuer.keys(&header).await.ok_or(Refusal::NoKeys)?;

    let mut validation = Validation::new(header.alg);
    validation.set_required_spec_claims(&["exp", "iss", "sub"]);
    validation.set_issuer(&[&keys.issuer]);
    validation.validate_nbf = true;
    // Together these allow for skew at a token's start, and none at its end.
    validation.leeway = CLOCK_SKEW_SECONDS;
    validation.reject_tokens_expiring_in_less_than = CLOCK_SKEW_SECONDS;
    // Compared below as an address, in which capitals and a default port do not count.
    validation.validate_aud = false;

    let is_another_key = |kind: &_| {
        matches!(
            kind,
            ErrorKind::InvalidSignature | ErrorKind::InvalidAlgorithm
        )
    };
    let decoded = (keys.candidates(&header))
        .map(|key| decode::<Value>(token, key, &validation).map_err(|error| error.into_kind()))
        .find(|decoded| !decoded.as_ref().is_err_and(is_another_key));
    let claims = decoded.ok_or(BAD_SIGNATURE)?.map_err(refusal)?.claims;

    if !texts(&claims["aud"]).any(|audience| oauth.is_audience(audience)) {
        return Err(Refusal::Invalid("is for another audience than this server"));
    }
    let user = claims["sub"].as_str().filter(|user| !user.is_empty());
    let caller = Caller::new().user(user.ok_or(Refusal::Invalid("has no subject"))?);
    let scopes = texts(claims.get("scope").unwrap_or(&claims["scp"]));
    let caller = caller.scopes(scopes.flat_map(str::split_ascii_whitespace));
    let claims = Claims(claims);
    let (expiry, caller) = (claims.expiry(), caller.with(claims));
    if let Some(expiry) = expiry {
        keys.verified.insert(token, caller.clone(), expiry);
    }
    Ok(caller)
}

fn refusal(kind: ErrorKind) -> Refusal {
    Refusal::Invalid(match kind {
        ErrorKind::ExpiredSignature => "has expired",
        ErrorKind::ImmatureSignature => "is not valid yet",
        ErrorKind::InvalidIssuer => "is from another issuer",
        ErrorKind::MissingRequiredClaim(_) => "lacks an expiry, an issuer or a subject",
        _ => "is malformed",
    })
}

/// A claim that is a text or a list of them.
fn texts(claim: &Value) -> impl Iterator<Item = &str> {
    let list = claim
        .as_array()
        .map_or(std::slice::from_ref(claim), Vec::as_slice);
    list.iter().filter_map(Value::as_str)
}
