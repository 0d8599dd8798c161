//! Keeps secret arguments out of a panic's message, which Rust prints before anything can catch it.

use std::io::{self, Write};
use std::panic;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::SecretArguments;
use crate::sync::locked;

/// The secrets of the calls in progress. They are kept for the whole process, since a tool may
/// hand its arguments to another thread or task.
static IN_USE: OnceLock<Mutex<Vec<Weak<SecretArguments>>>> = OnceLock::new();

/// From now on, a panic whose message repeats a secret argument of a call in progress is printed
/// with `[redacted]` in its place. Other panics go to the panic hook that is set now.
///
/// `cli::main` calls this. Only the first call has an effect.
pub fn hide_in_panics() {
    if IN_USE.set(Mutex::default()).is_err() {
        return;
    }
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        match panic.payload_as_str().and_then(without_secrets) {
            Some(message) => {
                let place = panic.location().map(|place| format!(" at {place}"));
                let place = place.unwrap_or_default();
                let _ = writeln!(io::stderr(), "panicked{place}:\n{message}");
            }
            None => usual(panic),
        }
    }));
}

/// Has panics hide these secrets for as long as they are in use.
pub(crate) fn watched(secrets: SecretArguments) -> Arc<SecretArguments> {
    let secrets = Arc::new(secrets);
    if let Some(in_use) = IN_USE.get() {
        let mut in_use = locked(in_use);
        if in_use.len() == in_use.capacity() {
            in_use.retain(|secrets| secrets.strong_count() > 0);
        }
        in_use.push(Arc::downgrade(&secrets));
    }
    secrets
}

/// The message without the secrets, if it has any.
fn without_secrets(message: &str) -> Option<String> {
    let in_use = locked(IN_USE.get()?).clone();
    (in_use.iter().filter_map(Weak::upgrade)).fold(None, |hidden: Option<String>, secrets| {
        (secrets.without(hidden.as_deref().unwrap_or(message))).or(hidden)
    })
}
