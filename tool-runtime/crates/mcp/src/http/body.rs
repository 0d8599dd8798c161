//! Reading request bodies within limits of size, time and total memory.

use std::pin::pin;

use axum::body::{Bytes, HttpBody};
use axum::http::StatusCode;
use futures_util::future::poll_immediate;
use http_body_util::BodyExt;
use tokio::time::timeout;

use super::pools::{Admission, SMALL_BYTES};
use super::{Http, Rejection};

/// A request's body, from axum or from hyper.
pub(super) trait RequestBody:
    HttpBody<Data = Bytes, Error: Send> + Send + Unpin + 'static
{
}

impl<B: HttpBody<Data = Bytes, Error: Send> + Send + Unpin + 'static> RequestBody for B {}

impl Http {
    pub(super) async fn read_body(
        &self,
        mut body: impl RequestBody,
        admission: &Admission,
    ) -> Result<Vec<u8>, Rejection> {
        let (max_bytes, time) = (self.dispatcher.max_message_bytes(), self.client_timeout);
        let read = {
            let mut reading = pin!(collect(&mut body, max_bytes, admission));
            // Most bodies arrive with their heads, and need no timer.
            match poll_immediate(&mut reading).await {
                Some(read) => Ok(read),
                None => Box::pin(timeout(time, reading)).await,
            }
        };
        let Ok(read) = read else {
            let message = format!("the body took more than {time:?} to arrive");
            return Err(Rejection::new(StatusCode::REQUEST_TIMEOUT, message));
        };
        if read.is_err() {
            self.discard_body(body);
        }
        read
    }

    /// Most clients finish sending before they read, and would see a refusal as a broken connection.
    pub(super) fn discard_body(&self, mut body: impl RequestBody) {
        tokio::spawn(timeout(self.client_timeout, async move {
            while let Some(Ok(_)) = body.frame().await {}
        }));
    }
}

async fn collect(
    body: &mut impl RequestBody,
    max_bytes: usize,
    admission: &Admission,
) -> Result<Vec<u8>, Rejection> {
    let declared = body.size_hint().exact();
    let declared = declared.map(|size| usize::try_from(size).unwrap_or(usize::MAX));
    check_size(declared.unwrap_or_default(), max_bytes)?;
    let (mut bytes, mut shares) = (Vec::new(), Vec::new());
    while let Some(frame) = body.frame().await {
        let frame =
            frame.map_err(|_| Rejection::new(StatusCode::BAD_REQUEST, "the body was cut off"))?;
        let Some(data) = frame.data_ref() else {
            continue;
        };
        let size = bytes.len() + data.len();
        check_size(size, max_bytes)?;
        if size > bytes.capacity() {
            // Grown by hand, so that the user is charged for all that is allocated.
            let capacity = size.next_power_of_two().min(declared.unwrap_or(max_bytes));
            let charged = bytes.capacity().max(SMALL_BYTES);
            if capacity > charged {
                shares.push(admission.reserve_body(capacity - charged)?);
            }
            bytes.reserve_exact(capacity.saturating_sub(bytes.len()));
        }
        bytes.extend_from_slice(data);
    }
    Ok(bytes)
}

fn check_size(size: usize, max_bytes: usize) -> Result<(), Rejection> {
    if size <= max_bytes {
        return Ok(());
    }
    let message = format!(
        "the body is longer than the {max_bytes} bytes that the limit `argument_bytes` allows"
    );
    Err(Rejection::new(StatusCode::PAYLOAD_TOO_LARGE, message))
}
