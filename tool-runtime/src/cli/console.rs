//! What commands print, and how they fail.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use serde::Serialize;

use crate::ToolError;

/// The real standard output.
pub(super) struct Console(Arc<File>);

impl Console {
    pub(super) fn reserve() -> io::Result<Self> {
        crate::mcp::reserve_output().map(Self)
    }

    pub(super) fn is_terminal(&self) -> bool {
        self.0.is_terminal()
    }

    pub(super) fn write(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), CommandError> {
        match self.deliver(write) {
            // The reader has all it wants, as with `| head`.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written?),
        }
    }

    /// As [`write`](Self::write), but a reader that has left is an error.
    pub(super) fn deliver(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut out = BufWriter::new(&*self.0);
        write(&mut out).and_then(|()| out.flush())
    }

    pub(super) fn line(&self, text: impl Display) -> Result<(), CommandError> {
        self.write(|out| writeln!(out, "{text}"))
    }

    pub(super) fn json(&self, value: &impl Serialize) -> Result<(), CommandError> {
        self.write(|out| {
            serde_json::to_writer_pretty(&mut *out, value)?;
            writeln!(out)
        })
    }
}

/// Writes a line to standard error, which may be closed.
pub(super) fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Text from a tool or another server, without the characters that would drive a terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', " ")
}

pub(super) enum CommandError {
    /// The command line is wrong: exit code 2.
    Usage(String),
    /// Anything else: exit code 1.
    Tool(ToolError),
}

impl CommandError {
    pub(super) fn report(self) -> ExitCode {
        let (message, code) = match self {
            Self::Usage(message) => (message, 2),
            Self::Tool(error) => (error.to_string(), 1),
        };
        note(format_args!("error: {}", printable(&message)));
        code.into()
    }
}

impl From<ToolError> for CommandError {
    fn from(error: ToolError) -> Self {
        Self::Tool(error)
    }
}

impl From<io::Error> for CommandError {
    fn from(error: io::Error) -> Self {
        Self::Tool(ToolError::failed(error.to_string()))
    }
}
