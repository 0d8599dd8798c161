//! An MCP server over stdio for the importer's tests. It lists the tools in the JSON file that it is
//! given, two to a page, and answers each call as its arguments dictate. If the file holds an object,
//! that has the result for each cursor instead, and `first` for none.
//!
//! A second argument says what it does at `server/discover`: `modern` answers and `exit` exits.
//! Without one it reports an unknown method.

use std::io::{BufRead, Write};

use serde_json::{Value, json};

const PAGE: usize = 2;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args()
        .nth(1)
        .ok_or("usage: scripted_server TOOLS.json")?;
    let mut tools: Value = serde_json::from_slice(&std::fs::read(path)?)?;
    let at_probe = std::env::args().nth(2).unwrap_or_default();
    let (mut calls, mut cancellations) = (0, 0);
    for line in std::io::stdin().lock().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let (params, arguments) = (&request["params"], &request["params"]["arguments"]);
        let result = match request["method"].as_str().unwrap_or_default() {
            "server/discover" if at_probe == "exit" => return Ok(()),
            "server/discover" if at_probe == "modern" => Some(json!({
                "resultType": "complete",
                "supportedVersions": ["2026-07-28"],
                "capabilities": { "tools": {} },
                "ttlMs": 0,
                "cacheScope": "private",
            })),
            "tools/call" if arguments["ask"].is_object() && params["requestState"].is_null() => {
                let form = json!({ "type": "object", "properties": arguments["ask"] });
                let question = json!({ "method": "elicitation/create", "params": { "message": "Pay 5?", "requestedSchema": form } });
                Some(
                    json!({ "resultType": "input_required", "inputRequests": { "q": question }, "requestState": "asked" }),
                )
            }
            "initialize" => Some(json!({
                "protocolVersion": params["protocolVersion"],
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "scripted", "version": "1" },
            })),
            "tools/list" if tools.is_object() => tools
                .get(params["cursor"].as_str().unwrap_or("first"))
                .cloned(),
            "tools/list" => {
                let tools = tools.as_array().ok_or("the tools must be an array")?;
                let start: usize = params["cursor"].as_str().unwrap_or("0").parse()?;
                let end = tools.len().min(start + PAGE);
                let next = (end < tools.len()).then(|| end.to_string());
                Some(json!({ "tools": tools[start..end], "nextCursor": next }))
            }
            "tools/call" if arguments["exit"] == true => return Ok(()),
            "tools/call" if arguments["hang"] == true => continue,
            "tools/call" if arguments["line"].is_string() => {
                let line = arguments["line"].as_str().unwrap_or_default();
                let line = line.replace("ID", &request["id"].to_string());
                // One byte for each character, so that a test can send any bytes.
                let bytes: Vec<_> = line.chars().map(|c| c as u8).chain([b'\n']).collect();
                std::io::stdout().write_all(&bytes)?;
                continue;
            }
            "tools/call" if arguments["relist"].is_array() => {
                tools = arguments["relist"].clone();
                let notice =
                    json!({ "jsonrpc": "2.0", "method": "notifications/tools/list_changed" });
                writeln!(std::io::stdout(), "{notice}")?;
                Some(json!({ "content": [] }))
            }
            "tools/call" if arguments["raw"].is_string() => {
                Some(arguments["raw"].as_str().unwrap_or_default().parse()?)
            }
            "tools/call" => {
                calls += 1;
                let seen = json!({
                    "name": params["name"],
                    "arguments": arguments,
                    "answers": params["inputResponses"],
                    "calls": calls,
                    "cancellations": cancellations,
                    "pid": std::process::id(),
                    "env": std::env::vars().collect::<std::collections::BTreeMap<_, _>>(),
                });
                Some(
                    arguments
                        .get("result")
                        .cloned()
                        .unwrap_or(json!({ "content": [], "structuredContent": seen })),
                )
            }
            "notifications/cancelled" => {
                cancellations += 1;
                continue;
            }
            _ if request["id"].is_null() => continue,
            _ => None,
        };
        let (key, value) = match result {
            Some(result) => ("result", result),
            None => (
                "error",
                json!({ "code": -32601, "message": "unknown method" }),
            ),
        };
        writeln!(
            std::io::stdout(),
            "{}",
            json!({ "jsonrpc": "2.0", "id": request["id"], key: value })
        )?;
    }
    Ok(())
}
