//! Ctrl-C and SIGTERM: the first asks running calls to wind up, and the second does not wait.

use std::io;

use super::console::note;
use crate::Cancellation;
use crate::mcp::stop_signal;

/// A cancellation that is given at the first signal.
pub(super) fn watch() -> io::Result<Cancellation> {
    let (first, stop) = (stop_signal()?, Cancellation::new());
    let raise = stop.clone();
    // A task of its own, since a tool may be blocking the command's thread.
    tokio::spawn(async move {
        first.await;
        let second = stop_signal();
        raise.cancel();
        if let Ok(second) = second {
            second.await;
            note("error: stopped without waiting, so the outcome of running calls is unknown");
            std::process::exit(130);
        }
    });
    Ok(stop)
}
