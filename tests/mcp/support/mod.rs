//! Starting the fixtures, and writing messages for them.

mod mounted;
mod pipe;
mod web;

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use serde_json::{Value, json};

pub use mounted::Mounted;
pub use pipe::Pipe;
pub use web::Web;

/// Only a test that is failing waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn fixture(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cli-fixture"));
    command.args(arguments).env("TOOL_RUNTIME_STORE", "memory");
    command
        .env_remove("TOOL_RUNTIME_TOKENS")
        .env_remove("TOOL_RUNTIME_LOG");
    command
}

pub fn conformance_server(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_conformance-server"));
    command.args(arguments);
    command
}

/// A child that is killed when the test ends.
pub struct Process {
    pub child: Child,
    log: Mutex<Receiver<String>>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let log = lines_of(child.stderr.take().unwrap(), 1000);
        Self {
            child,
            log: log.into(),
        }
    }

    /// Waits for a line of standard error that contains `text`.
    pub fn logged(&self, text: &str) -> String {
        loop {
            let line = self
                .log
                .lock()
                .unwrap()
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|_| panic!("{text:?} was never logged"));
            if line.contains(text) {
                return line;
            }
            eprintln!("{line}");
        }
    }

    pub fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn exit(&mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }

    #[cfg(target_os = "linux")]
    pub fn peak_megabytes(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = status
            .lines()
            .find(|line| line.starts_with("VmHWM"))
            .unwrap();
        line.split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<u64>()
            .unwrap()
            / 1024
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Reads at most `ahead` lines more than the test has taken.
fn lines_of(source: impl Read + Send + 'static, ahead: usize) -> Receiver<String> {
    let (send, lines) = sync_channel(ahead);
    std::thread::spawn(move || {
        BufReader::new(source)
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| send.send(line))
    });
    lines
}

pub fn request(id: u64, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
}

pub fn call(id: u64, name: &str, arguments: Value) -> Value {
    request(
        id,
        "tools/call",
        json!({ "name": name, "arguments": arguments }),
    )
}

pub fn initialize(version: &str, capabilities: Value) -> Value {
    let client = json!({ "name": "test", "version": "1" });
    request(
        0,
        "initialize",
        json!({ "protocolVersion": version, "capabilities": capabilities, "clientInfo": client }),
    )
}

pub fn cancel(id: u64) -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } })
}

/// A legacy client's response to an elicitation.
pub fn respond(question: &Value, action: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": question["id"], "result": { "action": action } })
}

pub trait Message: Sized {
    fn meta(self, key: &str, value: Value) -> Self;

    /// Repeats a modern call with the answer to what it asked.
    fn answering(self, asked: &Value, action: &str) -> Self;

    /// The text of a call's first content block.
    fn text(&self) -> &str;

    /// From a modern client that can ask its user.
    fn modern(self) -> Self {
        self.meta(
            "io.modelcontextprotocol/protocolVersion",
            json!("2026-07-28"),
        )
        .meta(
            "io.modelcontextprotocol/clientCapabilities",
            json!({ "elicitation": {} }),
        )
    }

    fn with_progress(self) -> Self {
        self.meta("progressToken", json!("p"))
    }
}

impl Message for Value {
    fn meta(mut self, key: &str, value: Value) -> Self {
        self["params"]["_meta"][key] = value;
        self
    }

    fn answering(mut self, asked: &Value, action: &str) -> Self {
        assert_eq!(asked["result"]["resultType"], "input_required", "{asked}");
        self["params"]["requestState"] = asked["result"]["requestState"].clone();
        let questions = asked["result"]["inputRequests"].as_object().unwrap();
        self["params"]["inputResponses"] = questions
            .keys()
            .map(|key| (key, json!({ "action": action })))
            .collect();
        self
    }

    fn text(&self) -> &str {
        self["result"]["content"][0]["text"]
            .as_str()
            .unwrap_or_else(|| panic!("no text in {self}"))
    }
}
