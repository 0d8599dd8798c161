//! Text files as people's editors and shells save them.

mod settings;

use std::borrow::Cow;
use std::io;
use std::path::Path;

pub use settings::{Setting, read_settings};

/// UTF-8, or the UTF-16 that a byte-order mark announces, as Windows PowerShell's `>` writes it.
///
/// # Errors
/// When the bytes are neither.
pub fn decode(bytes: &[u8]) -> io::Result<Cow<'_, str>> {
    match decode_lossy(bytes) {
        // A NUL gives away UTF-32, and UTF-16 without a mark.
        (text, false) if !text.contains('\0') => Ok(text),
        _ => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "it is not UTF-8 text; save it as UTF-8",
        )),
    }
}

/// The text of a file of secrets or settings, which [`read_file`](crate::secrets::read_file) hides.
///
/// # Errors
/// When it cannot be read or [decoded](decode).
pub fn read_private(path: impl AsRef<Path>) -> io::Result<String> {
    Ok(decode(&crate::secrets::read_file(path)?)?.into_owned())
}

/// The text, and whether any bytes had to be replaced.
fn decode_lossy(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    (text, is_lossy)
}
