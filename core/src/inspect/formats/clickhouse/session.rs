//! One direction of a session in ClickHouse's native TCP protocol.
//!
//! Its blocks are the same as over HTTP, but packets stand between them. The packets are neither
//! read nor shown: the client's first one holds the password.

use super::advice::Source;
use super::header::{header_evidence, starts_like_block};
use super::segment::{Kind, Segment};
use super::walk::Walk;
use crate::clickhouse::block::layout::{Block, METHOD_AT};
use crate::inspect::formats::analysis::Settings;
use crate::inspect::formats::bytes::head;

/// Whether `bytes` start with a Hello packet: a zero, a name, a version and a protocol revision.
pub(super) fn starts_with_hello(bytes: &[u8]) -> bool {
    let [0, name_len @ 4..=127, rest @ ..] = bytes else { return false };
    let Some((name, version)) = rest.split_at_checked((*name_len).into()) else { return false };
    // The revision is a little over 54,000, which takes three bytes as a varint.
    name.iter().all(|next| matches!(next, b' '..=b'~'))
        && matches!(version, [0..=127, 0..=127, 0x80..=0xff, 0xa6..=0xae, 0x03, ..])
}

/// Examines every block, and takes all that lies between them for packets.
pub(super) fn walk<'a>(body: &'a [u8], settings: &Settings<'a>) -> Walk<'a> {
    let mut walk = Walk::new(body, settings.max_output, settings.file, Source::Network);
    let (mut at, mut methods) = (0, memchr::memchr3_iter(0x82, 0x90, 0x02, body));
    while let Some(start) = methods
        .by_ref()
        .filter_map(|method| method.checked_sub(METHOD_AT))
        .find(|&start| start >= at && is_block_start(body, start, at))
    {
        if start > at {
            walk.segments.push(Segment::healthy(Kind::Packets, at..start));
        }
        at = walk.step(start);
    }
    if at < body.len() {
        walk.segments.push(Segment::healthy(Kind::Packets, at..body.len()));
    }
    walk
}

/// A block follows another, or a packet's type and the empty name of its table.
///
/// A session need not be compressed, and then its columns may look like a header by chance.
fn is_block_start(body: &[u8], start: usize, previous_end: usize) -> bool {
    let rest = &body[start..];
    let follows_packet_start = start == previous_end || matches!(body[..start], [.., 1..=14, 0]);
    let is_short_and_valid =
        || Block::parse(head(rest, 4 << 10)).is_ok_and(|block| block.verify_checksum().is_ok());
    starts_like_block(rest)
        && header_evidence(rest).is_some_and(|(at, evidence)| at == 0 && evidence.suffices())
        && (follows_packet_start || is_short_and_valid())
}
