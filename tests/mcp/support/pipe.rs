//! A client on a server's standard input and output.

use std::fmt::Display;
use std::io::Write;
use std::process::Command;
use std::sync::mpsc::{Receiver, RecvTimeoutError};

use serde_json::Value;

use super::{PATIENCE, Process, fixture, initialize, lines_of};

pub struct Pipe {
    pub process: Process,
    output: Receiver<String>,
}

impl Pipe {
    pub fn to(mut command: Command) -> Self {
        let mut process = Process::start(&mut command);
        let output = lines_of(process.child.stdout.take().unwrap(), 1);
        Self { process, output }
    }

    pub fn new() -> Self {
        Self::to(fixture(&["serve"]))
    }

    pub fn legacy(version: &str, capabilities: Value) -> Self {
        let mut pipe = Self::new();
        assert_eq!(
            pipe.ask(initialize(version, capabilities))["result"]["protocolVersion"],
            version
        );
        pipe.send(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        pipe
    }

    pub fn send(&mut self, message: impl Display) {
        self.send_bytes(format!("{message}\n").as_bytes());
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.process
            .child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(bytes)
            .unwrap();
    }

    pub fn line(&self) -> String {
        self.output
            .recv_timeout(PATIENCE)
            .expect("a message from the server")
    }

    pub fn next(&self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }

    pub fn ask(&mut self, message: impl Display) -> Value {
        self.send(message);
        self.next()
    }

    /// Closes the input, and returns what the server sends before it exits with success.
    pub fn finish(mut self) -> Vec<Value> {
        drop(self.process.child.stdin.take());
        let mut rest = Vec::new();
        loop {
            match self.output.recv_timeout(PATIENCE) {
                Ok(line) => rest.push(serde_json::from_str(&line).unwrap()),
                Err(RecvTimeoutError::Timeout) => panic!("the server did not exit"),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        assert!(self.process.exit().success());
        rest
    }
}
