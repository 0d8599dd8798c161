//! The lines to and from a child.
//!
//! rmcp keeps the session: the handshake, lists and notifications. Calls go past it, as text, which
//! spares them its tasks and its copies and keeps every digit of their results.

use std::collections::{HashMap, VecDeque};
use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use futures_util::task::AtomicWaker;
use parking_lot::Mutex;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleClient, ServiceError};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWrite, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use super::child::Child;
use super::link::LinkError;
use super::message::{self, MOST_BYTES, Parsed};
use super::server::Program;

/// rmcp counts its own requests from zero, and makes few.
const FIRST_CALL_ID: i64 = 1_000_000_000;
/// How long answers are still read from a child that takes no more input.
const LAST_WORDS: Duration = Duration::from_secs(1);
/// How much of each end of an unreadable line is searched for its id.
const EDGE: usize = 64;

#[derive(Default)]
pub(super) struct Pipe {
    state: Mutex<State>,
    writer: AtomicWaker,
}

#[derive(Default)]
struct State {
    /// `None` once nothing more can be written.
    input: Option<ChildStdin>,
    /// Whether that is because a write failed.
    is_broken: bool,
    unwritten: VecDeque<u8>,
    written: u64,
    /// Each call's answer; `None` for one that cannot be read.
    waiting: HashMap<i64, oneshot::Sender<Option<Parsed>>>,
    calls: i64,
}

impl State {
    /// Ready when all is written, or when no more can be.
    fn poll_write(&mut self, context: &mut Context<'_>) -> Poll<()> {
        while let (Some(input), (bytes @ [_, ..], _)) =
            (&mut self.input, self.unwritten.as_slices())
        {
            match ready!(Pin::new(input).poll_write(context, bytes)) {
                Ok(0) | Err(_) => (self.input, self.is_broken) = (None, true),
                Ok(count) => {
                    self.unwritten.drain(..count);
                    self.written += count as u64;
                }
            }
        }
        Poll::Ready(())
    }
}

impl Pipe {
    pub(super) fn is_open(&self) -> bool {
        self.state.lock().input.is_some()
    }

    /// Queues a line whole, so that dropping a call never leaves half of one. Gives what `written`
    /// will be once it is out.
    fn send(&self, state: &mut State, parts: &[&[u8]]) -> io::Result<u64> {
        if state.input.is_none() || state.unwritten.len() > MOST_BYTES {
            return Err(io::Error::other("it is not reading its input"));
        }
        let is_idle = state.unwritten.is_empty() && state.waiting.is_empty();
        parts.iter().for_each(|part| state.unwritten.extend(*part));
        state.unwritten.push_back(b'\n');
        let end = state.written + state.unwritten.len() as u64;
        // A lone line is written at once. Under load, the writer sends many in one system call.
        if is_idle {
            let _ = state.poll_write(&mut Context::from_waker(Waker::noop()));
        }
        if !state.unwritten.is_empty() {
            self.writer.wake();
        }
        Ok(end)
    }

    /// Sends `tools/call`, and gives its result. Dropping the future tells the server to cancel it.
    pub(super) async fn call(&self, params: &str) -> Result<Parsed, LinkError> {
        let (answer, answered) = oneshot::channel();
        let (id, end) = {
            let mut state = self.state.lock();
            let id = FIRST_CALL_ID + state.calls;
            state.calls += 1;
            let head = format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":"#);
            let end = self.send(&mut state, &[head.as_bytes(), params.as_bytes(), b"}"]);
            let end = end.map_err(|error| LinkError::NotSent(error.to_string()))?;
            state.waiting.insert(id, answer);
            (id, end)
        };
        let _unanswered = CancelOnDrop(self, id);
        match answered.await {
            Ok(Some(answer)) => message::into_result(answer)
                .map_err(|refusal| LinkError::Sent(ServiceError::McpError(refusal))),
            Ok(None) => Err(LinkError::Unreadable),
            Err(_) if self.state.lock().written < end => {
                Err(LinkError::NotSent("it stopped reading its input".into()))
            }
            Err(_) => Err(LinkError::Sent(ServiceError::TransportClosed)),
        }
    }

    /// Ends the child's input, and fails the calls under way.
    fn close(&self) {
        let mut state = self.state.lock();
        state.input = None;
        state.waiting.clear();
    }

