//! MCP over standard input and output.
//!
//! One thread reads, runs each call until it first waits, and writes the replies to everything it
//! has read in one go. Calls that wait move to the runtime, and a second thread writes what they
//! send. A client that stops reading stalls both, so nothing piles up.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{SetOnce, oneshot};

use super::server::{Dispatcher, IdScanner, Outcome, Peer, Server};
use crate::streams;

/// What a pipe holds.
const BUFFER_BYTES: usize = 64 << 10;
/// Tools start on the reading thread, so it gets the stack of a main thread.
const STACK_BYTES: usize = 8 << 20;
/// How long the client gets to read the last replies.
const LAST_WRITE_TIME: Duration = Duration::from_secs(10);

impl Server {
    /// Serves one client on standard input and output, until the input ends or `shutdown`
    /// completes. Running calls are then given the [drain time](Self::drain_time).
    ///
    /// From here on `println!` goes to standard error, and standard input reads as empty.
    ///
    /// # Errors
    /// When a stream fails. A client that merely goes away is no error.
    pub async fn serve_stdio(self, shutdown: impl Future<Output = ()>) -> io::Result<()> {
        let (input, output) = (streams::reserve_input()?, streams::reserve_output()?);
        let dispatcher = Dispatcher::new(self, false);
        let peer = Arc::new(Peer::new(
            dispatcher.caller().clone().all_scopes(),
            Some(String::new()),
            None,
        ));
        dispatcher.tasks.spawn(dispatcher.push_changes(&peer));
        let pipes = Arc::new(Pipes {
            dispatcher,
            peer,
            output: Mutex::new(output),
            drained: SetOnce::new(),
        });

        let reading = pipes.spawn("mcp-reader", |pipes| pipes.read(input))?;
        let writing = tokio::spawn(pipes.clone().write_when_needed());
        let read = tokio::select! {
            read = reading => read,
            _ = pipes.peer.gone.wait() => Ok(()),
            () = shutdown => Ok(()),
        };
        pipes.dispatcher.drain().await;
        let _ = pipes.drained.set(());
        let written = tokio::time::timeout(LAST_WRITE_TIME, writing).await;
        match read.and(written.unwrap_or(Ok(Ok(())))?) {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset
                ) =>
            {
                Ok(())
            }
            outcome => outcome,
        }
    }
}

struct Pipes {
    dispatcher: Arc<Dispatcher>,
    peer: Arc<Peer>,
    /// Held for the whole of a write, so that lines never interleave.
    output: Mutex<Arc<File>>,
    drained: SetOnce<()>,
}

impl Pipes {
    /// Not `spawn_blocking`: a runtime waits for those at exit, and a read may never return.
    fn spawn<W>(
        self: &Arc<Self>,
        name: &str,
        work: W,
    ) -> io::Result<impl Future<Output = io::Result<()>> + use<W>>
    where
        W: FnOnce(&Self) -> io::Result<()> + Send + 'static,
    {
        let (pipes, runtime) = (self.clone(), Handle::current());
        let (finish, finished) = oneshot::channel();
        thread::Builder::new()
            .name(name.into())
            .stack_size(STACK_BYTES)
            .spawn(move || {
                let _runtime = runtime.enter();
                finish.send(work(&pipes))
            })?;
        Ok(async { finished.await.map_err(io::Error::other)? })
    }

    fn read(&self, input: File) -> io::Result<()> {
        let Self {
            dispatcher, peer, ..
        } = self;
        let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
        let max_bytes = dispatcher.max_message_bytes();
        let mut replies = Vec::new();
        let mut busy = None;
        loop {
            let line = read_line(&mut input, max_bytes)?;
            // Shutdown waits for this token, so a call that has run gets its reply out.
            busy.get_or_insert_with(|| dispatcher.tasks.token());
            if line.is_empty() || dispatcher.closing.initialized() {
                return self.flush(&replies);
            }
            let outcome = if line.len() > max_bytes {
                Outcome::Now(Some(dispatcher.too_long(&skip_rest(&mut input, line)?)))
            } else if line.trim_ascii_start().is_empty() {
                Outcome::Now(None)
            } else {
                dispatcher.receive(peer, line, &mut |_| Ok(()))
            };
            match outcome {
                Outcome::Now(None) => {}
                Outcome::Now(Some(reply)) => {
                    reply.write(&mut replies);
                    replies.push(b'\n');
                }
                Outcome::Later(work) => {
                    let peer = peer.clone();
                    dispatcher.tasks.spawn(async move {
                        if let Some(reply) = work.await {
                            peer.outbox.send_with(|out| reply.write(out));
                        }
                    });
                }
            }
            if replies.len() >= BUFFER_BYTES || memchr::memrchr(b'\n', input.buffer()).is_none() {
                self.flush(&replies)?;
                replies.clear();
                replies.shrink_to(16 * BUFFER_BYTES);
                busy = None;
            }
        }
    }

    /// A server whose calls never wait has no use for the second thread.
    async fn write_when_needed(self: Arc<Self>) -> io::Result<()> {
        if !self.has_more().await {
            return Ok(());
        }
        let writing = self.spawn("mcp-writer", Self::write);
        writing.inspect_err(|_| self.give_up())?.await
    }

    /// Waits for something in the outbox. False if the server is drained without any.
    async fn has_more(&self) -> bool {
        tokio::select! {
            biased;
            () = self.peer.outbox.filled() => true,
            _ = self.drained.wait() => false,
        }
    }

    fn write(&self) -> io::Result<()> {
        loop {
            let more = Handle::current().block_on(self.has_more());
            self.flush(&[])?;
            if !more {
                return Ok(());
            }
        }
    }

    /// Writes the outbox first, since a call's progress must come before its reply.
    fn flush(&self, replies: &[u8]) -> io::Result<()> {
        let mut output = self.output.lock();
        let written = output
            .write_all(&self.peer.outbox.take())
            .and_then(|()| output.write_all(replies));
        written.inspect_err(|_| self.give_up())
    }

    /// No more replies can be written, so the server stops.
    fn give_up(&self) {
        let _ = self.peer.gone.set(());
        let _ = self.dispatcher.abandoned.set(());
    }
}

/// A line with its end, or a start of it that is longer than `max_bytes`. Empty at the end of the
/// input. `read_until` would take several times as long to find the end.
fn read_line(input: &mut impl BufRead, max_bytes: usize) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    while !line.ends_with(b"\n") && line.len() <= max_bytes {
        let unread = match input.fill_buf() {
            Ok([]) => break,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            unread => unread?,
        };
        let length = memchr::memchr(b'\n', unread).map_or(unread.len(), |end| end + 1);
        match line.is_empty() {
            true => line = unread[..length].to_vec(),
            false => line.extend_from_slice(&unread[..length]),
        }
        input.consume(length);
    }
    Ok(line)
}

/// Reads on to the end of a line that is too long to keep.
fn skip_rest(input: &mut impl BufRead, mut part: Vec<u8>) -> io::Result<IdScanner> {
    let mut scanner = IdScanner::of(&part);
    while !part.is_empty() && !part.ends_with(b"\n") {
        part = read_line(input, BUFFER_BYTES)?;
        scanner.extend(&part);
    }
    Ok(scanner)
}
