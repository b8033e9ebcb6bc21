//! Standard input and output, which the name `-` stands for.

use std::io::{self, Cursor, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::format::Format;

/// Enough to get past a byte-order mark and some blank lines to Matrix Market's banner.
const TELLING_BYTES: u64 = 256;

/// Whether the path is `-`, which stands for standard input or output.
pub fn is_standard(path: impl AsRef<Path>) -> bool {
    path.as_ref().as_os_str() == "-"
}

/// The format of a stream that has no name, by its first bytes, and all of its bytes without any compression.
pub(crate) fn recognised(bytes: Box<dyn Read>) -> io::Result<(Format, Box<dyn Read>)> {
    let (mut head, mut bytes) = peeked(bytes)?;
    if head.starts_with(&[0x1f, 0x8b]) {
        (head, bytes) = peeked(Box::new(MultiGzDecoder::new(bytes)))?;
    }
    // Only the ASCII counts, whether the text is in UTF-8 or UTF-16.
    let words: Vec<u8> =
        head.iter().filter(|byte| byte.is_ascii_graphic()).map(u8::to_ascii_lowercase).collect();
    let format = match &head[..] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Format::Npy,
        _ if words.starts_with(b"%%matrixmarket") || words.starts_with(b"%matrixmarket") => Format::Market,
        _ => Format::Table { separator: b',' },
    };
    Ok((format, bytes))
}

/// The first bytes, and the stream with those put back.
fn peeked(mut bytes: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut head = Vec::new();
    bytes.by_ref().take(TELLING_BYTES).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(bytes))))
}
