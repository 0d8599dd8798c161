//! A server, and whichever session with it is live.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{SetOnce, watch};

use super::link::Link;
use super::listing::Listing;
use super::server::Server;
use super::supervisor::{Status, supervise};
use super::transport::start;

/// How long a call waits for a server that is being started again.
const RESTART_WAIT: Duration = Duration::from_secs(10);

pub(super) struct Connection {
    pub server: Server,
    pub status: watch::Receiver<Status>,
    stop: Arc<SetOnce<()>>,
}

impl Connection {
    /// Connects and lists the server's tools. An error is the reason, with secrets blanked out.
    pub(super) async fn open(server: Server) -> Result<(Self, Listing), String> {
        let (session, link, listing) = start(&server).await?;
        let (reporter, status) = watch::channel(Status::Started(Arc::new(link)));
        let stop = Arc::new(SetOnce::new());
        tokio::spawn(supervise(server.clone(), session, reporter, stop.clone()));
        let connection = Self {
            server,
            status,
            stop,
        };
        Ok((connection, listing))
    }

    /// The session to call through, or why there is none.
    pub(super) async fn link(&self) -> Result<Arc<Link>, String> {
        if let Status::Started(link) = &*self.status.borrow()
            && link.is_open()
        {
            return Ok(link.clone());
        }
        Box::pin(self.next_link()).await
    }

    async fn next_link(&self) -> Result<Arc<Link>, String> {
        let mut status = self.status.clone();
        let settled = status.wait_for(|status| match status {
            Status::Started(link) => link.is_open(),
            Status::Failed(_) => true,
        });
        // A call that times out cannot say that it was never sent, so this gives up first.
        let patience = self
            .server
            .call_timeout
            .map_or(RESTART_WAIT, |time| RESTART_WAIT.min(time / 2));
        match tokio::time::timeout(patience, settled).await {
            Ok(Ok(status)) => match &*status {
                Status::Started(link) => Ok(link.clone()),
                Status::Failed(reason) => {
                    Err(format!("it stopped, and did not start again: {reason}"))
                }
            },
            Ok(Err(_)) => Err("it has been closed".into()),
            Err(_) => Err("it stopped, and is being started again".into()),
        }
    }

    /// Fails the calls under way and waits until a child and its own children are gone.
    pub(super) async fn close(&self) {
        let _ = self.stop.set(());
        // The supervisor holds the sender until it has finished.
        let _ = self.status.clone().wait_for(|_| false).await;
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = self.stop.set(());
    }
}
