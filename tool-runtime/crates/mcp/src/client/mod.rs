//! Imports other MCP servers' tools into a registry.
//!
//! ```no_run
//! use tool_runtime::mcp::client::{Server, import};
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! let files = Server::stdio("files", "mcp-server-filesystem", ["/srv/notes"]);
//! let imports = import([files]).await;
//! for failure in imports.failures() {
//!     eprintln!("{failure}");
//! }
//! let registry = tool_runtime::Registry::builder().register_many(imports.tools()).build()?;
//! let listing = registry.call("files_list_directory", r#"{"path":"/srv/notes"}"#).await?;
//! imports.close().await;
//! # Ok(()) }
//! ```

mod child;
mod config;
mod connection;
mod error;
mod follow;
mod http;
mod link;
mod listing;
mod message;
mod names;
mod pipe;
mod questions;
mod result;
mod server;
mod supervisor;
mod tool;
mod transport;

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;

use connection::Connection;
pub use error::ImportError;
use follow::Follower;
use listing::Listing;
pub use server::Server;
use tool::Listed;
use tool_runtime_core::{Registry, Tool};

/// Connects to all `servers` at once and makes a tool, named `server_tool`, of each of theirs.
///
/// A server or tool that fails is left out and listed in [`Imports::failures`].
pub async fn import(servers: impl IntoIterator<Item = Server>) -> Imports {
    let open = |server: Server| async { (server.name.clone(), Connection::open(server).await) };
    let mut imports = Imports::default();
    for (server, opened) in join_all(servers.into_iter().map(open)).await {
        match opened {
            Ok((connection, listed)) => imports.add(Arc::new(connection), listed),
            Err(reason) => imports
                .failures
                .push(ImportError::of_server(&server, None, reason)),
        }
    }
    imports
}

/// Imported tools, and the servers behind them.
///
/// Dropping this leaves the tools working; a server is then stopped when its last tool is dropped.
#[derive(Default)]
#[must_use]
pub struct Imports {
    connections: Vec<(Arc<Connection>, Vec<Listed>)>,
    tools: BTreeMap<String, Tool>,
    failures: Vec<ImportError>,
}

impl Imports {
    fn add(&mut self, connection: Arc<Connection>, listing: Listing) {
        let mut kept = Vec::new();
        for made in tool::all(listing, &connection) {
            let added = made.and_then(|listed| match self.tools.get(listed.tool.name()) {
                Some(first) => Err(ImportError::of_server(
                    &connection.server.name,
                    Some(&listed.own_name),
                    format!("{first} has the same name"),
                )),
                None => Ok(listed),
            });
            match added {
                Ok(listed) => {
                    self.tools
                        .insert(listed.tool.name().into(), listed.tool.clone());
                    kept.push(listed);
                }
                Err(failure) => self.failures.push(failure),
            }
        }
        self.connections.push((connection, kept));
    }

    /// The tools, for `register_many` on a builder or on a registry that is already in use.
    pub fn tools(&self) -> impl Iterator<Item = Tool> {
        self.tools.values().cloned()
    }

    /// Adds, replaces and removes tools in `registry` as their servers' lists change, until the
    /// future is dropped or these imports are closed. Only tools that pass `is_wanted` are added.
    pub fn follow<F: Fn(&Tool) -> bool + Send + Sync>(
        &self,
        registry: &Registry,
        is_wanted: F,
    ) -> impl Future<Output = ()> + Send + use<F> {
        let (connections, registry) = (self.connections.clone(), registry.clone());
        async move {
            let followers = connections.into_iter().map(|(connection, known)| Follower {
                connection,
                known,
                registry: &registry,
                is_wanted: &is_wanted,
            });
            let running: Vec<_> = followers.map(Follower::run).collect();
            join_all(running).await;
        }
    }

    /// Each server and tool that was left out, and why.
    pub fn failures(&self) -> &[ImportError] {
        &self.failures
    }

    /// Ends every session and waits for every child to exit. Their tools fail from then on.
    pub async fn close(self) {
        join_all(
            self.connections
                .iter()
                .map(|(connection, _)| connection.close()),
        )
        .await;
    }
}

impl std::fmt::Debug for Imports {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Imports")
            .field("tools", &self.tools.keys())
            .field("failures", &self.failures)
            .finish_non_exhaustive()
    }
}
