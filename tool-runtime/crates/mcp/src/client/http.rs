//! The HTTP client that rmcp is given.
//!
//! rmcp logs transport errors, and reqwest's repeat the address, which for many hosted servers
//! holds the key. So the address is taken out before rmcp sees them.

use std::collections::HashMap;
use std::sync::Arc;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::ClientJsonRpcMessage;
use rmcp::transport::common::client_side_sse::BoxedSseResponse;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
    StreamableHttpResponseLimits,
};

type Headers = HashMap<HeaderName, HeaderValue>;
type Error = StreamableHttpError<reqwest::Error>;

#[derive(Clone)]
pub(super) struct RedactingClient(pub reqwest::Client);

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

impl StreamableHttpClient for RedactingClient {
    type Error = reqwest::Error;

    forward! {
        post_message(
            message: ClientJsonRpcMessage, session: Option<Arc<str>>, auth: Option<String>, headers: Headers
        ) -> StreamableHttpPostResponse;
        post_message_with_response_limits(
            message: ClientJsonRpcMessage, session: Option<Arc<str>>, auth: Option<String>, headers: Headers,
            limits: StreamableHttpResponseLimits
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
