//! Clients that send prepared bytes and check every reply.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{ChildStdin, ChildStdout};
use std::time::{Duration, Instant};

use crate::rows::Transport;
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

const INITIALIZE: &str = concat!(
    r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","#,
    r#""capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}"#,
);
const INITIALIZED: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
const MODERN_META: &str = concat!(
    r#""_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","#,
    r#""io.modelcontextprotocol/clientInfo":{"name":"bench","version":"1"},"#,
    r#""io.modelcontextprotocol/clientCapabilities":{}}"#,
);

#[derive(Clone)]
pub struct Request {
    method: &'static str,
    tool: Option<&'static str>,
    params: Option<String>,
    /// Text that only a successful reply has.
    expected: &'static str,
}

impl Request {
    pub fn call(tool: &'static str, arguments: &str) -> Self {
        Self {
            method: "tools/call",
            tool: Some(tool),
            params: Some(format!(r#""name":"{tool}","arguments":{arguments}"#)),
            expected: r#""structuredContent":{"total":"#,
        }
    }

    pub fn read(uri: &'static str, expected: &'static str) -> Self {
        Self {
            method: "resources/read",
            tool: Some(uri),
            params: Some(format!(r#""uri":"{uri}""#)),
            expected,
        }
    }

    pub fn prompt(name: &'static str, arguments: &str, expected: &'static str) -> Self {
        Self {
            method: "prompts/get",
            expected,
            ..Self::call(name, arguments)
        }
    }

    pub fn list() -> Self {
        Self {
            method: "tools/list",
            tool: None,
            params: None,
            expected: r#""find_records_199""#,
        }
    }

    pub fn expecting(self, expected: &'static str) -> Self {
        Self { expected, ..self }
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

    /// The headers that repeat parts of the body.
    fn headers(&self, era: Era) -> String {
        let mut headers = format!("mcp-protocol-version: {}\r\n", era.version());
        if era == Era::Modern {
            headers += &format!("mcp-method: {}\r\n", self.method);
            headers.extend(self.tool.map(|tool| format!("mcp-name: {tool}\r\n")));
        }
        headers
    }
}

pub struct Client {
    link: Link,
    request: Request,
    era: Era,
    /// No id is used twice, as the protocol asks.
    last_id: usize,
}

enum Link {
    Stdio {
        input: ChildStdin,
        output: BufReader<ChildStdout>,
        in_flight: usize,
    },
    Http {
        connections: Vec<Connection>,
        pause: Duration,
    },
}

impl Client {
    pub fn connect(
        server: &mut Process,
        transport: Transport,
        era: Era,
        request: &Request,
    ) -> Self {
        let link = match transport {
            Transport::Stdio { in_flight } => {
                let mut input = server.child.stdin.take().unwrap();
                let mut output =
                    BufReader::with_capacity(1 << 16, server.child.stdout.take().unwrap());
                if era == Era::Legacy {
                    input
                        .write_all(format!("{INITIALIZE}\n").as_bytes())
                        .unwrap();
                    line(&mut output);
                    input
                        .write_all(format!("{INITIALIZED}\n").as_bytes())
                        .unwrap();
                }
                Link::Stdio {
                    input,
                    output,
                    in_flight,
                }
            }
            Transport::Http { connections, pause } => {
                let address = server.address();
                let open = |_| {
                    let mut connection = Connection::open(&address, request.headers(era));
                    if server.kind.needs_session() {
                        connection.start_session();
                    }
                    connection
                };
                Link::Http {
                    connections: (0..connections).map(open).collect(),
                    pause,
                }
            }
        };
        Self {
            link,
            request: request.clone(),
            era,
            last_id: 0,
        }
    }

    pub fn requests_a_round(&self) -> usize {
        match &self.link {
            Link::Stdio { in_flight, .. } => *in_flight,
            Link::Http { connections, .. } => connections.len(),
        }
    }

    /// Sends a round of requests and waits for their replies.
    pub fn round(&mut self) {
        let ids = self.last_id + 1..=self.last_id + self.requests_a_round();
        self.last_id = *ids.end();
        let messages = ids.map(|id| self.request.json(id, self.era));
        let check = |reply: String| assert!(reply.contains(self.request.expected), "{reply}");
        match &mut self.link {
            Link::Stdio {
                input,
                output,
                in_flight,
            } => {
                let lines: String = messages.map(|message| message + "\n").collect();
                input.write_all(lines.as_bytes()).unwrap();
                (0..*in_flight).for_each(|_| check(line(output)));
            }
            Link::Http { connections, pause } => {
                // All are prepared first, so that only the pause slows the client.
                let posts = connections.iter().zip(messages);
                let posts: Vec<_> = posts
                    .map(|(connection, message)| connection.post(&message))
                    .collect();
                for (connection, post) in connections.iter_mut().zip(posts) {
                    let started = Instant::now();
                    while started.elapsed() < *pause {}
                    connection.send(&post);
                }
                connections
                    .iter_mut()
                    .for_each(|connection| check(connection.response().1));
            }
        }
    }
}

struct Connection {
    socket: BufReader<TcpStream>,
    headers: String,
}

impl Connection {
    fn open(address: &str, headers: String) -> Self {
        let socket = TcpStream::connect(address).unwrap();
        socket.set_nodelay(true).unwrap();
        Self {
            socket: BufReader::new(socket),
            headers: format!(
                "host: {address}\r\ncontent-type: application/json\r\n\
                 accept: application/json, text/event-stream\r\n{headers}"
            ),
        }
    }

    fn start_session(&mut self) {
        self.send(&self.post(INITIALIZE));
        let (head, body) = self.response();
        let session = header(&head, "mcp-session-id").expect(&body);
        self.headers += &format!("mcp-session-id: {session}\r\n");
        self.send(&self.post(INITIALIZED));
        self.response();
    }

    fn post(&self, body: &str) -> String {
        let (headers, length) = (&self.headers, body.len());
        format!("POST /mcp HTTP/1.1\r\n{headers}content-length: {length}\r\n\r\n{body}")
    }

    fn send(&mut self, post: &str) {
        self.socket.get_mut().write_all(post.as_bytes()).unwrap();
    }

    /// The lines of its head, and its body.
    fn response(&mut self) -> (Vec<String>, String) {
        let head: Vec<_> = std::iter::repeat_with(|| line(&mut self.socket))
            .take_while(|line| !line.is_empty())
            .collect();
        let length = header(&head, "content-length").unwrap_or_else(|| panic!("{head:?}"));
        let mut body = vec![0; length.parse().unwrap()];
        self.socket.read_exact(&mut body).unwrap();
        (head, String::from_utf8(body).unwrap())
    }
}

fn header<'a>(head: &'a [String], name: &str) -> Option<&'a str> {
    head.iter()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}

fn line(source: &mut impl BufRead) -> String {
    source
        .lines()
        .next()
        .expect("the server is running")
        .unwrap()
}
