//! `--log`.

use tracing::Level;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::format::{FmtSpan, Format};
use tracing_subscriber::prelude::*;

/// Does nothing if the program has a subscriber of its own.
pub(super) fn to_standard_error(level: Level) {
    // HTTP and database clients print addresses and statements below `info`, and those hold secrets.
    let targets = Targets::new()
        // A target matches by prefix, so this covers each of our crates.
        .with_target("tool_runtime", level)
        // It prints a server's address, key and all, with every failure.
        .with_target("rmcp", LevelFilter::OFF)
        .with_default(level.min(Level::INFO));
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        // Another crate may turn colours on, and hosts keep this output in files.
        .with_ansi(false)
        .with_span_events(FmtSpan::CLOSE)
        // A call's span has its duration, so the layer's timings go. A new format keeps the timestamps.
        .without_time()
        .event_format(Format::default());
    let _ = tracing_subscriber::registry()
        .with(targets)
        .with(lines)
        .try_init();
}
