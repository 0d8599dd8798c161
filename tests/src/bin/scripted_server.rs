//! An MCP server over stdio for the importer's tests. It lists the tools in the JSON file that it is
//! given, two to a page, and answers each call as its arguments dictate.

use std::io::{BufRead, Write};

use serde_json::{Value, json};

const PAGE: usize = 2;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args()
        .nth(1)
        .ok_or("usage: scripted_server TOOLS.json")?;
    let tools: Vec<Value> = serde_json::from_slice(&std::fs::read(path)?)?;
    let (mut calls, mut cancellations) = (0, 0);
    for line in std::io::stdin().lock().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let (params, arguments) = (&request["params"], &request["params"]["arguments"]);
        let result = match request["method"].as_str().unwrap_or_default() {
            "initialize" => Some(json!({
                "protocolVersion": params["protocolVersion"],
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "scripted", "version": "1" },
            })),
            "tools/list" => {
                let start: usize = params["cursor"].as_str().unwrap_or("0").parse()?;
                let end = tools.len().min(start + PAGE);
                let next = (end < tools.len()).then(|| end.to_string());
                Some(json!({ "tools": tools[start..end], "nextCursor": next }))
            }
            "tools/call" if arguments["exit"] == true => return Ok(()),
            "tools/call" if arguments["hang"] == true => continue,
            "tools/call" => {
                calls += 1;
                let seen = json!({
                    "name": params["name"],
                    "arguments": arguments,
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
