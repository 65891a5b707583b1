//! Words what stands where a block should: stray bytes, or the start of a block without its end.

use core::fmt;

use super::header::{Claims, is_known_method};
use crate::ErrorCode;
use crate::clickhouse::block::layout::{Block, HEADER_LEN, METHOD_AT};
use crate::inspect::formats::bytes::is_binary;
use crate::inspect::report::Code;
use crate::inspect::report::words::Grouped;

/// A checksum looks like noise, whereas stray bytes are blanks, zeros or text.
pub(super) fn could_start_block(bytes: &[u8]) -> bool {
    match bytes.get(METHOD_AT) {
        Some(&method) => is_known_method(method),
        None if bytes.len() < 4 => !bytes.iter().all(|next| b"\0\t\n\r ;".contains(next)),
        None => !bytes.iter().all(|&next| next == 0 || next.is_ascii() && !is_binary(next)),
    }
}

/// Hands `add` the code, and what is wrong with the block of which only `bytes` are there.
pub(super) fn describe_cut_block(bytes: &[u8], add: &mut dyn FnMut(Code, fmt::Arguments<'_>)) {
    if let Some(fault) = Block::parse(bytes).err().filter(|it| it.code() != ErrorCode::Truncated) {
        return add(fault.code().into(), format_args!("has a bad header: {fault}"));
    }
    let (needed, whole) = match Claims::read(bytes) {
        Some(claims) => (u64::from(claims.compressed_size) + METHOD_AT as u64, "it declares"),
        None => (HEADER_LEN as u64, "its header needs"),
    };
    let (needed, found) = (Grouped(needed), Grouped(bytes.len() as u64));
    add(Code::Truncated, format_args!("is cut short: {whole} {needed} bytes and has {found}"));
}
