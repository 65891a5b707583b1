//! What a spelling decodes to, and the signs in a paste that it does not hold a whole value.

use alloc::vec::Vec;

use crate::inspect::formats::bytes::FUZZING;
use crate::inspect::report::{Code, Finding};

/// The most bytes that the `*` lines of one hex dump may stand for.
pub(super) const MAX_REPEATED: usize = if FUZZING { 16 << 10 } else { 16 << 20 };

/// What some text spells.
pub struct Decoded {
    pub bytes: Vec<u8>,
    pub loss: Option<Loss>,
}

/// The error is the index of the first character that does not belong.
pub type Decoding = Result<Decoded, usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    Ellipsis,
    HalfByte,
    Unclosed,
    MissingLines,
    TooManyRepeats,
    /// Such as Java's `[B@1b6d3586`.
    OnlyAnAddress,
    /// A client drew binary data into a table as if it were text.
    BinaryInTable,
}

impl Loss {
    /// The finding for this loss, which came after `len` bytes.
    pub fn finding(self, len: usize) -> Finding {
        let incomplete = |cause: &str| {
            let message = format_args!("The paste stops after {len} bytes, since {cause}.");
            Finding::new(Code::IncompletePaste, Some(len), message)
        };
        match self {
            Self::Ellipsis => incomplete("the tool that printed it put \"...\" for the rest"),
            Self::HalfByte => incomplete("it ends in the middle of a byte"),
            Self::Unclosed => incomplete("its closing quote or bracket is missing"),
            Self::MissingLines => incomplete("the dump's next line is missing"),
            Self::OnlyAnAddress => Finding::new(
                Code::IncompletePaste,
                None,
                format_args!("The paste names an object in memory and holds none of its bytes."),
            ),
            Self::TooManyRepeats => Finding::new(
                Code::LimitExceeded,
                Some(len),
                format_args!("The dump's \"*\" lines stand for more than {MAX_REPEATED} bytes."),
            )
            .with_hint("Inspect the file itself, or dump it with -v."),
            Self::BinaryInTable => Finding::new(
                Code::CharsetDamage,
                None,
                format_args!("The client drew the value as text, with a space for each zero byte."),
            )
            .with_hint("Select HEX(column), or start the client with --binary-as-hex."),
        }
    }
}
