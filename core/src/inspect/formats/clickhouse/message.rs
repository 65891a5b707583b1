//! Judges a body against what its HTTP request or reply says of it.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;

use super::exception;
use crate::clickhouse::http::Exception;
use crate::inspect::formats::analysis::{Analysis, Http};
use crate::inspect::formats::unknown;
use crate::inspect::report::words::{self, Excerpt};
use crate::inspect::report::{Code, Finding, Findings, Format, Node};

/// Adds what is wrong with sending blocks in this message.
pub fn check_blocks(http: &Http, findings: &mut Findings) {
    if http.is_request() && http.announces_blocks == Some(false) {
        let message =
            format_args!("The URL has no decompress=1, so the server takes the blocks for rows.");
        findings.push(Finding::new(Code::MissingDecompress, None, message));
    }
    if !findings.has(Code::ServerException) {
        findings.extend(failure(http, &[]));
    }
}

/// Examines a request or a reply whose body is not blocks.
pub fn analyse_plain_message(body: &[u8], http: &Http) -> Analysis {
    let noun = if http.is_request() { "ClickHouse request" } else { "ClickHouse reply" };
    let evidence = "It is the body of an HTTP message for ClickHouse.";
    let mut analysis = Analysis::<Vec<Node>>::new(Format::Clickhouse, noun, evidence);
    let len = words::bytes(body.len());
    analysis.summary = format!("its HTTP framing is whole, with a plain body of {len}");
    analysis.findings.extend(failure(http, body));
    if body.is_empty() {
        return analysis;
    }

    let finding =
        |message: &str| Finding::new(Code::NotCompressed, None, format_args!("{message}"));
    match (http.is_request(), http.announces_blocks) {
        (true, Some(true)) if unknown::has_magic(body) => analysis.findings.push(
            finding("The URL has decompress=1, but the body has another compression than blocks.")
                .with_hint("Remove decompress=1, and name the compression in Content-Encoding."),
        ),
        (true, Some(true)) => analysis.findings.push(
            finding("The URL has decompress=1, but the body is not compressed.")
                .with_hint("Compress the body into blocks, or remove decompress=1."),
        ),
        (false, None | Some(false)) if http.is_encoded => {}
        (false, _) if !http.has_failed() => {
            analysis.findings.push(finding("The reply is not compressed.").into_warning());
        }
        _ => {}
    }
    analysis.outline =
        vec![Node::new("Plain body", 0..body.len(), format_args!("{len}: {}", Excerpt(body)))];
    analysis.set_content(body.to_vec(), Vec::new());
    if !http.is_request() && http.has_failed() {
        analysis.rows_end = Some(0);
    }
    analysis
}

/// The finding for a reply whose status or headers say that the request failed.
fn failure(http: &Http, body: &[u8]) -> Option<Finding> {
    (!http.is_request() && http.has_failed()).then_some(())?;
    let status = http.capture.status.unwrap_or_default();
    Some(match (Exception::announced(body, http.exception_code), http.exception_code) {
        (Some(found), _) => exception::finding(&found, found.start),
        (None, Some(code)) => Finding::new(
            Code::ServerException,
            None,
            format_args!("The server answered with code {code}."),
        ),
        (None, None) => {
            Finding::new(Code::HttpError, None, format_args!("Its status is {status}."))
        }
    })
}
