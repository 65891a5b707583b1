//! A server's exception, found by the same code as in the client.

use alloc::vec;
use alloc::vec::Vec;

use crate::clickhouse::http::Exception;
use crate::inspect::formats::analysis::Analysis;
use crate::inspect::report::words::{self, Excerpt};
use crate::inspect::report::{Code, Finding, Format, Node};

/// Most exceptions are shorter than this, although they quote the query.
pub(super) const USUAL_LEN: usize = 256 << 10;
/// Inside blocks, no more than about this much is decoded again to find where one starts.
pub(super) const MAX_LEN: usize = 64 << 20;

pub(super) fn finding(exception: &Exception, offset: usize) -> Finding {
    let message = format_args!("The server answered: {}", exception.message.trim_end());
    Finding::new(Code::ServerException, Some(offset), message)
}

pub fn has_plain_exception(text: &[u8]) -> bool {
    Exception::find(text).is_some()
}

/// Examines a reply that has no blocks, if it is an exception or ends with one.
pub fn analyse_plain_exception(body: &[u8]) -> Option<Analysis> {
    let exception = Exception::find(body)?;
    let evidence = "It ends with the words of a server's exception.";
    let mut analysis = Analysis::<Vec<Node>>::new(Format::Clickhouse, "ClickHouse reply", evidence);
    analysis.findings.push(finding(&exception, exception.start));
    let node = |label, range: core::ops::Range<usize>| {
        let (len, text) = (words::bytes(range.len()), Excerpt(&body[range.clone()]));
        Node::new(label, range, format_args!("{len}: {text}"))
    };
    analysis.outline = vec![node("Exception", exception.start..body.len())];
    // A server sends some errors in plain text whatever was asked for, but never rows.
    if exception.start > 0 {
        let message = format_args!("The reply is not compressed.");
        analysis.findings.push(Finding::new(Code::NotCompressed, None, message).into_warning());
        analysis.outline.insert(0, node("Rows", 0..exception.start));
    }
    analysis.rows_end = Some(exception.start as u64);
    analysis.set_content(body.to_vec(), Vec::new());
    Some(analysis)
}
