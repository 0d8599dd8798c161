//! A server's list of tools. What is odd about one tool, page or cursor costs no other tool.

use std::collections::HashSet;

use rmcp::model::{
    ClientRequest, ListToolsRequest, ListToolsResult, PaginatedRequestParams, ServerResult, Tool,
};
use rmcp::{Peer, RoleClient, ServiceError};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tool_runtime_core::json::{Json, Node};

use super::message::member;
use super::transport::root_cause;

/// Stops a server whose cursors never end.
const MOST_PAGES: usize = 1_000;

#[derive(Default)]
pub(super) struct Listing {
    /// An entry that could not be read has an empty name.
    pub tools: Vec<Tool>,
    /// Why the list stops short of its end, if it does.
    pub cut_short: Option<String>,
}

/// Reads every page. It fails only if the first does.
pub(super) async fn list(peer: &Peer<RoleClient>) -> Result<Listing, String> {
    let mut listing = Listing::default();
    let (mut cursor, mut cursors, mut names) = (None, HashSet::new(), HashSet::new());
    for _ in 0..MOST_PAGES {
        let page = match (fetch(peer, cursor.clone()).await, cursor.as_deref()) {
            (Ok(page), _) => page,
            (Err(error), None) => {
                return Err(format!("it did not list its tools: {}", root_cause(&error)));
            }
            // MCP allows an empty cursor, but most servers that send one mean "no more".
            (Err(_), Some("")) => return Ok(listing),
            (Err(error), _) => {
                listing.cut_short = Some(root_cause(&error));
                return Ok(listing);
            }
        };
        let is_new = |tool: &Tool| names.insert(tool.name.clone());
        listing.tools.extend(page.tools.into_iter().filter(is_new));
        cursor = page.next_cursor.filter(|next| cursors.insert(next.clone()));
        if cursor.is_none() {
            return Ok(listing);
        }
    }
    listing.cut_short = Some(format!("it has more than {MOST_PAGES} pages"));
    Ok(listing)
}

/// rmcp's `list_tools` may answer from its cache.
async fn fetch(
    peer: &Peer<RoleClient>,
    cursor: Option<String>,
) -> Result<ListToolsResult, ServiceError> {
    let params = PaginatedRequestParams::default().with_cursor(cursor);
    let request = ClientRequest::ListToolsRequest(ListToolsRequest::with_param(params));
    match peer.send_request(request).await? {
        ServerResult::ListToolsResult(page) => Ok(page),
        _ => Err(ServiceError::UnexpectedResponse),
    }
}

/// A result as a page of tools, if it is one.
pub(super) fn page(result: Json<'_>) -> Option<ListToolsResult> {
    let unreadable = || Tool::new("", "", Map::new());
    let entries = result.get("tools")?.items();
    let tools = entries.map(|entry| tool(entry).unwrap_or_else(unreadable));
    let mut page = ListToolsResult::with_all_items(tools.collect());
    page.next_cursor = member(result, "nextCursor").and_then(|cursor| match cursor.node() {
        Node::Int(number) => Some(number.to_string()),
        _ => cursor.as_str().map(str::to_owned),
    });
    Some(page)
}

fn tool(entry: Json<'_>) -> Option<Tool> {
    let text = entry.to_string();
    serde_json::from_str(&text)
        .ok()
        .or_else(|| without_odd_members(serde_json::from_str(&text).ok()?))
}

fn without_odd_members(mut entry: Map<String, Value>) -> Option<Tool> {
    for key in ["inputSchema", "outputSchema"] {
        if let Some(Ok(schema)) = entry.get(key).and_then(Value::as_str).map(str::parse) {
            entry[key] = schema;
        }
    }
    if let Some(Value::Object(hints)) = entry.get_mut("annotations") {
        hints.retain(|name, hint| match name.as_str() {
            "title" => hint.is_string(),
            // In doubt, a tool is destructive.
            "destructiveHint" if !hint.is_null() => {
                *hint = (*hint != false && *hint != "false").into();
                true
            }
            _ => hint.is_boolean(),
        });
    }
    entry.retain(|key, value| {
        let mut alone = json!({ "name": "", "inputSchema": {} });
        alone[key] = value.clone();
        Tool::deserialize(alone).is_ok()
    });
    entry.entry("inputSchema").or_insert(json!({}));
    Tool::deserialize(Value::Object(entry)).ok()
}
