//! `--import`.

use std::collections::HashMap;
use std::path::PathBuf;

use super::console::{note, printable};
use crate::mcp::client::{self, Imports, Server};
use crate::{RegistryBuilder, ToolError};

/// Adds the tools of the servers that `files` list, and warns of those that are left out.
pub(super) async fn add(
    mut tools: RegistryBuilder,
    files: &[PathBuf],
    variables: &HashMap<String, String>,
    approved: &[String],
) -> Result<(RegistryBuilder, Imports), ToolError> {
    let lookup = |name: &str| std::env::var(name).ok().or(variables.get(name).cloned());
    let mut servers = Vec::new();
    for file in files {
        servers.extend(Server::from_file_with(file, lookup).map_err(ToolError::from_error)?);
    }
    let imports = client::import(servers).await;
    let warn = |text: String| note(printable(&format!("warning: {text}")));
    for tool in imports.tools() {
        match tools.has(tool.name()) {
            true => warn(format!(
                "cannot import {tool}: this program has a tool of that name"
            )),
            false => tools = tools.register(tool),
        }
    }
    for failure in imports.failures() {
        warn(failure.to_string());
        // Approving a tool of a server that is down must not stop the other tools.
        for name in approved.iter().map(|name| name.trim()) {
            if failure.may_concern(name) && !tools.has(name) {
                tools = tools.unavailable(name, failure.to_string());
            }
        }
    }
    Ok((tools, imports))
}

/// Runs `work`, with `following` beside it for as long as that lasts.
pub(super) async fn beside<T>(
    following: Option<impl Future<Output = ()>>,
    work: impl Future<Output = T>,
) -> T {
    let mut work = std::pin::pin!(work);
    if let Some(following) = following {
        tokio::select! {
            outcome = &mut work => return outcome,
            () = following => {}
        }
    }
    work.await
}
