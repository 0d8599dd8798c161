//! Clients that send prepared bytes and check every reply.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{ChildStdin, ChildStdout};

use workloads::Workload;

use crate::Transport;
use crate::servers::Process;

#[derive(Clone, Copy, PartialEq)]
pub enum Era {
    Legacy,
    Modern,
}

impl Era {
    pub fn version(self) -> &'static str {
        match self {
            Self::Legacy => "2025-11-25",
            Self::Modern => "2026-07-28",
        }
    }
}

const HANDSHAKE: &str = concat!(
    r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","#,
    r#""capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}"#,
    "\n",
    r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
    "\n",
);
const MODERN_META: &str = concat!(
    r#""_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","#,
    r#""io.modelcontextprotocol/clientInfo":{"name":"bench","version":"1"},"#,
    r#""io.modelcontextprotocol/clientCapabilities":{}}"#,
);

pub struct Request {
    method: &'static str,
    tool: Option<&'static str>,
    params: Option<String>,
    /// Text that only a successful reply has.
    expected: String,
    pub listed_tools: Option<usize>,
}

impl Request {
    pub fn call(
        Workload {
            tool, arguments, ..
        }: &Workload,
    ) -> Self {
        Self {
            method: "tools/call",
            tool: Some(tool),
            params: Some(format!(r#""name":"{tool}","arguments":{arguments}"#)),
            expected: r#""structuredContent":{"total":"#.into(),
            listed_tools: None,
        }
    }

    pub fn list(tools: usize) -> Self {
        Self {
            method: "tools/list",
            tool: None,
            params: None,
            expected: r#""find_records_0""#.into(),
            listed_tools: Some(tools),
        }
    }

    fn json(&self, id: usize, era: Era) -> String {
        let params: Vec<_> = self
            .params
            .as_deref()
            .into_iter()
            .chain((era == Era::Modern).then_some(MODERN_META))
            .collect();
        format!(
            r#"{{"jsonrpc":"2.0","id":{id},"method":"{}","params":{{{}}}}}"#,
            self.method,
            params.join(",")
        )
    }

    fn http(&self, address: &str, era: Era) -> String {
        let body = self.json(1, era);
        let mut headers = vec![
            format!("host: {address}"),
            "content-type: application/json".into(),
            "accept: application/json, text/event-stream".into(),
            format!("mcp-protocol-version: {}", era.version()),
            format!("content-length: {}", body.len()),
        ];
        if era == Era::Modern {
            headers.push(format!("mcp-method: {}", self.method));
            headers.extend(self.tool.map(|tool| format!("mcp-name: {tool}")));
        }
        format!(
            "POST /mcp HTTP/1.1\r\n{}\r\n\r\n{body}",
            headers.join("\r\n")
        )
    }
}

pub struct Client {
    link: Link,
    /// A round's requests on stdio; one request on HTTP.
    text: String,
    expected: String,
}

enum Link {
    Stdio {
        input: ChildStdin,
        output: BufReader<ChildStdout>,
        in_flight: usize,
    },
    Http(Vec<BufReader<TcpStream>>),
}

impl Client {
    pub fn connect(
        server: &mut Process,
        transport: Transport,
        era: Era,
        request: &Request,
    ) -> Self {
        let (link, text) = match transport {
            Transport::Stdio { in_flight } => {
                let mut input = server.0.stdin.take().unwrap();
                let mut output = BufReader::with_capacity(1 << 16, server.0.stdout.take().unwrap());
                if era == Era::Legacy {
                    input.write_all(HANDSHAKE.as_bytes()).unwrap();
                    line(&mut output);
                }
                (
                    Link::Stdio {
                        input,
                        output,
                        in_flight,
                    },
                    (1..=in_flight)
                        .map(|id| request.json(id, era) + "\n")
                        .collect(),
                )
            }
            Transport::Http { connections } => {
                let address = server.address();
                let sockets = (0..connections).map(|_| TcpStream::connect(&address).unwrap());
                let sockets = sockets.inspect(|socket| socket.set_nodelay(true).unwrap());
                (
                    Link::Http(sockets.map(BufReader::new).collect()),
                    request.http(&address, era),
                )
            }
        };
        Self {
            link,
            text,
            expected: request.expected.clone(),
        }
    }

    pub fn requests_a_round(&self) -> usize {
        match &self.link {
            Link::Stdio { in_flight, .. } => *in_flight,
            Link::Http(sockets) => sockets.len(),
        }
    }

    /// Sends a round of requests and waits for their replies.
    pub fn round(&mut self) {
        let check = |reply: String| assert!(reply.contains(&self.expected), "{reply}");
        match &mut self.link {
            Link::Stdio {
                input,
                output,
                in_flight,
            } => {
                input.write_all(self.text.as_bytes()).unwrap();
                (0..*in_flight).for_each(|_| check(line(output)));
            }
            Link::Http(sockets) => {
                sockets
                    .iter_mut()
                    .for_each(|socket| socket.get_mut().write_all(self.text.as_bytes()).unwrap());
                sockets
                    .iter_mut()
                    .for_each(|socket| check(http_body(socket)));
            }
        }
    }
}

fn line(source: &mut impl BufRead) -> String {
    source
        .lines()
        .next()
        .expect("the server is running")
        .unwrap()
}

fn http_body(socket: &mut BufReader<TcpStream>) -> String {
    let head: Vec<_> = std::iter::repeat_with(|| line(socket))
        .take_while(|line| !line.is_empty())
        .collect();
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![
        0;
        length
            .unwrap_or_else(|| panic!("{head:?}"))
            .parse()
            .unwrap()
    ];
    socket.read_exact(&mut body).unwrap();
    String::from_utf8(body).unwrap()
}
