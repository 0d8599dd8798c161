//! Checks that the compiler runs on a tool's types. A panic here is a compile error.

mod constant;
mod probe;
mod shape;
mod signature;

pub use constant::Constant;
pub use probe::{Fallback, Probe};
pub use shape::Literal;
pub use signature::{End, Signature};

/// Stops the compilation with a message made of `parts`, as constants cannot use `format!`.
#[track_caller]
const fn refuse(parts: &[&str]) -> ! {
    let mut buffer = [0; 512];
    let (mut length, mut remaining) = (0, parts);
    while let [part, rest @ ..] = remaining {
        let (_, free) = buffer.split_at_mut(length);
        if let Some((slot, _)) = free.split_at_mut_checked(part.len()) {
            slot.copy_from_slice(part.as_bytes());
            length += part.len();
        }
        remaining = rest;
    }
    match str::from_utf8(buffer.split_at(length).0) {
        Ok(message) => panic!("{}", message),
        Err(_) => panic!("whole strings are UTF-8"),
    }
}
