//! The methods that tightwire writes.

use core::fmt;
use core::str::FromStr;

use crate::Error;

/// How a block's payload is compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Method {
    /// The payload is the data itself, uncompressed.
    None = 0x02,
    /// A raw LZ4 block. ClickHouse's LZ4HC writes the same format.
    #[default]
    Lz4 = 0x82,
    /// One or more ZSTD frames.
    Zstd = 0x90,
}

impl Method {
    const ALL: [Self; 3] = [Self::Lz4, Self::Zstd, Self::None];

    fn name(self) -> &'static str {
        match self {
            Self::None => "NONE",
            Self::Lz4 => "LZ4",
            Self::Zstd => "ZSTD",
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Takes `lz4`, `zstd` or `none`, in upper or lower case.
impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let method = Self::ALL.into_iter().find(|method| method.name().eq_ignore_ascii_case(name));
        method.ok_or_else(|| {
            Error::invalid_argument(format_args!(
                "method must be lz4, zstd or none, found {name:?}"
            ))
        })
    }
}
