//! The issuer's signing keys: found through its metadata, and fetched again as it rotates them.

use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::{DecodingKey, Header};
use parking_lot::RwLock;
use reqwest::{Client, Url};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::Instant;
use tool_runtime_core::{Caller, ToolError, http_client};

use super::verified::VerifiedTokens;
use super::{identifier, is_local, is_secure, signatures};

/// A key that the issuer has withdrawn works for about this long.
const FRESH_TIME: Duration = Duration::from_secs(300);
/// While the issuer is down, its last keys serve for this long.
const USABLE_TIME: Duration = Duration::from_secs(3600);
/// Anyone can send a token that names an unknown key, and must not flood the issuer through us.
const FETCH_PAUSE: Duration = Duration::from_secs(5);
const FETCH_TIME: Duration = Duration::from_secs(5);
const MAX_DOCUMENT_BYTES: usize = 1 << 20;

pub(super) struct Issuer {
    name: String,
    url: Url,
    client: Client,
    latest: RwLock<Option<Arc<Keys>>>,
    /// When the next fetch may start. It is locked during one.
    next_fetch: Arc<Mutex<Instant>>,
}

pub(super) struct Keys {
    /// The issuer's name, exactly as it writes it.
    pub(super) issuer: String,
    /// Each with its JWK.
    keys: Vec<(Value, DecodingKey)>,
    fetched: Instant,
    /// They go with these keys, so that none outlasts a key that has been withdrawn.
    pub(super) verified: VerifiedTokens,
}

impl Keys {
    fn are_fresh(&self) -> bool {
        self.fetched.elapsed() < FRESH_TIME
    }

    /// The keys that a token with this header may be signed with.
    pub(super) fn candidates(&self, header: &Header) -> impl Iterator<Item = &DecodingKey> {
        let algorithm = json!(header.alg);
        let fits = move |(jwk, key): &&(Value, DecodingKey)| {
            key.family().algorithms().contains(&header.alg)
                && jwk.get("alg").is_none_or(|own| *own == algorithm)
                && (header.kid.as_deref()).is_none_or(|id| jwk["kid"] == id)
        };
        self.keys.iter().filter(fits).map(|(_, key)| key)
    }
}

impl Issuer {
    pub(super) fn new(name: &str) -> Result<Self, ToolError> {
        let url = identifier("the OAuth issuer", name)?;
        let client = http_client::build(|client| match is_local(&url) {
            true => client.no_proxy().timeout(FETCH_TIME),
            false => client.timeout(FETCH_TIME),
        })?;
        signatures::install();
        Ok(Self {
            name: name.into(),
            url,
            client,
            latest: RwLock::default(),
            next_fetch: Arc::new(Mutex::new(Instant::now())),
        })
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// The keys to judge a token by, fetched first if they are old or lack the one that it names.
    pub(super) async fn keys(self: &Arc<Self>, header: &Header) -> Option<Arc<Keys>> {
        let having_key = || (self.usable()).filter(|keys| keys.candidates(header).next().is_some());
        let next_fetch = self.next_fetch.clone();
        let mut next_fetch = match having_key() {
            Some(keys) if keys.are_fresh() => return Some(keys),
            // Only one request waits for a routine fetch.
            Some(keys) => match next_fetch.try_lock_owned() {
                Ok(next_fetch) => next_fetch,
                Err(_) => return Some(keys),
            },
            None => next_fetch.lock_owned().await,
        };
        if Instant::now() >= *next_fetch && !having_key().is_some_and(|keys| keys.are_fresh()) {
            let issuer = self.clone();
            // A task of its own, so that a client cannot spoil the fetch by hanging up.
            let fetching = tokio::spawn(async move {
                let is_first = match issuer.fetch().await {
                    Ok(keys) => issuer.latest.write().replace(Arc::new(keys)).is_none(),
                    Err(reason) => {
                        tracing::error!(
                            issuer = issuer.name,
                            reason,
                            "cannot fetch the OAuth issuer's keys"
                        );
                        false
                    }
                };
                if !is_first {
                    *next_fetch = Instant::now() + FETCH_PAUSE;
                }
            });
            let _ = fetching.await;
        }
        self.usable()
    }

    /// The caller of a token that the latest keys have already verified.
    pub(super) fn known_caller(&self, token: &str) -> Option<Caller> {
        let latest = self.latest.read();
        let keys = latest.as_ref().filter(|keys| keys.are_fresh())?;
        keys.verified.caller(token)
    }

    fn usable(&self) -> Option<Arc<Keys>> {
        let latest = self.latest.read().clone();
        latest.filter(|keys| keys.fetched.elapsed() < USABLE_TIME)
    }

    async fn fetch(&self) -> Result<Keys, String> {
        let (issuer, address) = self.discover().await?;
        let mut set = self.get(address).await?;
        let Some(Value::Array(listed)) = set.get_mut("keys").map(Value::take) else {
            return Err("its `jwks_uri` has no `keys`".into());
        };
        // A key of a kind that we do not know must not spoil the rest.
        let keys = listed.into_iter().filter_map(|jwk| {
            let key = DecodingKey::from_jwk(&serde_json::from_value(jwk.clone()).ok()?).ok()?;
            jwk.get("use")
                .is_none_or(|purpose| purpose == "sig")
                .then_some((jwk, key))
        });
        Ok(Keys {
            issuer,
            keys: keys.collect(),
            fetched: Instant::now(),
            verified: VerifiedTokens::default(),
        })
    }

    /// The issuer's own spelling of its name, and the address of its keys.
    async fn discover(&self) -> Result<(String, Url), String> {
        let path = self.url.path().trim_end_matches('/');
        let mut places = vec![
            format!("/.well-known/oauth-authorization-server{path}"),
            format!("/.well-known/openid-configuration{path}"),
            format!("{path}/.well-known/openid-configuration"),
        ];
        places.dedup();
        let mut reasons = Vec::new();
        for place in places {
            let mut url = self.url.clone();
            url.set_path(&place);
            match self
                .get(url)
                .await
                .and_then(|metadata| self.read(&metadata))
            {
                Ok(found) => return Ok(found),
                Err(reason) => reasons.push(format!("{place}: {reason}")),
            }
        }
        Err(reasons.join("; "))
    }

    fn read(&self, metadata: &Value) -> Result<(String, Url), String> {
        let is_own = |name: &&str| name.trim_end_matches('/') == self.name.trim_end_matches('/');
        let name = metadata["issuer"].as_str().filter(is_own);
        let name = name.ok_or("it names another issuer")?;
        let address = metadata["jwks_uri"]
            .as_str()
            .and_then(|text| Url::parse(text).ok());
        // A remote issuer has no business sending us to this machine's own services.
        let is_fit = |url: &Url| is_secure(url) && (is_local(&self.url) || !is_local(url));
        let address = address.filter(is_fit).ok_or("it has no https `jwks_uri`")?;
        Ok((name.into(), address))
    }

    async fn get(&self, url: Url) -> Result<Value, String> {
        let failure = |error| http_client::root_cause(&error);
        let response = self.client.get(url).send().await.map_err(failure)?;
        if !response.status().is_success() {
            return Err(format!("HTTP {}", response.status()));
        }
        let body = http_client::read_body(response, MAX_DOCUMENT_BYTES).await;
        let too_long = || format!("the answer is over {MAX_DOCUMENT_BYTES} bytes");
        let body = body.map_err(failure)?.ok_or_else(too_long)?;
        serde_json::from_slice(&body).map_err(|error| format!("the answer is not JSON: {error}"))
    }
}
