//! Starting the servers, and watching them from outside.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;

use crate::clients::Era;
use crate::rows::{Row, Setup, Transport};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Ours,
    Rmcp,
    Turbomcp,
}

impl Kind {
    /// turbomcp is timed on calls alone, in the one revision that it knows.
    pub fn runs(self, row: &Row, era: Era) -> bool {
        self != Self::Turbomcp || (era == Era::Legacy && row.setup == Setup::Plain)
    }

    pub fn needs_session(self) -> bool {
        self == Self::Turbomcp
    }
}

pub struct Process {
    pub kind: Kind,
    pub child: Child,
}

impl Process {
    pub fn start(kind: Kind, row: &Row) -> Self {
        let program = match (kind, row.setup, row.transport) {
            (Kind::Ours, Setup::StartingMany, _) => "mcp-ours-many",
            (Kind::Ours, ..) => "mcp-ours",
            (Kind::Rmcp, Setup::StartingMany, _) => "mcp-rmcp-many",
            (Kind::Rmcp, Setup::Hook | Setup::Log, _) => "mcp-rmcp-watched",
            (Kind::Rmcp, _, Transport::Stdio { .. }) => "mcp-rmcp-stdio",
            (Kind::Rmcp, _, Transport::Http { .. }) => "mcp-rmcp-http",
            (Kind::Turbomcp, ..) => "mcp-turbomcp",
        };
        let mut command = Command::new(std::env::current_exe().unwrap().with_file_name(program));
        command.arg("serve");
        match row.setup {
            Setup::Plain | Setup::Extra | Setup::StartingMany => &mut command,
            Setup::Hook => command.env("BENCH_HOOK", "1"),
            Setup::Log => command.args(["--log", "info"]).stderr(Stdio::null()),
            Setup::ListingMany => command.env("BENCH_LISTED_TOOLS", "200"),
        };
        match row.transport {
            Transport::Stdio { .. } => command.stdin(Stdio::piped()).stdout(Stdio::piped()),
            Transport::Http { .. } => command
                .args(["--http", "127.0.0.1:0"])
                .stderr(Stdio::piped()),
        };
        // Held to one core, a runtime would start one worker, and never pay to wake another.
        if matches!(row.transport, Transport::Http { pause, .. } if !pause.is_zero()) {
            command.env("TOKIO_WORKER_THREADS", "2");
        }
        let child = command.spawn().expect("benches/run builds the servers");
        Self { kind, child }
    }

    /// Where an HTTP server says that it listens.
    pub fn address(&mut self) -> String {
        let line = BufReader::new(self.child.stderr.as_mut().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        line.split('/').nth(2).expect(&line).into()
    }

    /// Of all its threads, in the kernel too.
    pub fn cpu_time(&self) -> Duration {
        clock_getcpuclockid(Pid::from_raw(self.child.id() as i32))
            .unwrap()
            .now()
            .unwrap()
            .into()
    }

    pub fn peak_megabytes(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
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
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
