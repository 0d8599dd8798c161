//! The HTTP client that rmcp is given.
//!
//! rmcp logs transport errors, and reqwest's repeat the address, which for many hosted servers
//! holds the key. So the address is taken out before rmcp sees them. The answers to lists and calls
//! are read here, with the same tolerance as a child's.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::StreamExt;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, HeaderValue, WWW_AUTHENTICATE};
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, CustomResult, RequestId, ServerJsonRpcMessage,
    ServerResult,
};
use rmcp::transport::common::client_side_sse::BoxedSseResponse;
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_client::{
    AuthRequiredError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
    StreamableHttpResponseLimits,
};
use sse_stream::SseStream;

use super::message::{self, MOST_BYTES};

type Headers = HashMap<HeaderName, HeaderValue>;
type Error = StreamableHttpError<reqwest::Error>;

#[derive(Clone)]
pub(super) struct HttpClient(pub reqwest::Client);

fn without_address(error: Error) -> Error {
    match error {
        Error::Client(error) => Error::Client(error.without_url()),
        other => other,
    }
}

/// Passes each method on to reqwest's implementation.
macro_rules! forward {
    ($($method:ident($($name:ident: $type:ty),*) -> $output:ty;)*) => {$(
        async fn $method(&self, uri: Arc<str>, $($name: $type),*) -> Result<$output, Error> {
            self.0.$method(uri, $($name),*).await.map_err(without_address)
        }
    )*};
}

impl StreamableHttpClient for HttpClient {
    type Error = reqwest::Error;

    async fn post_message_with_response_limits(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        auth: Option<String>,
        headers: Headers,
        limits: StreamableHttpResponseLimits,
    ) -> Result<StreamableHttpPostResponse, Error> {
        let request = match &message {
            ClientJsonRpcMessage::Request(sent) => Some(&sent.request),
            _ => None,
        };
        let is_call = matches!(request, Some(ClientRequest::CallToolRequest(_)));
        if !is_call && !matches!(request, Some(ClientRequest::ListToolsRequest(_))) {
            let posted = (self.0)
                .post_message_with_response_limits(uri, message, session, auth, headers, limits);
            return posted.await.map_err(without_address);
        }
        let mut post = (self.0.post(&*uri))
            .header(ACCEPT, "application/json, text/event-stream")
            .header(CONTENT_TYPE, "application/json")
            .headers(headers.into_iter().collect())
            .body(serde_json::to_vec(&message)?);
        if let Some(session) = &session {
            post = post.header(HEADER_SESSION_ID, &**session);
        }
        let response = post.send().await.map_err(failed)?;
        read(response, session.is_some(), is_call).await
    }

    forward! {
        post_message(
            message: ClientJsonRpcMessage, session: Option<Arc<str>>, auth: Option<String>, headers: Headers
        ) -> StreamableHttpPostResponse;
        get_stream(
            session: Option<Arc<str>>, last_event: Option<String>, auth: Option<String>, headers: Headers
        ) -> BoxedSseResponse;
        get_stream_with_max_sse_event_size(
            session: Option<Arc<str>>, last_event: Option<String>, auth: Option<String>, headers: Headers,
            event_bytes: usize
        ) -> BoxedSseResponse;
        delete_session(session: Arc<str>, auth: Option<String>, headers: Headers) -> ();
    }
}

fn failed(error: reqwest::Error) -> Error {
    Error::Client(error.without_url())
}

async fn read(
    response: reqwest::Response,
    is_in_session: bool,
    is_call: bool,
) -> Result<StreamableHttpPostResponse, Error> {
    let status = response.status();
    let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
    match (status.as_u16(), header(WWW_AUTHENTICATE)) {
        (401 | 403, Some(challenge)) => {
            return Err(Error::AuthRequired(AuthRequiredError::new(challenge)));
        }
        (202 | 204, _) => return Ok(StreamableHttpPostResponse::Accepted),
        (404, _) if is_in_session => return Err(Error::SessionExpired),
        _ => {}
    }
    let media_type = header(CONTENT_TYPE).unwrap_or_default().to_lowercase();
    if status.is_success() && media_type.starts_with("text/event-stream") {
        let events = events(response, is_call);
        return Ok(StreamableHttpPostResponse::Sse(events, None));
    }
    let max_size = MOST_BYTES;
    let body = tool_runtime_core::http_client::read_body(response, max_size).await;
    let body = (body.map_err(failed)?).ok_or(Error::ResponseBodyTooLarge { max_size })?;
    // A short body may say what is wrong. A long one is a web page, and cutting it could split a secret.
    let said = (!status.is_success() && body.len() <= 2_000).then(|| body.clone());
    let answer = for_rmcp(body, is_call).filter(|answer| match answer {
        ServerJsonRpcMessage::Error(refusal) => refusal.id.is_some(),
        _ => status.is_success(),
    });
    let answer = answer.ok_or_else(|| {
        let said = said.as_deref().map(String::from_utf8_lossy);
        let said = said.unwrap_or("no answer that can be read".into());
        Error::UnexpectedServerResponse(format!("HTTP {status}: {said}").into())
    })?;
    Ok(StreamableHttpPostResponse::Json(answer, None))
}

fn events(response: reqwest::Response, is_call: bool) -> BoxedSseResponse {
    let mut length = 0;
    let bytes = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(failed)?;
        length += chunk.len();
        let max_size = MOST_BYTES;
        (length <= max_size)
            .then_some(chunk)
            .ok_or(Error::ResponseBodyTooLarge { max_size })
    });
    let events = SseStream::from_bytes_stream(bytes).map(move |event| {
        let mut event = event?;
        let message = (event.data.take()).and_then(|data| for_rmcp(data.into(), is_call));
        event.data = message.and_then(|message| serde_json::to_string(&message).ok());
        Ok(event)
    });
    events.boxed()
}

/// A call's result goes through rmcp as a string that holds its text, which rmcp leaves alone.
fn for_rmcp(bytes: Vec<u8>, is_call: bool) -> Option<ServerJsonRpcMessage> {
    let parsed = message::parse(bytes).ok()?;
    let Some(id) = message::answered_id(&parsed).filter(|_| is_call) else {
        return message::typed(&parsed);
    };
    let id = RequestId::Number(id);
    Some(match message::into_result(parsed) {
        Ok(result) => {
            let text = CustomResult(result.root().to_string().into());
            ServerJsonRpcMessage::response(ServerResult::CustomResult(text), id)
        }
        Err(refusal) => ServerJsonRpcMessage::error(refusal, Some(id)),
    })
}
