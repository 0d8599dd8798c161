//! Reading request bodies within limits of size, time and total memory.

use std::time::Duration;

use axum::body::{Bytes, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::Rejection;

/// Bodies up to this size are always read, so that large ones cannot crowd out ordinary calls.
const SMALL_BYTES: usize = 64 << 10;
/// How many bodies of the largest size may be arriving at once.
const LARGEST_AT_ONCE: usize = 8;

/// A request's body, from axum or from hyper.
pub(super) trait Body: HttpBody<Data = Bytes, Error: Send> + Send + Unpin + 'static {}

impl<B: HttpBody<Data = Bytes, Error: Send> + Send + Unpin + 'static> Body for B {}

pub(super) struct Uploads {
    max_bytes: usize,
    /// One permit for each `SMALL_BYTES` held by a body that is still arriving.
    room: Semaphore,
}

impl Uploads {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self {
            max_bytes,
            room: Semaphore::new((max_bytes / SMALL_BYTES).max(256) * LARGEST_AT_ONCE),
        }
    }

    pub(super) async fn read(
        &self,
        mut body: impl Body,
        time: Duration,
    ) -> Result<Vec<u8>, Rejection> {
        let Ok(read) = timeout(time, self.collect(&mut body)).await else {
            let message = format!("the body took more than {time:?} to arrive");
            return Err(Rejection::new(StatusCode::REQUEST_TIMEOUT, message));
        };
        if read.is_err() {
            // Most clients finish sending before they read, and would see only a broken connection.
            tokio::spawn(timeout(time, async move {
                while let Some(Ok(_)) = body.frame().await {}
            }));
        }
        read
    }

    async fn collect(&self, body: &mut impl Body) -> Result<Vec<u8>, Rejection> {
        let (mut bytes, mut permits) = (Vec::new(), Vec::new());
        self.check_size(usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX))?;
        while let Some(frame) = body.frame().await {
            let frame = frame
                .map_err(|_| Rejection::new(StatusCode::BAD_REQUEST, "the body was cut off"))?;
            let Some(data) = frame.data_ref() else {
                continue;
            };
            let size = bytes.len() + data.len();
            self.check_size(size)?;
            while permits.len() < size / SMALL_BYTES {
                let busy = |_| {
                    Rejection::new(
                        StatusCode::SERVICE_UNAVAILABLE,
                        "too many large requests at once; try again",
                    )
                };
                permits.push(self.room.try_acquire().map_err(busy)?);
            }
            bytes.extend_from_slice(data);
        }
        Ok(bytes)
    }

    fn check_size(&self, size: usize) -> Result<(), Rejection> {
        if size <= self.max_bytes {
            return Ok(());
        }
        let message = format!(
            "the body is longer than the {} bytes that the limit `argument_bytes` allows",
            self.max_bytes
        );
        Err(Rejection::new(StatusCode::PAYLOAD_TOO_LARGE, message))
    }
}
