//! Judges a body of blocks as a whole.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::advice::Source;
use super::header::{self, first_block};
use super::payloads::HEAD_LEN;
use super::segment::{Checksum, Kind, Segment};
use super::walk::Walk;
use super::{content, exception, session};
use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::layout::METHOD_AT;
use crate::clickhouse::http::Exception;
use crate::clickhouse::part::marks;
use crate::inspect::formats::analysis::{Analysis, Settings};
use crate::inspect::formats::bytes::{head, is_text};
use crate::inspect::formats::rows::describes_itself;
use crate::inspect::report::words::{self, Count, Excerpt, Grouped, Ratio};
use crate::inspect::report::{Code, Content, Finding, Format};

/// Examines a body that starts with a block, or with text and then a block.
pub fn analyse(body: &[u8], settings: &Settings<'_>) -> Option<Analysis<Vec<Segment>>> {
    let (start, _) = header::header_evidence(body).filter(|(_, evidence)| evidence.suffices())?;
    Some(describe(walk_from(start, body, settings), None, settings))
}

/// Examines a body whose start says little, in case a checksum or a payload shows what it is.
pub fn analyse_damaged(body: &[u8], settings: &Settings<'_>) -> Option<Analysis<Vec<Segment>>> {
    let walk = walk_from(first_block(body).unwrap_or(0), body, settings);
    // A column codec makes something of almost any bytes, and NONE of all.
    let is_proof = |segment: &Segment| {
        let is_compressed = [Codec::Lz4 as u8, Codec::Zstd as u8].contains(&segment.method);
        segment.packing.is_some() && is_compressed
            || matches!(segment.checksum, Checksum::Correct | Checksum::Explained)
    };
    walk.segments.iter().any(is_proof).then(|| describe(walk, None, settings))
}

