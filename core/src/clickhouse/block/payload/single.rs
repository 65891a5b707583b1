//! Hands a payload to its codec. A chain is not handled here.

use super::{delta, double_delta, fpc, gcd, gorilla, t64};
use crate::buffer::{self, Uninit};
use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::fault::Fault;
use crate::codec::{lz4, zstd};

/// One byte of an LZ4 match length adds at most this much output.
pub const MAX_LZ4_EXPANSION: u64 = 255;

pub fn check(codec: Codec, payload: &[u8], declared: usize) -> Result<(), Fault> {
    match codec {
        Codec::None => Fault::unless_exact(declared, payload.len()),
        Codec::Lz4 => Fault::unless_within(declared, payload.len() as u64 * MAX_LZ4_EXPANSION),
        Codec::Zstd => match zstd::max_decompressed_len(payload) {
            Some(at_most) => Fault::unless_within(declared, at_most),
            None => Err(Fault::payload(codec, "it does not consist of complete frames")),
        },
        Codec::Delta => delta::parse(payload, declared).map(drop),
        Codec::DoubleDelta => double_delta::parse(payload, declared).map(drop),
        Codec::Gorilla => gorilla::parse(payload, declared).map(drop),
        Codec::T64 => t64::parse(payload, declared).map(drop),
        Codec::Gcd => gcd::parse(payload, declared).map(drop),
        Codec::Fpc => fpc::parse(payload, declared).map(drop),
        _ => Err(Fault::Undecodable { codec }),
    }
}

pub fn decode<'out>(
    codec: Codec,
    payload: &[u8],
    out: &'out mut Uninit,
) -> Result<&'out mut [u8], Fault> {
    let declared = out.len();
    let raw = match codec {
        Codec::None => buffer::copy(payload, out),
        Codec::Lz4 => lz4::decompress(payload, out).map_err(|cause| match cause {
            lz4::Malformed::Overflow => Fault::Overflow { declared },
            lz4::Malformed::Cut => Fault::payload(codec, lz4::describe_cut(payload)),
            _ => Fault::payload(codec, cause),
        })?,
        Codec::Zstd => zstd::decompress(payload, out).map_err(|cause| match cause {
            zstd::Malformed::Overflow => Fault::Overflow { declared },
            zstd::Malformed::Invalid(cause) => Fault::payload(codec, cause),
            zstd::Malformed::OutOfMemory => Fault::OutOfMemory { codec, declared },
        })?,
        _ => {
            let out = buffer::zero(out);
            decode_column(codec, payload, out)?;
            out
        }
    };
    Fault::unless_exact(declared, raw.len())?;
    Ok(raw)
}

fn decode_column(codec: Codec, payload: &[u8], out: &mut [u8]) -> Result<(), Fault> {
    match codec {
        Codec::Delta => delta::decode(payload, out),
        Codec::DoubleDelta => double_delta::decode(payload, out),
        Codec::Gorilla => gorilla::decode(payload, out),
        Codec::T64 => t64::decode(payload, out),
        Codec::Gcd => gcd::decode(payload, out),
        Codec::Fpc => fpc::decode(payload, out),
        _ => Err(Fault::Undecodable { codec }),
    }
}
