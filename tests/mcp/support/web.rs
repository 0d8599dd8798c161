//! A client on a server's HTTP endpoint.

use std::io::{BufRead, BufReader, Lines};
use std::process::Command;

use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};
use ureq::{Agent, BodyReader};

use super::{PATIENCE, Process, fixture, initialize};

pub struct Web {
    pub process: Process,
    pub url: String,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    lines: Lines<BufReader<BodyReader<'static>>>,
}

impl Web {
    pub fn at(command: &mut Command) -> Self {
        let process = Process::start(command);
        let url = process
            .logged("Serving MCP at")
            .rsplit(' ')
            .next()
            .unwrap()
            .into();
        Self { process, url }
    }

    pub fn command(options: &[&str]) -> Command {
        fixture(&[&["serve", "--http", "127.0.0.1:0"], options].concat())
    }

    pub fn new(options: &[&str]) -> Self {
        Self::at(&mut Self::command(options))
    }

    pub fn address(&self) -> &str {
        self.url
            .trim_start_matches("http://")
            .trim_end_matches("/mcp")
    }

    /// Sends the headers that the message calls for, unless `headers` replaces them.
    pub fn post(&self, message: &Value, headers: &[(&str, &str)]) -> Reply {
        let mut all = vec![
            ("content-type", "application/json"),
            ("accept", "application/json, text/event-stream"),
        ];
        if let Some(version) =
            message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str()
        {
            all.extend([
                ("mcp-protocol-version", version),
                ("mcp-method", message["method"].as_str().unwrap()),
            ]);
            all.extend(
                message["params"]["name"]
                    .as_str()
                    .or(message["params"]["uri"].as_str())
                    .map(|name| ("mcp-name", name)),
            );
        }
        all.retain(|(name, _)| headers.iter().all(|(given, _)| given != name));
        self.send(
            "POST",
            "/mcp",
            &[&all, headers].concat(),
            message.to_string(),
        )
    }

    pub fn ask(&self, message: &Value) -> Value {
        self.post(message, &[]).message()
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: String) -> Reply {
        let request = Request::builder()
            .method(method)
            .uri(format!("http://{}{path}", self.address()));
        let request = headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, *value)
        });
        let config = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(PATIENCE));
        let agent = config.build().new_agent();
        let response = if body.is_empty() {
            agent.run(request.body(()).unwrap())
        } else {
            agent.run(request.body(body).unwrap())
        };
        let (head, body) = response.unwrap().into_parts();
        Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            lines: BufReader::new(body.into_reader()).lines(),
        }
    }

    /// The id of a new legacy session, whose client can ask its user.
    pub fn session(&self, headers: &[(&str, &str)]) -> String {
        let reply = self.post(
            &initialize("2025-11-25", json!({ "elicitation": {} })),
            headers,
        );
        reply.headers["mcp-session-id"].to_str().unwrap().into()
    }
}

impl Reply {
    pub fn message(&mut self) -> Value {
        self.next().expect("a message from the server")
    }
}

/// The JSON body, or each event of a stream.
impl Iterator for Reply {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let line = self
            .lines
            .by_ref()
            .map(Result::unwrap)
            .find(|line| !line.is_empty() && !line.starts_with(':'))?;
        Some(serde_json::from_str(line.trim_start_matches("data:")).unwrap())
    }
}
