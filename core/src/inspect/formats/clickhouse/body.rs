//! Judges a body of blocks as a whole.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use super::header::{self, first_block};
use super::nodes::MethodName;
use super::segment::{Checksum, Kind, Segment};
use super::walk::Walk;
use super::{content, exception, session};
use crate::clickhouse::Method;
use crate::clickhouse::http::Exception;
use crate::inspect::formats::analysis::Analysis;
use crate::inspect::report::words::{self, Count, Excerpt, Ratio};
use crate::inspect::report::{Code, Content, Finding, Format};

/// Examines a body that starts with a block, or with text and then a block.
pub fn analyse(body: &[u8], max_output: usize) -> Option<Analysis<Vec<Segment>>> {
    let (start, _) = header::header_evidence(body).filter(|(_, evidence)| evidence.suffices())?;
    Some(describe(walk_from(start, body, max_output)))
}

/// Examines a body whose start says little, in case a checksum or a payload shows what it is.
pub fn analyse_damaged(body: &[u8], max_output: usize) -> Option<Analysis<Vec<Segment>>> {
    let walk = walk_from(first_block(body).unwrap_or(0), body, max_output);
    let is_proof = |segment: &Segment| {
        let is_compressed = segment.packing.is_some() && segment.method != Method::None as u8;
        is_compressed || matches!(segment.checksum, Checksum::Correct | Checksum::Explained)
    };
    walk.segments.iter().any(is_proof).then(|| describe(walk))
}

/// Examines one direction of a session in the native protocol.
pub fn analyse_session(body: &[u8], max_output: usize) -> Option<Analysis<Vec<Segment>>> {
    session::starts_with_hello(body).then_some(())?;
    let mut analysis = describe(session::walk(body, max_output));
    analysis.noun = "native-protocol session";
    analysis.evidence =
        "It starts with a Hello packet. Extract the content to get what its blocks hold.";
    let blocks = Count(
        analysis.outline.iter().filter(|segment| segment.number > 0).count() as u64,
        "valid block",
    );
    analysis.summary = format!("it has {blocks}, and the packets around them were not examined");
    if blocks.0 == 0 {
        let message = format_args!("It has no compressed blocks, and its packets are not read.");
        let finding = Finding::new(Code::NotExamined, None, message).into_warning();
        analysis.findings.push(
            finding.with_hint("Turn on compression in the client, or capture an HTTP request."),
        );
    }
    // Its blocks are of several queries and of logs, so they make no one table.
    analysis.rows_end = Some(0);
    Some(analysis)
}

fn walk_from(start: usize, body: &[u8], max_output: usize) -> Walk<'_> {
    let mut walk = Walk::new(body, max_output);
    if start > 0 {
        let (len, text) = (words::bytes(start), Excerpt(&body[..start]));
        let message = format_args!("The body has {len} of plain text before its blocks: {text}.");
        walk.findings.add(Code::PlainPrefix, 0, message);
        walk.segments.push(Segment::other(Kind::Prefix, 0..start));
    }
    walk.run(start);
    walk
}

fn describe(walk: Walk<'_>) -> Analysis<Vec<Segment>> {
    let Walk { body, mut segments, mut findings, payloads, .. } = walk;
    let lines = payloads.line_feeds + u64::from(!payloads.last_block.ends_with(b"\n"));
    let (finding, rows_end) =
        exception_in_content(body, &mut segments, payloads.last_block).unzip();
    findings.extend(finding);
    let evidence = match segments.iter().any(|segment| segment.checksum == Checksum::Correct) {
        true => "A block matches its CityHash128 checksum.",
        false => "A block header has a known method, and sizes that suit it.",
    };
    let blocks =
        Count(segments.iter().filter(|segment| segment.number > 0).count() as u64, "block");
    let method = match payloads.first_method {
        Some(method) if !payloads.is_mixed => MethodName(method).to_string(),
        _ => "mixed methods".into(),
    };
    let (raw, wire) = (payloads.size, body.len() as u64);
    let ratio = Ratio { raw, wire };
    Analysis {
        summary: format!("{blocks} of {method} with {}, ratio {ratio}", Count(raw, "byte")),
        content: (raw > 0).then(|| Content::new(&payloads.head, raw, content::holes(&segments))),
        findings,
        outline: segments,
        rows_end,
        lines: Some(lines),
        ..Analysis::new(Format::Clickhouse, "ClickHouse body", evidence)
    }
}

/// The exception at the end of the content, and its offset there. Marks the block that holds it.
///
/// `tail` is the content of the last block that was decoded. The walk keeps no more than that, so
/// earlier blocks are decoded again if the exception could start in them.
fn exception_in_content(
    body: &[u8],
    segments: &mut [Segment],
    mut tail: Vec<u8>,
) -> Option<(Finding, u64)> {
    let mut first = segments.iter().rposition(|segment| segment.packing.is_some())?;
    let mut wanted = exception::USUAL_LEN;
    let found = loop {
        let (end, mut len) = (first, tail.len() as u64);
        while first > 0 && len < wanted as u64 {
            first -= 1;
            len += segments[first].decoded_len();
        }
        if first < end {
            let mut earlier = Vec::new();
            for segment in &segments[first..end] {
                content::append_content(body, segment, &mut earlier).ok()?;
            }
            crate::buffer::extend(&mut earlier, &tail).ok()?;
            tail = earlier;
        }
        match Exception::find(&tail) {
            None if first > 0 && tail.len() < exception::MAX_LEN && Exception::may_end(&tail) => {
                wanted = tail.len() * 4
            }
            found => break found?,
        }
    };
    let start =
        segments[..first].iter().map(Segment::decoded_len).sum::<u64>() + found.start as u64;
    let mut offset = 0;
    let holder = segments[first..].iter_mut().find(|segment| {
        offset += segment.decoded_len();
        offset > found.start as u64
    })?;
    holder.is_faulty = true;
    Some((exception::finding(&found, holder.range.start), start))
}
