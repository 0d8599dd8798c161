//! The character encodings of text files: the one that a byte-order mark announces or the caller names, or UTF-8.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Seek};

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

const UTF_32LE_MARK: &[u8] = b"\xff\xfe\0\0";
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(super) struct Charset {
    encoding: &'static Encoding,
    /// The length of the byte-order mark, which is no part of the text.
    pub mark: u64,
}

impl Charset {
    /// What a file's first bytes announce, or else `named`, or else UTF-8. Leaves the file at its start.
    pub fn of(file: &mut (impl Read + Seek), named: Option<&'static Encoding>) -> io::Result<Self> {
        let mut start = Vec::new();
        file.by_ref().take(4).read_to_end(&mut start)?;
        file.rewind()?;
        // UTF-32's mark begins like UTF-16's.
        let marked = Encoding::for_bom(&start).filter(|_| start != UTF_32LE_MARK);
        let (encoding, mark) = marked.unwrap_or((named.unwrap_or(UTF_8), 0));
        let mark = mark as u64;
        Ok(Self { encoding, mark })
    }

    pub fn name(self) -> &'static str {
        self.encoding.name()
    }

    pub fn is_utf16(self) -> bool {
        [UTF_16LE, UTF_16BE].contains(&self.encoding)
    }

    /// A page's text, and how many bytes it used. A character that its end cuts is left for the next.
    pub fn decode_page(self, bytes: &[u8], file_goes_on: bool) -> Option<(Cow<'_, str>, usize)> {
        let longest_cut = if file_goes_on { 3 } else { 0 };
        (0..=longest_cut).find_map(|cut| {
            let whole = &bytes[..bytes.len().checked_sub(cut)?];
            let text = self
                .encoding
                .decode_without_bom_handling_and_without_replacement(whole)?;
            Some((text, whole.len()))
        })
    }

    /// Whether a whole file is text in this charset. A NUL gives away binary data, and UTF-16 or
    /// UTF-32 without a mark, which can all be valid UTF-8.
    pub fn is_text(self, file: impl Read) -> io::Result<bool> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, file);
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let mut text = vec![0; BUFFER_BYTES];
        loop {
            let bytes = file.fill_buf()?;
            let is_last = bytes.is_empty();
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, &mut text, is_last);
            if matches!(result, DecoderResult::Malformed(..)) || text[..written].contains(&0) {
                return Ok(false);
            }
            if is_last {
                return Ok(true);
            }
            file.consume(read);
        }
    }

    /// encoding_rs has no encoder for UTF-16.
    pub fn encode(self, text: &str) -> Vec<u8> {
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into()
        }
    }
}
