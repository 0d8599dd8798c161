//! Keeps standard input and output away from tools.
//!
//! A stray `println!`, or a child process that inherits the streams, would otherwise corrupt JSON
//! meant for another program. The streams stay reserved until the process ends, since a tool's
//! background task may print at any time.

use std::fs::File;
use std::io;
use std::sync::Arc;

use filedescriptor::{AsRawFileDescriptor, FileDescriptor, StdioDescriptor};
use parking_lot::Mutex;

/// The real standard output. Whatever is printed from now on goes to standard error.
///
/// # Errors
/// When the streams cannot be swapped.
pub fn reserve_output() -> io::Result<Arc<File>> {
    static OUTPUT: Mutex<Option<Arc<File>>> = Mutex::new(None);
    let mut output = OUTPUT.lock();
    if let Some(reserved) = &*output {
        return Ok(reserved.clone());
    }
    let reserved = Arc::new(swap(StdioDescriptor::Stdout, &io::stderr())?);
    Ok(output.insert(reserved).clone())
}

/// The real standard input. Anyone else who reads it from now on finds it empty.
pub(super) fn reserve_input() -> io::Result<File> {
    let (empty, _) = io::pipe()?;
    swap(StdioDescriptor::Stdin, &empty)
}

fn swap(stream: StdioDescriptor, stand_in: &impl AsRawFileDescriptor) -> io::Result<File> {
    FileDescriptor::redirect_stdio(stand_in, stream)
        .and_then(|real| real.as_file())
        .map_err(io::Error::other)
}
