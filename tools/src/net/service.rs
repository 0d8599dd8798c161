use std::fmt;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{ClientBuilder, Method};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;
use tool_runtime::secrets::Redactor;
use tool_runtime::text::excerpt;
use tool_runtime::{ErrorKind, ToolError};
use url::Url;

use super::{Client, RawResponse, Request, Safety};

/// Under the registry's 60 seconds, so that our own, more exact error is the one seen.
const TIMEOUT: Duration = Duration::from_secs(45);
const MAX_REPLY_MIB: usize = 32;
const MAX_REASON_CHARS: usize = 500;

/// A service's base URL or key cannot be used. The message never holds the value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SettingError(pub(crate) String);

impl fmt::Display for SettingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for SettingError {}

/// A JSON API at an address that the operator chose, so private addresses are allowed.
pub(crate) struct Service {
    name: &'static str,
    base: Url,
    key: HeaderMap,
    /// For text that the service wrote.
    pub redactor: Redactor,
    client: Client,
}

impl Service {
    pub fn new(name: &'static str, base_url: &str) -> Result<Self, SettingError> {
        let base = Url::parse(base_url.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none())
            .ok_or_else(|| {
                SettingError(format!(
                    "{name}'s base URL must start with https:// or http:// and have no query"
                ))
            })?;
        // A proxy could read the key in a request that is not encrypted.
        let client = if base.scheme() == "https" {
            Client::new(|builder| builder)
        } else {
            Client::new(ClientBuilder::no_proxy)
        };
        Ok(Self {
            name,
            redactor: Redactor::new().secret(base.password().unwrap_or_default()),
            base,
            key: HeaderMap::new(),
            client,
        })
    }

    /// Sends `key` in this header with every request.
    pub fn with_key(mut self, header: &str, key: &str) -> Result<Self, SettingError> {
        let value = HeaderValue::try_from(key.trim())
            .ok()
            .filter(|value| !value.is_empty());
        let (header, mut value) = HeaderName::try_from(header.trim())
            .ok()
            .zip(value)
            .ok_or_else(|| {
                SettingError(format!(
                    "{}'s key is empty, or cannot be sent in a header",
                    self.name
                ))
            })?;
        value.set_sensitive(true);
        self.key.insert(header, value);
        self.redactor = self.redactor.secret(key.trim()).header(key);
        Ok(self)
    }

    /// A request to the base URL plus `path`, whose segments are escaped one by one.
    pub fn request(
        &self,
        method: Method,
        path: &[&str],
        query: &[(&str, String)],
    ) -> Result<Request, ToolError> {
        // URLs have no escape for these: they would be dropped, or climb out of the endpoint.
        if let Some(segment) = path.iter().find(|segment| {
            matches!(**segment, "" | "." | "..") || segment.contains(char::is_control)
        }) {
            return Err(ToolError::invalid_argument(
                "",
                format!("{segment:?} cannot be an id or part of a path"),
            ));
        }
        let mut url = self.base.clone();
        url.path_segments_mut()
            .expect("an HTTP URL has a path")
            .pop_if_empty()
            .extend(path);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        Ok(Request {
            safety: if method == Method::GET {
                Safety::Safe
            } else {
                Safety::Unsafe
            },
            method,
            url,
            headers: self.key.clone(),
            body: None,
            deadline: Instant::now() + TIMEOUT,
            max_bytes: MAX_REPLY_MIB << 20,
            retries_rate_limits: false,
        })
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, String)],
    ) -> Result<T, ToolError> {
        let request = self.request(Method::GET, path, query)?;
        self.json(&request, &self.send(&request).await?)
    }

    /// Sent once, whatever happens.
    pub async fn post<T: DeserializeOwned>(
        &self,
        path: &[&str],
        body: Option<&impl Serialize>,
    ) -> Result<T, ToolError> {
        self.post_to_any(&[path], body).await
    }

    /// Posts to the first of `paths` that the server has, since its versions name things differently.
    pub async fn post_to_any<T: DeserializeOwned>(
        &self,
        paths: &[&[&str]],
        body: Option<&impl Serialize>,
    ) -> Result<T, ToolError> {
        let mut first_refusal = None;
        for path in paths {
            let mut request = self.request(Method::POST, path, &[])?;
            if let Some(body) = body {
                let body = serde_json::to_string(body)
                    .map_err(|error| ToolError::failed(error.to_string()))?;
                request.set_body(body, "application/json");
            }
            let reply = self.client.send(&request).await?;
            let is_missing = matches!(reply.status.as_u16(), 404 | 405);
            match self.successful(&request, reply) {
                Err(refusal) if is_missing => drop(first_refusal.get_or_insert(refusal)),
                reply => return self.json(&request, &reply?),
            }
        }
        Err(first_refusal.unwrap_or_else(|| ToolError::failed("there is nowhere to post to")))
    }

    fn json<T: DeserializeOwned>(
        &self,
        request: &Request,
        reply: &RawResponse,
    ) -> Result<T, ToolError> {
        let name = self.name;
        if reply.truncated {
            let message = format!(
                "{name}'s reply is over the limit of {MAX_REPLY_MIB} MiB; ask for less of it"
            );
            return Err(ToolError::new(ErrorKind::LimitExceeded, message));
        }
        serde_json::from_slice(&reply.body).map_err(|error| {
            let kind = if request.safety == Safety::Safe {
                ErrorKind::Failed
            } else {
                ErrorKind::OutcomeUnknown
            };
            let error = excerpt(&self.redactor.redact(&error.to_string()), MAX_REASON_CHARS);
            ToolError::new(
                kind,
                format!(
                    "{name} answered {}, but not as its API describes: {error}",
                    reply.status
                ),
            )
        })
    }

    /// Sends a request. Any status but 2xx is an error: a redirect would take the key elsewhere.
    pub async fn send(&self, request: &Request) -> Result<RawResponse, ToolError> {
        self.successful(request, self.client.send(request).await?)
    }

    fn successful(&self, request: &Request, reply: RawResponse) -> Result<RawResponse, ToolError> {
        if reply.status.is_success() {
            return Ok(reply);
        }
        let reason = reason(&reply.body).map(|reason| {
            format!(
                ": {}",
                excerpt(&self.redactor.redact(&reason), MAX_REASON_CHARS)
            )
        });
        let message = format!(
            "{} answered {}{}",
            self.name,
            reply.status,
            reason.unwrap_or_default()
        );
        Err(match reply.status.as_u16() {
            300..=399 => ToolError::failed(format!(
                "{message}. Redirects are not followed; the operator should check the base URL"
            )),
            401 | 403 => ToolError::failed(format!(
                "{message}. The operator should check the key and what it may do"
            )),
            429 => match reply.retry_after() {
                Some(wait) => ToolError::new(
                    ErrorKind::RateLimited,
                    format!("{message}. Try again in {} s", wait.as_secs()),
                )
                .retry_after(wait),
                None => ToolError::new(ErrorKind::RateLimited, message),
            },
            500.. if request.safety == Safety::Safe => ToolError::failed(message).transient(),
            500.. => ToolError::new(
                ErrorKind::OutcomeUnknown,
                format!(
                    "{message}. The request may have taken effect: check before sending it again"
                ),
            ),
            _ => ToolError::failed(message),
        })
    }
}

/// The explanation in an error body, wherever Figma, n8n or CoinGecko puts it.
fn reason(body: &[u8]) -> Option<String> {
    let body: Value = serde_json::from_slice(body).ok()?;
    ["/err", "/message", "/status/error_message", "/error"]
        .iter()
        .find_map(|pointer| body.pointer(pointer)?.as_str())
        .map(str::to_owned)
}
