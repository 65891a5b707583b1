//! Everything that can be wrong with one block.

use alloc::string::{String, ToString};
use core::fmt::Display;

use super::codec::Codec;
use super::sizes::{HEADER_LEN, MAX_CHAIN_LEN, MAX_SIZE, SIZED_HEADER_LEN};
use crate::{Error, ErrorCode};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("expected a block header of {HEADER_LEN} bytes, found {found}")]
    CutHeader { found: usize },
    #[error("expected a block of {expected} bytes, found {found}")]
    CutPayload { expected: usize, found: usize },
    #[error("expected method 0x82 (LZ4), 0x90 (ZSTD) or 0x02 (NONE), found {byte:#04x}")]
    UnknownMethod { byte: u8 },
    #[error("expected a known codec in the block's chain, found {byte:#04x}")]
    UnknownMember { byte: u8 },
    #[error("expected a known type of T64 values, found {byte:#04x}")]
    UnknownT64Type { byte: u8 },
    #[error("the block uses the column codec {codec} ({:#04x}), which tightwire does not decode", *codec as u8)]
    Undecodable { codec: Codec },
    #[error("a chain has at most {MAX_CHAIN_LEN} codecs, found more")]
    LongChain,
    #[error("expected a compressed size of at least {SIZED_HEADER_LEN}, found {found}")]
    SizeBelowHeader { found: usize },
    #[error("a block's {which} size is at most {MAX_SIZE} bytes, found {found}")]
    SizeAboveFormat { which: &'static str, found: usize },
    #[error("the output needs at least {needed} bytes")]
    OverMaxOutput { needed: u64, max_output: usize },
    #[error("the block's payload is {found} bytes")]
    PayloadOverMaxOutput { found: usize, max_output: usize },
    #[error(
        "the block carries checksum {:032x}, but its bytes give {:032x}",
        u128::from_be_bytes(*stored),
        u128::from_be_bytes(*computed)
    )]
    Checksum { stored: [u8; 16], computed: [u8; 16] },
    #[error("expected at least one raw byte, found an empty block, which ClickHouse rejects")]
    Empty,
    #[error("the block declares {declared} raw bytes, but its payload holds at most {at_most}")]
    CannotHold { declared: usize, at_most: u64 },
    #[error("the block declares {declared} raw bytes, but its payload holds {found}")]
    WrongRawSize { declared: usize, found: usize },
    #[error("the block declares {declared} raw bytes, but its payload holds more")]
    Overflow { declared: usize },
    #[error("the block declares {declared} raw bytes, but its payload counts {count} values")]
    WrongCount { declared: usize, count: u32 },
    #[error("the payload is not valid {method}: {cause}")]
    Payload { method: Codec, cause: String },
    #[error("out of memory for decoding {declared} raw bytes of {codec}")]
    OutOfMemory { codec: Codec, declared: usize },
}

impl Fault {
    pub(super) fn payload(method: Codec, cause: impl Display) -> Self {
        Self::Payload { method, cause: cause.to_string() }
    }

    /// Checks the declared raw size against the one that the payload has.
    pub(super) fn unless_exact(declared: usize, found: usize) -> Result<(), Self> {
        if declared == found { Ok(()) } else { Err(Self::WrongRawSize { declared, found }) }
    }

    /// Checks the declared raw size against the most that the payload could hold.
    pub(super) fn unless_within(declared: usize, at_most: u64) -> Result<(), Self> {
        if declared as u64 > at_most { Err(Self::CannotHold { declared, at_most }) } else { Ok(()) }
    }

    pub(crate) fn code(&self) -> ErrorCode {
        match self {
            Self::CutHeader { .. } | Self::CutPayload { .. } => ErrorCode::Truncated,
            Self::UnknownMethod { .. }
            | Self::UnknownMember { .. }
            | Self::UnknownT64Type { .. }
            | Self::Undecodable { .. } => ErrorCode::UnsupportedMethod,
            Self::Checksum { .. } => ErrorCode::ChecksumMismatch,
            Self::WrongRawSize { .. } | Self::Overflow { .. } | Self::WrongCount { .. } => {
                ErrorCode::LengthMismatch
            }
            Self::SizeAboveFormat { .. }
            | Self::OverMaxOutput { .. }
            | Self::PayloadOverMaxOutput { .. }
            | Self::LongChain
            | Self::OutOfMemory { .. } => ErrorCode::LimitExceeded,
            Self::SizeBelowHeader { .. }
            | Self::Empty
            | Self::CannotHold { .. }
            | Self::Payload { .. } => ErrorCode::Corrupt,
        }
    }

    /// The error for this fault in the block that starts at `offset`.
    pub(crate) fn at(self, offset: u64) -> Error {
        let error = match self {
            Self::OverMaxOutput { max_output, .. }
            | Self::PayloadOverMaxOutput { max_output, .. } => {
                Error::over_limit(self, "max_output", max_output)
            }
            _ => Error::new(self.code(), self),
        };
        error.at(offset)
    }
}
