//! JSON-RPC over HTTP. Providers put credentials anywhere in a URL, so none of it leaves this file.

use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use alloy_json_rpc::{RequestPacket, ResponsePacket, ResponsePayload};
use alloy_transport::{TransportError, TransportErrorKind, TransportFut};
use reqwest::{Client, StatusCode, Url, header};
use tool_runtime::secrets::Redactor;
use tool_runtime::{ToolError, http_client};
use tower_service::Service;

use super::quote;

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REPLY_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub(super) struct Http(Arc<Endpoint>);

struct Endpoint {
    client: Client,
    url: Url,
    redactor: Redactor,
}

impl Http {
    pub fn new(url: &str) -> Result<Self, ToolError> {
        let url = Url::parse(url.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| ToolError::failed("a node's URL starts with http:// or https://"))?;
        let client = http_client::build(|builder| builder.timeout(TIMEOUT))?;
        Ok(Self(Arc::new(Endpoint {
            client,
            redactor: Redactor::new().url(url.as_str()),
            url,
        })))
    }
}

impl Endpoint {
    async fn post(&self, request: RequestPacket) -> Result<ResponsePacket, TransportError> {
        let (status, body) = (self.exchange(&request).await)
            .map_err(|why| TransportErrorKind::custom_str(&self.redactor.redact(&why)))?;
        // Providers explain a 4xx status in a JSON-RPC error, so the body comes first.
        let unexplained = |why: &str| TransportErrorKind::http_error(status.as_u16(), why.into());
        let packet: ResponsePacket =
            serde_json::from_slice(&body).map_err(|_| unexplained("no JSON-RPC reply"))?;
        if status == StatusCode::TOO_MANY_REQUESTS && packet.first_error_code().is_some() {
            let words = packet.first_error_message().unwrap_or_default();
            return Err(unexplained(&quote(&self.redactor.redact(words))));
        }
        let mut responses = match packet {
            ResponsePacket::Single(response) => vec![response],
            ResponsePacket::Batch(responses) => responses,
        };
        for response in &mut responses {
            if let ResponsePayload::Failure(refusal) = &mut response.payload {
                refusal.message = self.redactor.redact(&refusal.message).into();
            }
        }
        Ok(ResponsePacket::Batch(responses))
    }

    async fn exchange(&self, request: &RequestPacket) -> Result<(StatusCode, Vec<u8>), String> {
        let failure = |error: reqwest::Error| http_client::root_cause(&error);
        let body = serde_json::to_vec(request).map_err(|error| error.to_string())?;
        let post = self
            .client
            .post(self.url.clone())
            .header(header::CONTENT_TYPE, "application/json");
        let response = post.body(body).send().await.map_err(failure)?;
        let status = response.status();
        let body = http_client::read_body(response, MAX_REPLY_BYTES).await;
        let too_long = || format!("its reply is longer than {} MiB", MAX_REPLY_BYTES >> 20);
        Ok((status, body.map_err(failure)?.ok_or_else(too_long)?))
    }
}

impl Service<RequestPacket> for Http {
    type Response = ResponsePacket;
    type Error = TransportError;
    type Future = TransportFut<'static>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), TransportError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: RequestPacket) -> Self::Future {
        let endpoint = self.0.clone();
        Box::pin(async move { endpoint.post(request).await })
    }
}
