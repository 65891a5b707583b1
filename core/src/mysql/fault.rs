//! Everything that can be wrong with a compressed value.

use super::length::{LENGTH_LEN, MAX_LENGTH};
use crate::{Error, ErrorCode};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("expected a {LENGTH_LEN}-byte length and a zlib stream, found only {found} bytes")]
    CutLength { found: usize },
    #[error(
        "the value ends inside its zlib stream, with {decoded} of {declared} bytes decoded: \
         was its column too short, or a text column?"
    )]
    CutStream { declared: usize, decoded: usize, end: usize },
    #[error(
        "expected a zlib header such as 789c after the length, found {found:04x}: \
         this is not a value from COMPRESS()"
    )]
    Header { found: u16 },
    #[error(
        "expected a zlib stream, found one that a character set conversion has changed: \
         keep the value in a binary column and read it as bytes"
    )]
    Charset { stream_start: usize },
    #[error("the zlib stream is damaged: {cause}, after {decoded} of {declared} bytes")]
    Stream { cause: &'static str, declared: usize, decoded: usize },
    #[error("expected content, found an empty zlib stream, which Vitess rejects")]
    EmptyStream,
    #[error("the value carries Adler-32 {stored:08x}, but its content gives {computed:08x}")]
    Checksum { stored: u32, computed: u32, trailer_start: usize },
    #[error("the value declares {declared} bytes, but its stream holds more")]
    Overflow { declared: usize },
    #[error("the value declares {declared} bytes, but its stream holds {found}")]
    WrongLength { declared: u32, found: usize },
    #[error("the value declares {declared} bytes")]
    OverMaxOutput { declared: usize, max_output: usize },
    #[error("out of memory after {decoded} of {declared} bytes")]
    OutOfMemory { declared: usize, decoded: usize },
    #[error("a value holds at most {MAX_LENGTH} bytes, found {found}")]
    TooLong { found: usize },
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let (code, offset) = match fault {
            Fault::CutLength { found: end } | Fault::CutStream { end, .. } => {
                (ErrorCode::Truncated, end)
            }
            Fault::Header { .. } | Fault::Stream { .. } | Fault::EmptyStream => {
                (ErrorCode::Corrupt, LENGTH_LEN)
            }
            Fault::Charset { stream_start } => (ErrorCode::Corrupt, stream_start),
            Fault::Checksum { trailer_start, .. } => (ErrorCode::ChecksumMismatch, trailer_start),
            Fault::Overflow { .. } | Fault::WrongLength { .. } => (ErrorCode::LengthMismatch, 0),
            Fault::OverMaxOutput { max_output, .. } => {
                return Self::over_limit(fault, "max_output", max_output).at(0);
            }
            Fault::OutOfMemory { .. } | Fault::TooLong { .. } => {
                return Self::new(ErrorCode::LimitExceeded, fault);
            }
        };
        Self::new(code, fault).at(offset as u64)
    }
}
