//! Keeps a registry in step with a server's list of tools.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::SubscriptionFilter;
use tokio::time::{sleep, timeout};
use tool_runtime_core::{Registry, Tool};

use super::connection::Connection;
use super::link::Link;
use super::supervisor::Status;
use super::tool::Listed;
use super::{listing, tool};

/// The least time between two listings, however often a server announces a change.
const PAUSE: Duration = Duration::from_millis(100);
/// The time before a failed listing, or a subscription that ended, is tried again.
const RETRY_PAUSE: Duration = Duration::from_secs(5);

pub(super) struct Follower<'a> {
    pub connection: Arc<Connection>,
    /// The server's tools as it last listed them.
    pub known: Vec<Listed>,
    pub registry: &'a Registry,
    pub is_wanted: &'a (dyn Fn(&Tool) -> bool + Sync),
}

impl Follower<'_> {
    /// Runs until the connection is closed.
    pub(super) async fn run(mut self) {
        let mut status = self.connection.status.clone();
        loop {
            let link = match &*status.borrow_and_update() {
                Status::Started(link) => Some(link.clone()),
                Status::Failed(_) => None,
            };
            let following = async {
                if let Some(link) = &link {
                    tokio::join!(subscribe(link), self.list_after_changes(link));
                }
                std::future::pending().await
            };
            let changed = tokio::select! {
                changed = status.changed() => changed,
                never = following => never,
            };
            if changed.is_err() {
                return;
            }
        }
    }

    async fn list_after_changes(&mut self, link: &Link) {
        let connection = self.connection.clone();
        let server = &connection.server;
        loop {
            link.list_changed.notified().await;
            match timeout(server.start_timeout, listing::list(&link.peer)).await {
                // Half a list would take the other half's tools away.
                Ok(Ok(listing)) if listing.cut_short.is_none() => {
                    let made = tool::all(listing, &connection).into_iter();
                    let warn = |failure| tracing::warn!("{failure}");
                    self.replace(made.filter_map(|made| made.map_err(warn).ok()).collect());
                    sleep(PAUSE).await;
                }
                _ => {
                    tracing::warn!(
                        server = server.name,
                        "an imported MCP server did not list its tools again"
                    );
                    sleep(RETRY_PAUSE).await;
                    link.list_changed.notify_one();
                }
            }
        }
    }

    /// Tools that did not change are left alone, and so keep their rate limits and caches.
    fn replace(&mut self, listed: Vec<Listed>) {
        let by_name = |old: Listed| (old.tool.name().to_owned(), old);
        let mut known: HashMap<_, _> = self.known.drain(..).map(by_name).collect();
        for new in &listed {
            let is_due = known.remove(new.tool.name()).is_none_or(|old| {
                let is_same =
                    old.own_name == new.own_name && old.tool.definition() == new.tool.definition();
                !is_same && self.withdraw(&old.tool)
            });
            if is_due
                && (self.is_wanted)(&new.tool)
                && let Err(error) = self.registry.register(new.tool.clone())
            {
                tracing::warn!("cannot import {}: {error}", new.tool);
            }
        }
        for gone in known.values() {
            self.withdraw(&gone.tool);
        }
        self.known = listed;
    }

    /// Removes a tool of this server, and never another's that has its name.
    fn withdraw(&self, tool: &Tool) -> bool {
        let registered = self.registry.get(tool.name());
        registered.is_ok_and(|registered| registered.to_string() == tool.to_string())
            && self.registry.unregister(tool.name()).is_some()
    }
}

/// In revision 2026-07-28 a server announces changes only to those who ask.
async fn subscribe(link: &Link) {
    let info = link.peer.peer_info();
    let announces = info.and_then(|info| info.capabilities.tools.as_ref()?.list_changed);
    if !link.is_modern || announces != Some(true) {
        return;
    }
    loop {
        let filter = SubscriptionFilter::builder().tools_list_changed().build();
        if let Ok(mut changes) = link.peer.listen(filter).await {
            // The list may have changed while nobody was listening.
            link.list_changed.notify_one();
            while let Ok(Some(_)) = changes.next().await {
                link.list_changed.notify_one();
            }
        }
        sleep(RETRY_PAUSE).await;
    }
}