    fn answer(&self, id: i64, answer: Option<Parsed>) {
        let waiting = self.state.lock().waiting.remove(&id);
        if let Some(waiting) = waiting {
            let _ = waiting.send(answer);
        }
    }

    /// Runs until the child's output ends, or soon after it stops taking input.
    async fn run(
        self: Arc<Self>,
        output: ChildStdout,
        session: mpsc::Sender<ServerJsonRpcMessage>,
    ) {
        let writing = poll_fn(|context| {
            self.writer.register(context.waker());
            let mut state = self.state.lock();
            ready!(state.poll_write(context));
            match state.is_broken {
                true => Poll::Ready(()),
                false => Poll::Pending,
            }
        });
        let mut reading = pin!(self.read(output, &session));
        tokio::select! {
            biased;
            () = writing => drop(tokio::time::timeout(LAST_WORDS, reading).await),
            () = &mut reading => {}
        }
        self.close();
    }

    async fn read(&self, output: ChildStdout, session: &mpsc::Sender<ServerJsonRpcMessage>) {
        let mut output = BufReader::with_capacity(64 << 10, output);
        let (mut line, mut is_cut) = (Vec::new(), false);
        loop {
            let mut bounded = (&mut output).take(MOST_BYTES as u64);
            match bounded.read_until(b'\n', &mut line).await {
                Ok(0) | Err(_) => return,
                Ok(MOST_BYTES) if !line.ends_with(b"\n") => {
                    line.drain(EDGE..line.len() - EDGE);
                    is_cut = true;
                    continue;
                }
                Ok(_) => {}
            }
            let line = std::mem::take(&mut line);
            let parsed = match std::mem::take(&mut is_cut) {
                true => Err(String::from_utf8_lossy(&line).into_owned()),
                false => message::parse(line),
            };
            match parsed {
                Ok(parsed) => match message::answered_id(&parsed) {
                    Some(id @ FIRST_CALL_ID..) => self.answer(id, Some(parsed)),
                    _ => {
                        if let Some(typed) = message::typed(&parsed) {
                            let _ = session.send(typed).await;
                        }
                    }
                },
                // Mostly a banner or a log line, but a call must not wait for an answer that has come.
                Err(text) => ids_at_the_ends(&text).for_each(|id| self.answer(id, None)),
            }
        }
    }
}

/// Servers put the id before the result or after it.
fn ids_at_the_ends(line: &str) -> impl Iterator<Item = i64> {
    const KEY: &str = r#""id":"#;
    let is_near_an_end = |at: usize| at < EDGE || line.len() - at < EDGE;
    let keys = line.match_indices(KEY).filter(|_| line.starts_with('{'));
    keys.filter(move |(at, _)| is_near_an_end(*at))
        .filter_map(|(at, _)| {
            let value = line[at + KEY.len()..].split([',', '}']).next()?;
            value.trim().parse().ok()
        })
}

struct CancelOnDrop<'a>(&'a Pipe, i64);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let Self(pipe, id) = self;
        let mut state = pipe.state.lock();
        if state.waiting.remove(id).is_some() {
            let notice = format!(
                r#"{{"jsonrpc":"2.0","method":"notifications/cancelled","params":{{"requestId":{id}}}}}"#
            );
            let _ = pipe.send(&mut state, &[notice.as_bytes()]);
        }
    }
}

/// rmcp's end of a pipe.
pub(super) struct PipeTransport {
    pub pipe: Arc<Pipe>,
    received: mpsc::Receiver<ServerJsonRpcMessage>,
    running: JoinHandle<()>,
    child: Child,
}

impl PipeTransport {
    pub(super) fn start(program: &Program) -> Result<Self, String> {
        let (child, input, output) = Child::start(program)?;
        let pipe = Arc::new(Pipe::default());
        pipe.state.lock().input = Some(input);
        let (session, received) = mpsc::channel(16);
        let running = tokio::spawn(pipe.clone().run(output, session));
        Ok(Self {
            pipe,
            received,
            running,
            child,
        })
    }
}

impl Transport<RoleClient> for PipeTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let line = serde_json::to_vec(&message).map_err(io::Error::from);
        let sent = line.and_then(|line| self.pipe.send(&mut self.pipe.state.lock(), &[&line]));
        std::future::ready(sent.map(drop))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.received.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.received.close();
        self.pipe.close();
        self.child.stop().await;
        Ok(())
    }
}

impl Drop for PipeTransport {
    fn drop(&mut self) {
        self.pipe.close();
        self.running.abort();
    }
}
