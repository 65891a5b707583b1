//! Multiple, the codec behind a clause such as `CODEC(Delta, ZSTD)`.
//!
//! ```text
//! u8      the number of members
//! bytes   their method bytes, in the order in which the writer applied them
//! stage   the output of the last member
//! ```
//!
//! A stage is a block without its checksum. Decoding it gives the stage of the member before, and
//! the first member's stage holds the raw data. So only the outermost sizes can be checked before
//! decoding starts, and each of the others is checked when it appears. A member may itself be a
//! chain, which a server reads although a current one does not write it.

use alloc::vec::Vec;

use super::single;
use crate::buffer::{self, Uninit};
use crate::clickhouse::block::codec::{Codec, split_chain};
use crate::clickhouse::block::fault::Fault;
use crate::clickhouse::block::sizes::{MAX_CHAIN_LEN, MAX_SIZE, SIZED_HEADER_LEN};

/// What the rest of a block's stages may use. Nested chains share it, which bounds their depth.
struct Allowance {
    stages: usize,
    stage_len: u64,
}

impl Allowance {
    fn for_block(raw_len: usize) -> Self {
        let stage_len = Codec::Multiple.max_payload_len(raw_len as u64).min(MAX_SIZE as u64);
        Self { stages: MAX_CHAIN_LEN, stage_len }
    }
}

struct Stage<'a> {
    codec: Codec,
    payload: &'a [u8],
    raw_len: usize,
}

impl<'a> Stage<'a> {
    /// Reads the stage that the member `method` wrote, and checks the size that it declares.
    fn parse(method: u8, bytes: &'a [u8], allowance: &Allowance) -> Result<Self, Fault> {
        let codec = Codec::from_byte(method).ok_or(Fault::UnknownMember { byte: method })?;
        let (&[found, s0, s1, s2, s3, r0, r1, r2, r3], payload) = bytes
            .split_first_chunk::<SIZED_HEADER_LEN>()
            .ok_or_else(|| invalid("it ends inside a member's header"))?;
        let raw_len = u32::from_le_bytes([r0, r1, r2, r3]) as usize;
        if found != method {
            return Err(invalid("a member's method is not the one that the chain lists"));
        } else if u32::from_le_bytes([s0, s1, s2, s3]) as usize != bytes.len() {
            return Err(invalid("a member's compressed size is not its length"));
        } else if raw_len as u64 > allowance.stage_len {
            return Err(invalid("a member declares far more bytes than the block does"));
        } else if codec != Codec::Multiple {
            single::check(codec, payload, raw_len)?;
        }
        Ok(Self { codec, payload, raw_len })
    }

    fn decode<'out>(
        &self,
        out: &'out mut Uninit,
        allowance: &mut Allowance,
    ) -> Result<&'out mut [u8], Fault> {
        match self.codec {
            Codec::Multiple => decode_within(self.payload, out, allowance),
            codec => single::decode(codec, self.payload, out),
        }
    }

    fn decode_to_vec(&self, allowance: &mut Allowance) -> Result<Vec<u8>, Fault> {
        let (mut raw, mut fault) = (Vec::new(), None);
        buffer::append(&mut raw, self.raw_len, |out| {
            Ok(self.decode(out, allowance).map_err(|cause| fault = Some(cause)).unwrap_or_default())
        })
        .map_err(|_| Fault::OutOfMemory { codec: self.codec, declared: self.raw_len })?;
        fault.map_or(Ok(raw), Err)
    }
}

fn invalid(cause: &str) -> Fault {
    Fault::payload(Codec::Multiple, cause)
}

/// The members' method bytes, and the outermost stage.
fn parse<'a>(payload: &'a [u8], allowance: &mut Allowance) -> Result<(&'a [u8], &'a [u8]), Fault> {
    let (members, stage) =
        split_chain(payload).ok_or_else(|| invalid("it does not start with a list of members"))?;
    if let Some(codec) = Codec::Multiple.undecodable(payload) {
        return Err(Fault::Undecodable { codec });
    }
    allowance.stages = allowance.stages.checked_sub(members.len()).ok_or(Fault::LongChain)?;
    Ok((members, stage))
}

pub fn check(payload: &[u8], declared: usize) -> Result<(), Fault> {
    let mut allowance = Allowance::for_block(declared);
    let (members, stage) = parse(payload, &mut allowance)?;
    let (inner, outermost) = (&members[..members.len() - 1], members[members.len() - 1]);
    let mut at_most = Stage::parse(outermost, stage, &allowance)?.raw_len as u64;
    for &byte in inner {
        let codec = Codec::from_byte(byte).ok_or(Fault::UnknownMember { byte })?;
        at_most = at_most.saturating_mul(max_expansion(codec));
    }
    Fault::unless_within(declared, at_most)
}

/// The most raw bytes that one byte of a payload can stand for.
fn max_expansion(codec: Codec) -> u64 {
    match codec {
        Codec::None | Codec::Delta | Codec::Gcd => 1,
        // Half a byte, or one bit, for a value of 8 bytes.
        Codec::Fpc => 16,
        Codec::DoubleDelta | Codec::Gorilla => 64,
        Codec::Lz4 => single::MAX_LZ4_EXPANSION,
        // 4 bytes for a run of 128 KiB.
        Codec::Zstd => 32 << 10,
        // T64 stores a constant column of any length in 17 bytes.
        _ => u64::MAX,
    }
}

pub fn decode<'out>(payload: &[u8], out: &'out mut Uninit) -> Result<&'out mut [u8], Fault> {
    let mut allowance = Allowance::for_block(out.len());
    decode_within(payload, out, &mut allowance)
}

fn decode_within<'out>(
    payload: &[u8],
    out: &'out mut Uninit,
    allowance: &mut Allowance,
) -> Result<&'out mut [u8], Fault> {
    let (members, mut stage) = parse(payload, allowance)?;
    let mut decoded;
    for &method in members[1..].iter().rev() {
        decoded = Stage::parse(method, stage, allowance)?.decode_to_vec(allowance)?;
        stage = &decoded;
    }
    let first = Stage::parse(members[0], stage, allowance)?;
    Fault::unless_exact(out.len(), first.raw_len)?;
    first.decode(out, allowance)
}
