//! The method bytes that a reader meets, and their names.

use core::fmt;

use super::Method;

/// What a block's method byte stands for. [`Method`] has the three that tightwire also writes. The
/// others are column codecs, which ClickHouse uses on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Codec {
    None = Method::None as u8,
    Lz4 = Method::Lz4 as u8,
    Zstd = Method::Zstd as u8,
    /// A chain of other codecs.
    Multiple = 0x91,
    Delta = 0x92,
    T64 = 0x93,
    DoubleDelta = 0x94,
    Gorilla = 0x95,
    Aes128 = 0x96,
    Aes256 = 0x97,
    Fpc = 0x98,
    DeflateQpl = 0x99,
    Gcd = 0x9A,
    ZstdQpl = 0x9B,
    Alp = 0x9C,
    Quantized = 0x9E,
    Zxc = 0x9F,
}

impl Codec {
    pub fn from_byte(byte: u8) -> Option<Self> {
        Some(match byte {
            0x02 => Self::None,
            0x82 => Self::Lz4,
            0x90 => Self::Zstd,
            0x91 => Self::Multiple,
            0x92 => Self::Delta,
            0x93 => Self::T64,
            0x94 => Self::DoubleDelta,
            0x95 => Self::Gorilla,
            0x96 => Self::Aes128,
            0x97 => Self::Aes256,
            0x98 => Self::Fpc,
            0x99 => Self::DeflateQpl,
            0x9A => Self::Gcd,
            0x9B => Self::ZstdQpl,
            0x9C => Self::Alp,
            0x9E => Self::Quantized,
            0x9F => Self::Zxc,
            _ => return None,
        })
    }

    /// The name in a `CODEC(...)` clause.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "NONE",
            Self::Lz4 => "LZ4",
            Self::Zstd => "ZSTD",
            Self::Multiple => "Multiple",
            Self::Delta => "Delta",
            Self::T64 => "T64",
            Self::DoubleDelta => "DoubleDelta",
            Self::Gorilla => "Gorilla",
            Self::Aes128 => "AES_128_GCM_SIV",
            Self::Aes256 => "AES_256_GCM_SIV",
            Self::Fpc => "FPC",
            Self::DeflateQpl => "DEFLATE_QPL",
            Self::Gcd => "GCD",
            Self::ZstdQpl => "ZSTD_QPL",
            Self::Alp => "ALP",
            Self::Quantized => "Quantized",
            Self::Zxc => "ZXC",
        }
    }

    /// Whether this is NONE, LZ4 or ZSTD, which suit any data and are all that HTTP uses.
    pub fn is_general(self) -> bool {
        matches!(self, Self::None | Self::Lz4 | Self::Zstd)
    }

    /// The codec that keeps a block with this payload from being decoded: this one, or a member of
    /// its chain.
    pub fn undecodable(self, payload: &[u8]) -> Option<Self> {
        use Codec::*;
        let is_only_named = |codec: &Self| {
            matches!(codec, Aes128 | Aes256 | DeflateQpl | ZstdQpl | Alp | Quantized | Zxc)
        };
        match self {
            Multiple => {
                let (members, _) = split_chain(payload)?;
                members.iter().filter_map(|&byte| Self::from_byte(byte)).find(is_only_named)
            }
            _ => Some(self).filter(is_only_named),
        }
    }

    /// More than any writer makes of `raw_len` bytes, however badly they suit the codec.
    pub fn max_payload_len(self, raw_len: u64) -> u64 {
        let grown = match self {
            _ if self.is_general() => raw_len.saturating_add(raw_len / 64),
            // This leaves room for two members at their worst, and for the headers of all.
            Self::Multiple => raw_len.saturating_mul(6).saturating_add(4096),
            // The worst is DoubleDelta, which may spend 37 bits on a value of 16.
            _ => raw_len.saturating_mul(3),
        };
        grown.saturating_add(1024)
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Splits a chain's payload into the method bytes of its members and the output of the last one.
pub(super) fn split_chain(payload: &[u8]) -> Option<(&[u8], &[u8])> {
    let (&count, rest) = payload.split_first().filter(|&(&count, _)| count > 0)?;
    rest.split_at_checked(count.into())
}

/// Shows a block's method as a `CODEC(...)` clause has it: `LZ4`, or `Delta, ZSTD` for a chain.
#[cfg(feature = "inspect")]
pub(crate) struct MethodName<'a> {
    pub method: u8,
    pub payload: &'a [u8],
}

#[cfg(feature = "inspect")]
impl fmt::Display for MethodName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members = match split_chain(self.payload) {
            Some((members, _)) if self.method == Codec::Multiple as u8 => members,
            _ => core::slice::from_ref(&self.method),
        };
        for (index, &byte) in members.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            f.write_str(Codec::from_byte(byte).map_or("unknown", Codec::name))?;
        }
        Ok(())
    }
}
