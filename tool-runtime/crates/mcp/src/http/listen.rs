//! A listener of the endpoint's own. `axum::serve` would let a client take for ever.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{Request, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::serve::Listener;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use socket2::SockRef;
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutWriter;

use super::connections::{Connection, Connections, MAX_CONNECTIONS};
use super::origin::is_loopback;
use super::{Http, PATH, Rejection, repoll};

/// The longest head of a request, and about the most that one connection buffers.
const HEAD_BYTES: usize = 64 << 10;
/// How long clients get to read the last replies.
const LAST_WRITE_TIME: Duration = Duration::from_secs(2);

impl Http {
    /// Serves `/mcp` and `/health` until `shutdown` completes, then [drains](Self::drain).
    ///
    /// # Errors
    /// When there is no authentication and the listener is not on a loopback address.
    pub async fn serve(
        self,
        mut listener: TcpListener,
        shutdown: impl Future<Output = ()>,
    ) -> io::Result<()> {
        self.check_address(listener.local_addr()?)?;
        let mut protocol = http1::Builder::new();
        protocol
            .timer(TokioTimer::new())
            .header_read_timeout(self.client_timeout)
            .max_header_size(HEAD_BYTES)
            .max_buf_size(HEAD_BYTES);
        // The usual queue of 128 overflows in a burst, and a client that it drops waits a second.
        let _ = SockRef::from(&listener).listen(MAX_CONNECTIONS as i32);
        let (mut connections, graceful) = (Connections::new(), GracefulShutdown::new());
        let accepting = async {
            loop {
                // Unlike tokio's `accept`, this one waits out errors such as having no file descriptors.
                let (socket, _) = Listener::accept(&mut listener).await;
                let connection = connections.add().await;
                // Events are small and must not wait for each other. Failing only makes them slower.
                let _ = socket.set_nodelay(true);
                let mut socket = TimeoutWriter::new(socket);
                socket.set_timeout(Some(self.client_timeout));
                // A copy for each connection, so that cores do not contend for one reference count.
                let serving = Arc::new((self.clone(), connection.clone()));
                let service = service_fn(move |request| {
                    let serving = serving.clone();
                    async move {
                        let (http, connection) = &*serving;
                        Ok::<_, Infallible>(http.route(request, connection).await)
                    }
                });
                let served = graceful
                    .watch(protocol.serve_connection(TokioIo::new(Box::pin(socket)), service));
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        ended = repoll::in_place(served) => if let Err(error) = ended {
                            tracing::debug!(%error, "a connection failed");
                        },
                        () = connection.evicted() => {}
                    }
                });
            }
        };
        tokio::select! {
            () = accepting => {}
            () = shutdown => {}
        }
        drop(listener);
        let closed = tokio::spawn(graceful.shutdown());
        self.drain().await;
        let _ = tokio::time::timeout(LAST_WRITE_TIME, closed).await;
        Ok(())
    }

    /// Whether [`serve`](Self::serve) would accept this address, for checking before it is bound.
    ///
    /// # Errors
    /// When other machines can reach it and there is no authentication.
    pub fn check_address(&self, address: SocketAddr) -> io::Result<()> {
        if self.authenticator.is_some() || is_loopback(address.ip()) {
            return Ok(());
        }
        let message =
            format!("{address} can be reached from other machines, so it needs authentication");
        Err(io::Error::new(io::ErrorKind::PermissionDenied, message))
    }

    async fn route(&self, request: Request<Incoming>, connection: &Connection) -> Response {
        match request.uri().path().trim_end_matches('/') {
            PATH => self.respond(request, Some(connection)).await,
            "/health" => "ok\n".into_response(),
            #[cfg(feature = "oauth")]
            path if let Some(protected) = &self.protected
                && protected.metadata_paths().iter().any(|own| own == path) =>
            {
                protected.metadata(&request.into_parts().0)
            }
            _ => Rejection::new(StatusCode::NOT_FOUND, format!("the MCP endpoint is {PATH}"))
                .into_response(),
        }
    }
}
