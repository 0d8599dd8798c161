use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::header::{
    CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER,
};
use reqwest::{ClientBuilder, Method, StatusCode};
use tokio::time::{Instant, sleep, timeout_at};
use tool_runtime::http_client::{self, causes, root_cause};
use tool_runtime::{Effect, ErrorKind, ToolError};
use url::Url;

use super::Headers;

const RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(150))
    .with_max_times(2)
    .with_jitter();

/// Headers that would send a request elsewhere, or change its method after consent was judged.
const RESERVED_HEADERS: [&str; 7] = [
    "host",
    "transfer-encoding",
    "upgrade",
    "proxy-authorization",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
];
/// Headers that the client works out itself, so a model's copy can only be the same or wrong.
const COMPUTED_HEADERS: [&str; 3] = ["accept-encoding", "connection", "content-length"];

/// Whether a request may be sent again, in HTTP's terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Safety {
    Safe,
    Idempotent,
    Unsafe,
}

pub(crate) struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<String>,
    pub safety: Safety,
    /// For all attempts together.
    pub deadline: Instant,
    /// Of the body after decompression. The rest is never read.
    pub max_bytes: usize,
    /// Off where a refused request uses up more of the allowance.
    pub retries_rate_limits: bool,
}

pub(crate) struct RawResponse {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub truncated: bool,
}

/// A connection pool that follows no redirects.
pub(crate) struct Client {
    configure: fn(ClientBuilder) -> ClientBuilder,
    /// Built on first use, because loading root certificates would slow every start.
    built: OnceLock<Result<reqwest::Client, ToolError>>,
}

impl Request {
    /// Adds headers that a model chose.
    pub fn add_headers(&mut self, Headers(headers): Headers) -> Result<(), ToolError> {
        for (name, value) in headers {
            let refuse = |reason| {
                ToolError::invalid_argument("/headers", format!("the header `{name}` {reason}"))
            };
            let parsed = HeaderName::try_from(name.trim())
                .map_err(|_| refuse("has a name that HTTP does not allow"))?;
            let value = HeaderValue::try_from(value.trim())
                .map_err(|_| refuse("has a line break or control character"))?;
            if RESERVED_HEADERS.contains(&parsed.as_str()) {
                return Err(refuse("cannot be set"));
            }
            if !COMPUTED_HEADERS.contains(&parsed.as_str()) {
                self.headers.append(parsed, value);
            }
        }
        Ok(())
    }

    /// Sets the body, and its type unless a header has done so.
    pub fn set_body(&mut self, body: String, media_type: &'static str) {
        self.headers
            .entry(CONTENT_TYPE)
            .or_insert(HeaderValue::from_static(media_type));
        self.body = Some(body);
    }
}

impl RawResponse {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// `Retry-After`, which is either seconds or a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header(RETRY_AFTER.as_str())?;
        value.parse().map(Duration::from_secs).ok().or_else(|| {
            Some(
                httpdate::parse_http_date(value)
                    .ok()?
                    .duration_since(SystemTime::now())
                    .unwrap_or_default(),
            )
        })
    }
}

impl Client {
    pub fn new(configure: fn(ClientBuilder) -> ClientBuilder) -> Self {
        Self {
            configure,
            built: OnceLock::new(),
        }
    }

    /// Sends a request, again after a passing failure if that is safe. Any status is a reply.
    pub async fn send(&self, request: &Request) -> Result<RawResponse, ToolError> {
        let client = self
            .built
            .get_or_init(|| http_client::build(self.configure))
            .as_ref()
            .map_err(Clone::clone)?;
        let mut pauses = RETRIES.build();
        loop {
            let outcome = timeout_at(request.deadline, exchange(client, request))
                .await
                .map_err(|_| timed_out(request))?;
            let time_left = request.deadline.saturating_duration_since(Instant::now());
            let pause = pause_before_retry(request, &outcome, &mut pauses);
            match pause.filter(|pause| *pause < time_left) {
                Some(pause) => sleep(pause).await,
                None => return outcome.map_err(|error| failure(request, &error)),
            }
        }
    }
}

async fn exchange(client: &reqwest::Client, request: &Request) -> reqwest::Result<RawResponse> {
    let mut builder = client
        .request(request.method.clone(), request.url.clone())
        .headers(request.headers.clone());
    if let Some(body) = &request.body {
        builder = builder.body(body.clone());
    } else if matches!(request.method, Method::POST | Method::PUT | Method::PATCH) {
        // Some servers answer 411 without it.
        builder = builder.header(CONTENT_LENGTH, 0);
    }
    let mut response = builder.send().await?;
    let mut reply = RawResponse {
        status: response.status(),
        headers: response.headers().clone(),
        body: Vec::new(),
        truncated: false,
    };
    while !reply.truncated
        && let Some(chunk) = response.chunk().await?
    {
        let room = request.max_bytes - reply.body.len();
        reply.truncated = chunk.len() > room;
        reply
            .body
            .extend_from_slice(&chunk[..chunk.len().min(room)]);
    }
    Ok(reply)
}

fn pause_before_retry(
    request: &Request,
    outcome: &reqwest::Result<RawResponse>,
    pauses: &mut impl Iterator<Item = Duration>,
) -> Option<Duration> {
    let may_pass = match outcome {
        Ok(reply) if reply.status == StatusCode::TOO_MANY_REQUESTS => request.retries_rate_limits,
        Ok(reply) => matches!(reply.status.as_u16(), 408 | 500 | 502..=504),
        Err(error) => !error.is_builder() && refusal(error).is_none(),
    };
    if !may_pass || request.safety == Safety::Unsafe {
        return None;
    }
    let pause = pauses.next()?;
    let asked = outcome.as_ref().ok().and_then(RawResponse::retry_after);
    Some(asked.unwrap_or(pause))
}

/// The error with which a resolver turned an address down.
fn refusal(error: &reqwest::Error) -> Option<&ToolError> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

fn failure(request: &Request, error: &reqwest::Error) -> ToolError {
    let host = request.url.host_str().unwrap_or_default();
    let cause = root_cause(error);
    match refusal(error) {
        Some(refusal) => {
            ToolError::new(ErrorKind::Denied, refusal.to_string()).with_effect(Effect::Nothing)
        }
        None if error.is_connect() => {
            let error = ToolError::failed(format!("cannot connect to {host}: {cause}"));
            match request.safety {
                // An earlier attempt may have got through.
                Safety::Idempotent => error.transient(),
                Safety::Safe | Safety::Unsafe => error.transient().with_effect(Effect::Nothing),
            }
        }
        None => unanswered(
            request,
            ErrorKind::Failed,
            format!("the exchange with {host} broke off: {cause}"),
        ),
    }
}

fn timed_out(request: &Request) -> ToolError {
    let host = request.url.host_str().unwrap_or_default();
    unanswered(
        request,
        ErrorKind::Timeout,
        format!("{host} did not finish answering in time"),
    )
}

fn unanswered(request: &Request, kind: ErrorKind, message: String) -> ToolError {
    if request.safety == Safety::Safe {
        ToolError::new(kind, message).transient()
    } else {
        let message =
            format!("{message}. The request may have taken effect: check before sending it again");
        ToolError::new(ErrorKind::OutcomeUnknown, message)
    }
}
