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

mod config;
mod connection;
mod error;
mod http;
mod names;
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
pub use server::Server;
use tool_runtime_core::Tool;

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
    connections: Vec<Arc<Connection>>,
    tools: BTreeMap<String, Tool>,
    failures: Vec<ImportError>,
}

impl Imports {
    fn add(&mut self, connection: Arc<Connection>, listed: Vec<rmcp::model::Tool>) {
        let server = &connection.server;
        // A misspelled exclusion would otherwise offer the tool unnoticed.
        for name in server.only.iter().flatten().chain(&server.except) {
            if !listed.iter().any(|tool| tool.name == *name) {
                let reason =
                    "it is named as one to include or exclude, but the server has no such tool";
                self.failures.push(ImportError::of_server(
                    &server.name,
                    Some(name),
                    reason.into(),
                ));
            }
        }
        let names = names::portable(&server.name, listed.iter().map(|tool| &*tool.name));
        let named = names.into_iter().zip(listed);
        for (name, listed) in named.filter(|(_, listed)| server.wants(&listed.name)) {
            let own_name = listed.name.clone();
            let made = match self.tools.get(&name) {
                Some(first) => Err(format!("{first} has the same name")),
                None => tool::imported(name.clone(), listed, &connection)
                    .map_err(|error| error.to_string()),
            };
            match made {
                Ok(tool) => drop(self.tools.insert(name, tool)),
                Err(reason) => self.failures.push(ImportError::of_server(
                    &server.name,
                    Some(&own_name),
                    reason,
                )),
            }
        }
        self.connections.push(connection);
    }

    /// The tools, for `register_many` on a builder or on a registry that is already in use.
    pub fn tools(&self) -> impl Iterator<Item = Tool> {
        self.tools.values().cloned()
    }

    /// Each server and tool that was left out, and why.
    pub fn failures(&self) -> &[ImportError] {
        &self.failures
    }

    /// Ends every session and waits for every child to exit. Their tools fail from then on.
    pub async fn close(self) {
        join_all(self.connections.iter().map(|connection| connection.close())).await;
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
