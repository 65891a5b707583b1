//! Reads input that may be gzip-compressed.

use std::io::{self, Cursor, ErrorKind, Read};

use flate2::read::MultiGzDecoder;
use tightwire::{Error, ErrorCode};

const MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The content of `input`, decompressed if it is gzip. Its first bytes decide that, since standard
/// input has no name. Concatenated gzip files are read as one.
pub fn decompressed<'a>(mut input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut start = Vec::new();
    input.by_ref().take(MAGIC.len() as u64).read_to_end(&mut start)?;
    let is_gzip = start == MAGIC;
    let input = Cursor::new(start).chain(input);
    Ok(if is_gzip { Box::new(Gzip(MultiGzDecoder::new(input))) } else { Box::new(input) })
}

/// Reports damage as bad data, where flate2 reports it as a failure of I/O.
struct Gzip<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gzip<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => {
                Error::new(ErrorCode::Truncated, "the gzip data ends too early").into()
            }
            ErrorKind::InvalidInput | ErrorKind::InvalidData => {
                Error::new(ErrorCode::Corrupt, format!("the gzip data is damaged: {error}")).into()
            }
            _ => error,
        })
    }
}
