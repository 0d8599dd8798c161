//! Asks before a session first contacts a host, since even a GET can carry data out in its URL.

use std::time::{Duration, SystemTime};

use tool_runtime::{Scope, ToolContext, ToolError};

use crate::net::{Request, Safety};

/// Where the session's journal records the hosts that were approved.
const JOURNAL_PREFIX: &str = "http_request/host/";
/// A session has no end, and the default one is shared by every run of the program.
const CONSENT_LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);

/// Asks one question that covers both the request, if it changes something, and the `host`, if
/// that needs consent and the session does not have it yet.
///
/// A read is named by its host and not its URL, because a redirect may differ when a call is repeated.
pub(super) async fn obtain(
    ctx: &ToolContext,
    request: &Request,
    host: Option<&str>,
) -> Result<(), ToolError> {
    let journal = ctx.journal(Scope::Session);
    let key = |host| format!("{JOURNAL_PREFIX}{host}");
    let is_recent = |given: SystemTime| given.elapsed().is_ok_and(|age| age < CONSENT_LIFETIME);
    let new_host = match host {
        Some(host) if !journal.get(&key(host)).await?.is_some_and(is_recent) => Some(host),
        _ => None,
    };
    let change = (request.safety != Safety::Safe).then(|| {
        let size = request.body.as_ref().map_or(0, String::len);
        format!(
            "Send {} {} with a body of {size} bytes",
            request.method, request.url
        )
    });
    let contact = new_host.map(|host| {
        format!(
            "Contact {host} in this session, for 12 hours. A request can carry private data to it"
        )
    });
    let terms: Vec<String> = change.into_iter().chain(contact).collect();
    if !terms.is_empty() {
        ctx.confirm(terms.join("\n")).await?;
    }
    match new_host {
        Some(host) => journal.put(&key(host), &SystemTime::now()).await,
        None => Ok(()),
    }
}
