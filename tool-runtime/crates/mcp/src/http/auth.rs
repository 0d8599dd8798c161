//! Finding out who sent a request.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use sha2::{Digest, Sha256};
use tool_runtime_core::{BoxFuture, Caller};

use super::Rejection;

const MIN_TOKEN_LENGTH: usize = 16;

/// Says whose request this is, before its body is read.
///
/// ```
/// use axum::http::request::Parts;
/// use tool_runtime::Caller;
/// use tool_runtime::mcp::{Authenticator, Rejection};
///
/// /// What the app's own login middleware leaves in a request.
/// #[derive(Clone)]
/// struct Account(String);
///
/// struct Logins;
///
/// impl Authenticator for Logins {
///     async fn authenticate(&self, request: &Parts) -> Result<Caller, Rejection> {
///         match request.extensions.get::<Account>() {
///             Some(Account(id)) => Ok(Caller::new().user(id)),
///             None => Err(Rejection::unauthorized("log in first")),
///         }
///     }
/// }
/// ```
pub trait Authenticator: Send + Sync + 'static {
    /// The caller, with at least its user set. An app, session, agent or approver that it
    /// leaves unset comes from the [server's caller](crate::Server::caller).
    fn authenticate(
        &self,
        request: &Parts,
    ) -> impl Future<Output = Result<Caller, Rejection>> + Send;
}

pub(super) trait ErasedAuthenticator: Send + Sync {
    fn identify<'a>(&'a self, request: &'a Parts) -> BoxFuture<'a, Result<Caller, Rejection>>;
}

impl<A: Authenticator> ErasedAuthenticator for A {
    fn identify<'a>(&'a self, request: &'a Parts) -> BoxFuture<'a, Result<Caller, Rejection>> {
        Box::pin(self.authenticate(request))
    }
}

/// Bearer tokens, each standing for a user.
///
/// It parses from `USER=TOKEN` entries, separated by commas or lines. A line that starts with `#`
/// is a comment.
#[derive(Clone, Default)]
pub struct BearerTokens {
    /// Keyed by digest, so that the time a lookup takes says nothing about a token.
    users: HashMap<[u8; 32], String>,
}

/// Why a token cannot be used. The text never includes the token.
#[derive(Debug)]
pub struct InvalidToken(String);

impl BearerTokens {
    /// Adds a token. A user may have several, which is how one is rotated.
    ///
    /// # Errors
    /// When the user is empty, or the token is short, unfit for a header, or someone else's.
    pub fn insert(&mut self, user: &str, token: &str) -> Result<(), InvalidToken> {
        let refuse = |why: &str| Err(InvalidToken(why.into()));
        if user.is_empty() {
            return refuse("the user is empty");
        }
        if token.len() < MIN_TOKEN_LENGTH {
            return refuse(&format!(
                "a token needs at least {MIN_TOKEN_LENGTH} characters"
            ));
        }
        if !token
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && !b"\"'".contains(&byte))
        {
            return refuse("a token is ASCII without spaces or quotes");
        }
        if self
            .users
            .entry(digest(token))
            .or_insert_with(|| user.into())
            != user
        {
            return refuse("two users have the same token");
        }
        Ok(())
    }
}

impl FromStr for BearerTokens {
    type Err = InvalidToken;

    fn from_str(text: &str) -> Result<Self, InvalidToken> {
        let lines = text
            .trim_start_matches('\u{feff}')
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        let entries = lines
            .flat_map(|line| line.split(','))
            .filter(|entry| !entry.trim().is_empty());
        let mut tokens = Self::default();
        for (number, entry) in (1..).zip(entries) {
            let added = match entry.split_once('=') {
                Some((user, token)) => tokens.insert(user.trim(), token.trim()),
                None => Err(InvalidToken("write it as USER=TOKEN".into())),
            };
            added.map_err(|why| InvalidToken(format!("entry {number}: {why}")))?;
        }
        if tokens.users.is_empty() {
            return Err(InvalidToken("there are no USER=TOKEN entries".into()));
        }
        Ok(tokens)
    }
}

impl Authenticator for BearerTokens {
    async fn authenticate(&self, request: &Parts) -> Result<Caller, Rejection> {
        let credentials = request
            .headers
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        let (_, token) = credentials
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .ok_or_else(|| Rejection::unauthorized("send `Authorization: Bearer TOKEN`"))?;
        let user = self.users.get(&digest(token.trim()));
        Ok(Caller::new()
            .user(user.ok_or_else(|| Rejection::unauthorized("the token is not valid"))?))
    }
}

fn digest(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}

impl fmt::Display for InvalidToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for InvalidToken {}
