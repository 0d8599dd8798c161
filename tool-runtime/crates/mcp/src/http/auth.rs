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
    /// The caller, with at least its user set, and its scopes. An app, session, agent or approver that it
    /// leaves unset comes from the [server's caller](crate::Server::caller). If its credentials expire,
    /// attach [`ValidUntil`](crate::ValidUntil), or its streams will outlive them.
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
/// It parses from `USER=TOKEN` entries, separated by commas or lines. An entry may end in the
/// token's scopes, each after a space. A line that starts with `#` is a comment.
#[derive(Clone, Default)]
pub struct BearerTokens {
    /// Keyed by digest, so that the time a lookup takes says nothing about a token.
    users: HashMap<[u8; 32], (String, Vec<String>)>,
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
        self.insert_with_scopes(user, token, [""; 0])
    }

    /// As [`insert`](Self::insert), for a token that has scopes.
    ///
    /// # Errors
    /// As for [`insert`](Self::insert), and when the token is there already with other scopes.
    pub fn insert_with_scopes(
        &mut self,
        user: &str,
        token: &str,
        scopes: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<(), InvalidToken> {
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
        let holder = (user.into(), scopes.into_iter().map(Into::into).collect());
        match self.users.entry(digest(token)).or_insert(holder.clone()) {
            (first, _) if first != user => refuse("two users have the same token"),
            first if *first != holder => refuse("one token has two lists of scopes"),
            _ => Ok(()),
        }
    }
}

impl FromStr for BearerTokens {
    type Err = InvalidToken;

    fn from_str(text: &str) -> Result<Self, InvalidToken> {
        let lines = text
            .trim_start_matches('\u{feff}')
            .split(['\n', '\r'])
            .filter(|line| !line.trim_start().starts_with('#'));
        let entries = lines
            .flat_map(|line| line.split(','))
            .filter(|entry| !entry.trim().is_empty());
        let mut tokens = Self::default();
        for (number, entry) in (1..).zip(entries) {
            let added = match entry.split_once('=') {
                Some((user, rest)) => {
                    let mut words = unquoted(rest).split_ascii_whitespace();
                    let token = unquoted(words.next().unwrap_or_default());
                    // Read as scopes, a comment or a second entry would grant something by mistake.
                    match words
                        .clone()
                        .any(|word| word.starts_with('#') || word.contains(['=', '"', '\\']))
                    {
                        true => Err(InvalidToken("only scopes may follow the token".into())),
                        false => tokens.insert_with_scopes(unquoted(user), token, words),
                    }
                }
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

/// Without the quotes that a shell or a `.env` file would take off.
fn unquoted(text: &str) -> &str {
    let text = text.trim();
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

impl Authenticator for BearerTokens {
    async fn authenticate(&self, request: &Parts) -> Result<Caller, Rejection> {
        let (user, scopes) = (self.users.get(&digest(bearer_token(request)?)))
            .ok_or_else(|| Rejection::unauthorized("the token is not valid"))?;
        Ok(match scopes.is_empty() {
            true => Caller::new().user(user),
            false => Caller::new().user(user).scopes(scopes),
        })
    }
}

pub(super) fn bearer_token(request: &Parts) -> Result<&str, Rejection> {
    let header = request.headers.get(AUTHORIZATION);
    let credentials = header.and_then(|value| value.to_str().ok()?.split_once(' '));
    credentials
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token.trim())
        .ok_or_else(|| Rejection::unauthorized("send `Authorization: Bearer TOKEN`"))
}

pub(super) fn digest(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}

impl fmt::Display for InvalidToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for InvalidToken {}
