//! A file in which a Distributed table keeps an insert: a header, and then blocks of Native rows.

use alloc::borrow::Cow;
use alloc::format;
use alloc::vec::Vec;

use crate::clickhouse::part::distributed::{self, Header};
use crate::inspect::formats::analysis::{Analysis, Settings};
use crate::inspect::formats::bytes::head;
use crate::inspect::formats::clickhouse::body::describe;
use crate::inspect::formats::clickhouse::flips::{FlippedByte, MAX_QUICK_LEN};
use crate::inspect::formats::clickhouse::preamble;
use crate::inspect::formats::clickhouse::segment::{Kind, Segment};
use crate::inspect::formats::clickhouse::walk::Walk;
use crate::inspect::formats::rows::Outcome;
use crate::inspect::report::words::{self, ServerHex};
use crate::inspect::report::{Code, Finding};

pub(super) fn analyse(mut walk: Walk<'_>, settings: &Settings<'_>) -> Analysis<Vec<Segment>> {
    let file = walk.body;
    let (header_bytes, flipped_bit) = mended_header(file);
    let is_usable = |header: &Header| header.hashed.is_none() || header.is_intact(&header_bytes);
    let header = Header::parse(&header_bytes).filter(is_usable);
    let start = match &header {
        Some(header) => {
            add_header(&mut walk, header.len, flipped_bit);
            header.len
        }
        None => add_unread_header(&mut walk),
    };
    walk.run(start);

    let mut analysis = describe(walk, Some("pending file of a Distributed table"), settings);
    analysis.evidence = "It starts, or is named, as a Distributed table's pending insert is.";
    if let Some(header) = header {
        let statement = preamble::statement(&header_bytes, &header);
        analysis.summary = format!("{}, and {}", statement.escape_debug(), analysis.summary);
        (analysis.native_revision, analysis.rows_end) = (Some(header.revision), None);
    }
    analysis
}

/// Fits the `outcome` of reading the rows of a file written in this `revision` of the protocol.
pub fn about_pending_rows(outcome: &mut Outcome, revision: u64) {
    let Some(finding) = outcome.finding.take() else { return };
    match finding.code {
        // A type that is not read here, such as AggregateFunction, is no fault of the file.
        Code::NotExamined => {
            outcome.caveat = Some(finding.message);
            outcome.rows.take_if(|rows| rows.count == 0);
        }
        Code::BadRow if revision > distributed::LATEST_REVISION => {
            let message = format_args!(
                "Its rows are either damaged or in a new layout: revision {revision} of the \
                 protocol is later than those known here."
            );
            outcome.finding =
                Some(Finding::new(Code::UnknownVersion, None, message).into_warning());
        }
        _ => outcome.finding = Some(finding.for_disk()),
    }
}

/// The start of `file`, and the bit that had to be flipped for its header to match its checksum.
fn mended_header(file: &[u8]) -> (Cow<'_, [u8]>, Option<usize>) {
    let is_intact = |bytes: &[u8]| Header::parse(bytes).is_some_and(|it| it.is_intact(bytes));
    if distributed::has_signature(file) && !is_intact(file) {
        let mut start = head(file, MAX_QUICK_LEN).to_vec();
        for bit in 0..start.len() * 8 {
            start[bit / 8] ^= 1 << (bit % 8);
            if is_intact(&start) {
                return (start.into(), Some(bit));
            }
            start[bit / 8] ^= 1 << (bit % 8);
        }
    }
    (file.into(), None)
}

fn add_header(walk: &mut Walk<'_>, len: usize, flipped_bit: Option<usize>) {
    if let Some((at, bit)) = flipped_bit.map(|bit| (bit / 8, bit as u8 % 8)) {
        let byte = FlippedByte { offset: at as u64, found: walk.body[at], bit };
        walk.findings.add(
            Code::BitFlip,
            at,
            format_args!("Its header has one flipped bit: {byte}."),
        );
    }
    if len == walk.body.len() {
        walk.findings.add(Code::Truncated, len, format_args!("It ends after its header."));
    }
    walk.segments.push(Segment {
        flipped_bit: flipped_bit.map(|bit| bit as u64),
        is_faulty: flipped_bit.is_some(),
        ..Segment::other(Kind::PendingHeader, 0..len)
    });
}

/// Says why the header cannot be used, and returns where to go on.
fn add_unread_header(walk: &mut Walk<'_>) -> usize {
    let file = walk.body;
    let is_of_other_version = file.starts_with(&distributed::UNREAD_SIGNATURE);
    // Without a signature, the walk has more to say: the file may start with zeros.
    if !distributed::has_signature(file) && !is_of_other_version && !file.is_empty() {
        return 0;
    }
    let (header, next_block) = (Header::parse(file), walk.search.next_block(file));
    let len = next_block.or(header.as_ref().map(|it| it.len)).unwrap_or(file.len());
    if is_of_other_version {
        let message = format_args!("Its header is in a layout of 2019 that is not read here.");
        walk.findings.push(Finding::new(Code::UnknownVersion, Some(0), message).into_warning());
    } else if walk.add_zeros_outside_blocks(0..len) {
        // The zeros explain it.
    } else if let Some([stored, computed]) = header.and_then(|header| header.checksums(file)) {
        let message = format_args!("Its header does not match its checksum.");
        let (reference, actual) = (ServerHex(&stored), ServerHex(&computed));
        if let Some(finding) = walk.findings.add(Code::ChecksumMismatch, 0, message) {
            finding.add_detail(format_args!(
                "The server logs it as \"Reference: {reference}. Actual: {actual}\"."
            ));
        }
    } else if next_block.is_some() {
        walk.findings.add(Code::Corrupt, 0, format_args!("Its header has a damaged length."));
    } else {
        let message = format_args!("It ends after {}, inside its header.", words::bytes(len));
        walk.findings.add(Code::Truncated, 0, message);
    }
    let segment = Segment::other(Kind::PendingHeader, 0..len);
    walk.segments.push(Segment { is_faulty: !is_of_other_version, ..segment });
    len
}