/// Examines one direction of a session in the native protocol.
pub fn analyse_session(body: &[u8], settings: &Settings<'_>) -> Option<Analysis<Vec<Segment>>> {
    session::starts_with_hello(body).then_some(())?;
    let mut analysis = describe(session::walk(body, settings), None, settings);
    analysis.noun = "native-protocol session";
    analysis.evidence =
        "It starts with a Hello packet. Extract the content to get what its blocks hold.";
    let blocks = Count(blocks(&analysis.outline).count() as u64, "valid block");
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

fn walk_from<'a>(start: usize, body: &'a [u8], settings: &Settings<'a>) -> Walk<'a> {
    let source = if settings.http.is_some() { Source::Network } else { Source::Unknown };
    let mut walk = Walk::new(body, settings.max_output, settings.file, source);
    if start > 0 {
        let (len, text) = (words::bytes(start), Excerpt(&body[..start]));
        let message = format_args!("The body has {len} of plain text before its blocks: {text}.");
        walk.findings.add(Code::PlainPrefix, 0, message);
        walk.segments.push(Segment::other(Kind::Prefix, 0..start));
    }
    walk.run(start);
    walk
}

fn blocks(segments: &[Segment]) -> impl Iterator<Item = &Segment> {
    segments.iter().filter(|segment| segment.number > 0)
}

/// Sums up a finished walk. `file_noun` says what the body is, if it is known to be a file on disk.
pub(super) fn describe(
    walk: Walk<'_>,
    file_noun: Option<&'static str>,
    settings: &Settings<'_>,
) -> Analysis<Vec<Segment>> {
    let Walk { body, mut segments, mut findings, mut payloads, source, .. } = walk;
    payloads.finish();
    let mut whole_blocks = segments.iter().filter(|segment| segment.kind == Kind::Block);
    let first = whole_blocks.next();
    let other =
        first.and_then(|first| whole_blocks.find(|block| !block.has_method_of(first, body)));
    let first_content = head(&payloads.head, first.map_or(0, |block| block.raw_len as usize));

    let is_all_in_head = payloads.size == payloads.head.len() as u64;
    let may_be_marks = is_all_in_head && payloads.head.starts_with(&[0; 8]);
    let marks = may_be_marks.then(|| marks::recognise(&payloads.head)).flatten();
    let file_noun = match (source, &marks) {
        (Source::Unknown, _) if settings.expects_rows && !payloads.has_column_codec => None,
        (Source::Unknown, Some(_)) => Some("marks file"),
        // Each column of a compact part has blocks of its own, and so a codec of its own.
        (Source::Unknown, _) if payloads.has_column_codec => {
            Some(if other.is_some() { "data file of a compact part" } else { "column file" })
        }
        _ => file_noun,
    };
    let source = if file_noun.is_some() { Source::Disk } else { source };

    let mut method = first.map_or_else(String::new, |it| format!(" of {}", it.method_name(body)));
    if let Some((first, other)) = first.zip(other) {
        method = " of mixed methods".to_string();
        let may_be_request = settings.expects_rows || may_be_rows(first_content);
        if source == Source::Network || source == Source::Unknown && may_be_request {
            findings.push(mixed_methods(first, other, body));
        } else if source == Source::Unknown {
            method.push_str(" (as a compact part may have, but not a request)");
        }
    }

    let lines = payloads.line_feeds + u64::from(!payloads.tail.ends_with(b"\n"));
    let rows_end = match source {
        // A column has no rows to show, and its last value may well quote an exception.
        Source::Disk => (!settings.expects_rows).then_some(0),
        _ => exception_in_content(body, &mut segments, payloads.tail).map(|(finding, end)| {
            findings.push(finding);
            end
        }),
    };
    findings.listed_mut().iter_mut().for_each(|finding| source.advise(finding));

    let evidence = match segments.iter().any(|segment| segment.checksum == Checksum::Correct) {
        true => "A block matches its CityHash128 checksum.",
        false => "A block header has a known method, and sizes that suit it.",
    };
    let (mut noun, count) = (file_noun.unwrap_or("ClickHouse body"), blocks(&segments).count());
    let (blocks, raw) = (Count(count as u64, "block"), payloads.size);
    let ratio = Ratio { raw, wire: body.len() as u64 };
    let summary = match (payloads.undecoded, marks.filter(|_| noun == "marks file")) {
        (Some(codec), _) if findings.is_empty() => {
            let subject = core::mem::take(&mut noun);
            format!(
                "This {subject} has {blocks}{method}, and every checksum matches. What {codec} \
                 wrote is not decoded here."
            )
        }
        (_, Some(marks::Shape { marks, rows, .. })) => {
            let (marks, rows) = (Count(marks as u64, "mark"), Count(rows, "row"));
            format!("{marks} for {rows}, in {blocks}{method}")
        }
        _ if body.is_empty() => "it is empty, as it is when there are no values to store".into(),
        _ => format!("{blocks}{method} with {}, ratio {ratio}", Count(raw, "byte")),
    };
    let has_content = raw > 0 || body.is_empty() && findings.is_empty();
    let content = has_content.then(|| Content::new(&payloads.head, raw, content::holes(&segments)));
    let (decoded, decoded_segments) = whole_blocks_in(payloads.head, &segments);
    Analysis {
        summary,
        content,
        decoded,
        decoded_segments,
        findings,
        outline: segments,
        rows_end,
        lines: Some(lines),
        ..Analysis::new(Format::Clickhouse, noun, evidence)
    }
}

/// Cuts the `head` of the content to whole blocks, and counts the segments that it then covers.
/// Gives nothing if that is too little to serve as the first piece of the content.
fn whole_blocks_in(mut head: Vec<u8>, segments: &[Segment]) -> (Vec<u8>, usize) {
    let (mut len, mut count) = (0, 0);
    while let Some(next) =
        segments.get(count).filter(|it| len + it.decoded_len() <= head.len() as u64)
    {
        (len, count) = (len + next.decoded_len(), count + 1);
    }
    head.truncate(len as usize);
    if count == segments.len() || head.len() >= HEAD_LEN / 2 {
        (head, count)
    } else {
        (Vec::new(), 0)
    }
}

fn mixed_methods(first: &Segment, other: &Segment, body: &[u8]) -> Finding {
    let (number, first, name) = (other.number, first.method_name(body), other.method_name(body));
    let message = format_args!(
        "Block {} is {name} after {first}, which a server refuses in a request.",
        Grouped(number.into())
    );
    Finding::new(Code::MixedMethods, Some(other.range.start + METHOD_AT), message).into_warning()
}

/// Whether a first block with this content may be an insert's rather than a column's.
fn may_be_rows(content: &[u8]) -> bool {
    // A column of strings has each one after its length, and may be text by chance.
    let mut strings = content;
    while let Some(rest) = strings.first().and_then(|&len| strings.get(1 + usize::from(len)..)) {
        strings = rest;
    }
    let is_string_column = strings.is_empty() && !content.ends_with(b"\n");
    is_text(head(content, 4096)) && !is_string_column || describes_itself(content).is_some()
}

/// The exception at the end of the content, and its offset there. Marks the block that holds it.
///
/// `tail` is the content of the last blocks that were decoded. The walk keeps no more than that, so
/// earlier blocks are decoded again if the exception could start in them.
fn exception_in_content(
    body: &[u8],
    segments: &mut [Segment],
    mut tail: Vec<u8>,
) -> Option<(Finding, u64)> {
    let mut left = tail.len() as u64;
    let mut first = segments.iter().rposition(|segment| {
        left -= segment.decoded_len();
        left == 0
    })?;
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
