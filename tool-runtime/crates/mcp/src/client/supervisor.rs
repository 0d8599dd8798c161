//! Keeps a server running: one that stops is started again, less eagerly each time.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::sync::{SetOnce, watch};
use tokio::time::{Instant, sleep};

use super::link::Link;
use super::server::Server;
use super::transport::{Session, start};

/// Also how long a server must run for its earlier stops to be forgotten.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(LONGEST_PAUSE)
    .without_max_times();

pub(super) enum Status {
    /// The latest session. If it has ended, another is on its way.
    Started(Arc<Link>),
    /// Why the latest attempt to start the server failed.
    Failed(String),
}

/// Runs until `stop` is set and the server is gone.
pub(super) async fn supervise(
    server: Server,
    mut session: Session,
    status: watch::Sender<Status>,
    stop: Arc<SetOnce<()>>,
) {
    let mut pauses = PAUSES.build();
    loop {
        let (started, cancellation) = (Instant::now(), session.cancellation_token());
        let mut ended = std::pin::pin!(session.waiting());
        tokio::select! {
            biased;
            _ = stop.wait() => {
                cancellation.cancel();
                let _ = ended.await;
                return;
            }
            _ = &mut ended => {}
        }
        tracing::warn!(
            server = server.name,
            "an imported MCP server has stopped; starting it again"
        );
        if started.elapsed() >= LONGEST_PAUSE {
            pauses = PAUSES.build();
        }
        session = tokio::select! {
            biased;
            _ = stop.wait() => return,
            session = restart(&server, &mut pauses, &status) => session,
        };
    }
}

async fn restart(
    server: &Server,
    pauses: &mut impl Iterator<Item = Duration>,
    status: &watch::Sender<Status>,
) -> Session {
    loop {
        sleep(pauses.next().unwrap_or(LONGEST_PAUSE)).await;
        match start(server).await {
            Ok((session, link, _)) => {
                // It may have come back as another version.
                link.list_changed.notify_one();
                status.send_replace(Status::Started(Arc::new(link)));
                return session;
            }
            Err(reason) => {
                tracing::warn!(
                    server = server.name,
                    reason,
                    "an imported MCP server did not start again"
                );
                status.send_replace(Status::Failed(reason));
            }
        }
    }
}
