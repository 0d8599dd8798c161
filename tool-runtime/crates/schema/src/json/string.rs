//! Writing a JSON string.

use super::parse::{end_of_plain_text, needs_escape};

/// As many bytes as a `u64` has bits.
const BLOCK: usize = 64;

/// `text` as a JSON string.
#[inline]
pub fn quoted(text: &str) -> String {
    let mut json = String::with_capacity(text.len() + text.len() / 4 + 2);
    write_string(text, |part| json.push_str(part));
    json
}

/// Gives `write` the parts of `text` as a JSON string, spelled as `serde_json` would. It is several
/// times faster on long text.
#[inline]
pub fn write_string(text: &str, mut write: impl FnMut(&str)) {
    write("\"");
    let (bytes, mut written) = (text.as_bytes(), 0);
    let blocks = bytes.as_chunks::<BLOCK>().0;
    for (index, block) in blocks.iter().enumerate() {
        let mut escapes = escapes_in(block);
        while escapes != 0 {
            let at = index * BLOCK + escapes.trailing_zeros() as usize;
            write(&text[written..at]);
            write_escape(bytes[at], &mut write);
            (written, escapes) = (at + 1, escapes & (escapes - 1));
        }
    }
    let mut at = end_of_plain_text(bytes, blocks.len() * BLOCK);
    loop {
        write(&text[written..at]);
        match bytes.get(at) {
            Some(&byte) => write_escape(byte, &mut write),
            None => return write("\""),
        }
        (written, at) = (at + 1, end_of_plain_text(bytes, at + 1));
    }
}

/// A bit for each byte that needs an escape. The compiler turns the loop into vector instructions.
#[inline(always)]
fn escapes_in(block: &[u8; BLOCK]) -> u64 {
    let mut flags = [0; BLOCK];
    for (flag, byte) in flags.iter_mut().zip(block) {
        *flag = u8::from(needs_escape(*byte));
    }
    // The product has the lowest bit of each of eight bytes in its top byte.
    let gather = |word| u64::from_le_bytes(word).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let words = flags.as_chunks::<8>().0.iter().enumerate();
    words.fold(0, |bits, (index, word)| bits | gather(*word) << (8 * index))
}

#[inline(always)]
fn write_escape(byte: u8, write: &mut impl FnMut(&str)) {
    match byte {
        b'"' => write("\\\""),
        b'\\' => write("\\\\"),
        b'\n' => write("\\n"),
        b'\r' => write("\\r"),
        b'\t' => write("\\t"),
        0x08 => write("\\b"),
        0x0c => write("\\f"),
        control => write(&format!("\\u{control:04x}")),
    }
}
