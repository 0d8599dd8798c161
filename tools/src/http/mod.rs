//! HTTP requests to the public internet. Provide a [`Network`] to the registry.

mod address;
mod consent;
mod guard;
mod response;

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use tokio::time::Instant;
use tool_runtime::{ToolContext, ToolError, tool};
use url::{Url, form_urlencoded};

pub use crate::net::{Headers, Json, Method, SettingError};
use crate::net::{Request, Safety};
pub use address::is_public;
pub use guard::{AllowedHost, Network};
pub use response::{BodyEncoding, Response};

const FORM: &str = "application/x-www-form-urlencoded";

/// Sends an HTTP request to a public address. Methods that change things need consent, and a new host may.
///
/// GET, HEAD, PUT and DELETE are tried again after a passing failure. Only GET and HEAD follow redirects.
#[tool(
    title = "Send an HTTP request",
    destructive,
    confirm = false,
    open_world,
    rename_all = "camelCase",
    tags("web")
)]
#[expect(
    clippy::too_many_arguments,
    reason = "models fill flat parameters best"
)]
pub async fn http_request(
    /// The full URL, starting with `https://` or `http://`.
    #[arg(max_len = 16_384)]
    url: &str,
    /// The HTTP method.
    #[arg(default = "GET")]
    method: Method,
    /// Request headers, as a JSON object.
    headers: Option<Headers>,
    /// A string is sent as it is. Anything else is sent as JSON, or as a form if `Content-Type` says so.
    body: Option<Json>,
    /// Milliseconds allowed, retries and redirects included.
    #[arg(min = 1, max = 55_000, default = 10_000)]
    timeout: u32,
    /// The most bytes of the response's body to read.
    #[arg(min = 1, max = 2_000_000, default = 200_000)]
    max_bytes: usize,
    /// The response's charset, if it names none or the wrong one.
    charset: Option<&str>,
    #[inject] network: &Network,
    ctx: &ToolContext,
) -> Result<Response, ToolError> {
    let charset = crate::charset::named(charset)?;
    let url = Url::parse(url).map_err(|error| {
        ToolError::invalid_argument(
            "/url",
            format!("{error}; write it in full, as in https://example.com/page"),
        )
    })?;
    let mut request = Request {
        method: method.into(),
        url,
        headers: HeaderMap::new(),
        body: None,
        safety: match method {
            Method::Get | Method::Head => Safety::Safe,
            Method::Put | Method::Delete => Safety::Idempotent,
            Method::Post | Method::Patch => Safety::Unsafe,
        },
        deadline: Instant::now() + Duration::from_millis(timeout.into()),
        max_bytes,
        retries_rate_limits: true,
    };
    request.add_headers(headers.unwrap_or_default())?;
    if let Some(body) = body {
        attach(&mut request, &body)?;
    }
    let reply = network.fetch(&mut request, ctx).await?;
    Ok(Response::new(request.url, &reply, charset))
}

fn attach(request: &mut Request, body: &Json) -> Result<(), ToolError> {
    let refuse = |reason| ToolError::invalid_argument("/body", reason);
    if request.safety == Safety::Safe {
        // Models that must fill in every parameter send an empty one.
        let is_empty = matches!(body.as_str(), "\"\"" | "{}");
        return if is_empty {
            Ok(())
        } else {
            Err(refuse(
                "GET and HEAD take no body; put the values in the URL",
            ))
        };
    }
    let is_form = request.headers.get(CONTENT_TYPE).is_some_and(|value| {
        value
            .as_bytes()
            .to_ascii_lowercase()
            .starts_with(FORM.as_bytes())
    });
    match serde_json::from_str::<String>(body.as_str()) {
        Ok(text) if text.trim_start().starts_with(['{', '[']) && Json::parse(&text).is_some() => {
            request.set_body(text, "application/json")
        }
        Ok(text) => request.set_body(text, "text/plain; charset=utf-8"),
        Err(_) if is_form => {
            let pairs = body
                .to_pairs()
                .ok_or_else(|| refuse("a form must be an object or a string"))?;
            request.set_body(
                form_urlencoded::Serializer::new(String::new())
                    .extend_pairs(pairs)
                    .finish(),
                FORM,
            );
        }
        Err(_) => request.set_body(body.as_str().to_owned(), "application/json"),
    }
    Ok(())
}
