//! Starting the servers in `programs/`, and watching them from outside.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;

use crate::Transport;

#[derive(Clone, Copy)]
pub enum Kind {
    Ours,
    Rmcp,
}

pub struct Process(pub Child);

impl Process {
    /// With `listed_tools`, it offers that many made-up tools instead of the workloads'.
    pub fn start(kind: Kind, transport: Transport, listed_tools: Option<usize>) -> Self {
        let program = match (kind, transport) {
            (Kind::Ours, _) => "mcp-ours",
            (Kind::Rmcp, Transport::Stdio { .. }) => "mcp-rmcp-stdio",
            (Kind::Rmcp, Transport::Http { .. }) => "mcp-rmcp-http",
        };
        let mut command = Command::new(std::env::current_exe().unwrap().with_file_name(program));
        command
            .arg("serve")
            .envs(listed_tools.map(|count| ("BENCH_LISTED_TOOLS", count.to_string())));
        match transport {
            Transport::Stdio { .. } => command.stdin(Stdio::piped()).stdout(Stdio::piped()),
            Transport::Http { .. } => command
                .args(["--http", "127.0.0.1:0"])
                .stderr(Stdio::piped()),
        };
        Self(command.spawn().expect("benches/run builds the servers"))
    }

    /// Where an HTTP server says that it listens.
    pub fn address(&mut self) -> String {
        let line = BufReader::new(self.0.stderr.as_mut().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        line.split('/').nth(2).expect(&line).into()
    }

    /// Of all its threads, in the kernel too.
    pub fn cpu_time(&self) -> Duration {
        clock_getcpuclockid(Pid::from_raw(self.0.id() as i32))
            .unwrap()
            .now()
            .unwrap()
            .into()
    }

    pub fn peak_megabytes(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id())).unwrap();
        let line = status
            .lines()
            .find(|line| line.starts_with("VmHWM"))
            .unwrap();
        line.split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<f64>()
            .unwrap()
            / 1024.0
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
