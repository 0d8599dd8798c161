//! The two servers, and watching them from outside.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use benches::our_tools;
use benches::rmcp_tools::RmcpTools;
use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;
use rmcp::ServiceExt;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};
use tool_runtime::{Definition, Registry, Tool, ToolError};

use crate::Transport;

const KIND: &str = "BENCH_SERVER";
const LISTED: &str = "BENCH_LISTED_TOOLS";

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Ours,
    Rmcp,
}

pub struct Process(pub Child);

impl Process {
    /// With `listed_tools`, it offers that many made-up tools instead of the workloads'.
    pub fn start(kind: Kind, transport: Transport, listed_tools: Option<usize>) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .arg("serve")
            .env(KIND, format!("{kind:?}"))
            .envs(listed_tools.map(|count| (LISTED, count.to_string())));
        match transport {
            Transport::Stdio { .. } => command.stdin(Stdio::piped()).stdout(Stdio::piped()),
            Transport::Http { .. } => command
                .args(["--http", "127.0.0.1:0"])
                .stderr(Stdio::piped()),
        };
        Self(command.spawn().unwrap())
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

pub fn run_if_asked() -> Option<ExitCode> {
    let listed = std::env::var(LISTED)
        .ok()
        .map(|count| (0..count.parse().unwrap()).map(made_up));
    if std::env::var(KIND).ok()? == "Rmcp" {
        serve_rmcp(listed).unwrap();
        return Some(ExitCode::SUCCESS);
    }
    Some(tool_runtime::cli::main(match listed {
        Some(definitions) => {
            Registry::builder().register_many(definitions.map(|definition| {
                Tool::from_fn(definition, async |_: Value| Ok::<_, ToolError>(0))
            }))
        }
        None => our_tools::builder(),
    }))
}

fn made_up(number: usize) -> Definition {
    Definition::new(
        format!("find_records_{number}"),
        "Finds the records that match a query.",
    )
    .with_input_schema(json!({
        "type": "object",
        "properties": {
            "query": { "type": "string", "description": "What to look for." },
            "limit": { "type": "integer", "minimum": 1, "maximum": 100 },
            "exact": { "type": "boolean" },
        },
        "required": ["query"],
    }))
}

/// One shared handler, non-blocking pipes, stateless JSON responses and a current-thread runtime.
#[tokio::main(flavor = "current_thread")]
async fn serve_rmcp(listed: Option<impl Iterator<Item = Definition>>) -> anyhow::Result<()> {
    let mut tools = RmcpTools::default();
    if let Some(definitions) = listed {
        let template = std::mem::take(&mut tools.router)
            .into_iter()
            .next()
            .unwrap();
        for Definition {
            name,
            description,
            input_schema,
            ..
        } in definitions
        {
            let mut route = template.clone();
            route.attr = rmcp::model::Tool::new(
                name,
                description,
                input_schema.as_object().unwrap().clone(),
            );
            tools.router.add_route(route);
        }
    }
    if !std::env::args().any(|argument| argument == "--http") {
        tools
            .serve(rmcp::transport::io::stdio_pipes())
            .await?
            .waiting()
            .await?;
        return Ok(());
    }
    let tools = Arc::new(tools);
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let service = StreamableHttpService::new(
        move || Ok(tools.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    eprintln!("Serving MCP at http://{}/mcp", listener.local_addr()?);
    let listener = listener.tap_io(|socket| socket.set_nodelay(true).unwrap());
    Ok(axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await?)
}
