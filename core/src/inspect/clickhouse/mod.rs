//! ClickHouse bodies, and the mistakes that their writers make.

mod explain;
mod header;
mod nodes;
mod part;
mod payloads;
mod walk;

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

pub(super) use header::{
    MAX_PREFIX, certainty, first_block, has_traces_of_header, starts_like_block,
};
pub use nodes::Bar;
pub(super) use nodes::bars;
pub(super) use part::Part;

use self::nodes::MethodName;
use self::part::{Checksum, Failure, Kind};
use self::walk::Walk;
use super::analysis::{Analysis, Parts};
use super::finding::{Code, Finding};
use super::words::{self, Count, Excerpt, Ratio};
use super::{Content, Format};
use crate::clickhouse::block::layout::HEADER_LEN;
use crate::clickhouse::http::Exception;
use crate::{Error, ErrorCode, Result};

/// Examines a body that starts with a block, or with text and then a block.
pub(super) fn analyse(body: &[u8], max_output: usize) -> Option<Analysis> {
    let start = if header::is_cut_header(body) { 0 } else { first_block(body)? };
    let mut walk = Walk::new(body, max_output);
    if start > 0 {
        let (len, text) = (words::bytes(start), Excerpt(&body[..start]));
        let message = format_args!("The body has {len} of plain text before its blocks: {text}.");
        walk.findings.add(Code::PlainPrefix, 0, message);
        walk.parts.push(Part::other(Kind::Prefix, 0..start));
    }
    walk.run(start);
    Some(describe(walk))
}

/// Examines a body whose start is no header, in case a checksum or an exception shows what it is.
pub(super) fn analyse_damaged(body: &[u8], max_output: usize) -> Option<Analysis> {
    let mut walk = Walk::new(body, max_output);
    walk.run(0);
    let is_proof = |part: &Part| {
        part.checksum == Checksum::Correct || part.packing.is_some() || part.kind == Kind::Exception
    };
    walk.parts.iter().any(is_proof).then(|| describe(walk))
}

fn describe(Walk { body, mut parts, mut findings, payloads, .. }: Walk<'_>) -> Analysis {
    if let Some(exception) = Exception::find(payloads.tail()) {
        let mut from_end = payloads.tail().len() - exception.start;
        let holder = parts.iter_mut().rev().filter(|part| part.packing.is_some()).find(|part| {
            from_end = from_end.saturating_sub(part.raw_len as usize);
            from_end == 0
        });
        findings.push(exception_finding(&exception, holder.map_or(0, |part| part.range.start)));
    }
    let evidence = match parts.as_slice() {
        [Part { kind: Kind::Exception, .. }] => "It is worded as a server's exception.",
        _ if parts.iter().any(|part| part.checksum == Checksum::Correct) => {
            "A block matches its CityHash128 checksum."
        }
        _ => "A block header has a known method, and sizes that suit it.",
    };
    let blocks = Count(parts.len() as u64, "block");
    let method = match payloads.first_method {
        Some(method) if !payloads.is_mixed => MethodName(method).to_string(),
        _ => "mixed methods".into(),
    };
    let (raw, wire) = (payloads.size, body.len() as u64);
    let is_complete = parts.iter().all(|part| match part.kind {
        Kind::Block => part.packing.is_some() || part.raw_len == 0,
        Kind::Stray => part.range.len() <= HEADER_LEN,
        kind => kind != Kind::CutBlock,
    });
    Analysis {
        summary: format!(
            "{blocks} of {method} with {}, ratio {}",
            Count(raw, "byte"),
            Ratio { raw, wire }
        ),
        content: (raw > 0).then(|| Content::new(&payloads.head, raw, is_complete)),
        findings,
        parts: Parts::Blocks(parts),
        ..Analysis::new(Format::Clickhouse, "ClickHouse body", evidence)
    }
}

fn exception_finding(exception: &Exception, offset: usize) -> Finding {
    const MAX_CHARACTERS: usize = 240;
    let text = exception.message.lines().next().unwrap_or_default();
    let end = text.char_indices().nth(MAX_CHARACTERS).map_or(text.len(), |(at, _)| at);
    let more = if end < exception.message.trim_end().len() { " [...]" } else { "" };
    let message = format_args!("The server answered \"{}{more}\".", &text[..end]);
    Finding::new(Code::ServerException, Some(offset), message)
}

/// Appends the content of `part`, if the walk could decode it.
pub(super) fn append_content(body: &[u8], part: &Part, out: &mut Vec<u8>) -> Result<()> {
    let Some(packing) = part.packing else { return Ok(()) };
    part.decode(body, packing, out).map_err(|failure| match failure {
        Failure::Fault(fault) => fault.at(part.range.start as u64),
        Failure::OutOfMemory => Error::new(ErrorCode::LimitExceeded, "out of memory for a block"),
    })
}
