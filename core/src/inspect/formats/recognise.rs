//! The list of formats: which one some bytes are, and its examination of them.

use alloc::vec::Vec;

use super::analysis::{Analysis, Settings};
use super::bytes::is_zeros;
use super::evidence::Evidence;
use super::outline::Outline;
use super::{clickhouse, mysql, position, rows, unknown, venice};
use crate::clickhouse::block::layout::HEADER_LEN;
use crate::inspect::report::{Code, Finding, Format};

/// The strongest evidence that `bytes` are one of the formats.
pub fn evidence(bytes: &[u8]) -> Evidence {
    let formats = [clickhouse::evidence, mysql::evidence, position::evidence, venice::evidence];
    let found = formats.iter().map(|evidence| evidence(bytes)).filter(|found| found.suffices());
    found.max().unwrap_or(Evidence::NONE)
}

/// Whether all of `text` is one value of a format that is text by nature.
pub fn is_text_format(text: &[u8]) -> bool {
    venice::is_dump(text) || clickhouse::has_plain_exception(text)
}

/// Examines `body` as the first format that claims it. Those with the surest signs go first.
pub fn analyse(body: &[u8], settings: &Settings<'_>) -> Analysis<Outline> {
    let max_output = settings.max_output;
    let blocks = |found: Option<Analysis<_>>| {
        let mut found = found?;
        settings.http.inspect(|http| clickhouse::check_blocks(http, &mut found.findings));
        Some(found.map_outline(Outline::Blocks))
    };
    let nodes = |found: Option<Analysis>| Some(found?.map_outline(Outline::Nodes));
    // Other compressors store what does not shrink, so blocks may show through them.
    let damaged_blocks =
        || (!unknown::has_magic(body)).then(|| clickhouse::analyse_damaged(body, settings))?;
    if let Some(http) = settings.http {
        return blocks(clickhouse::analyse(body, settings).or_else(damaged_blocks))
            .or_else(|| {
                nodes((!http.is_request()).then(|| clickhouse::analyse_plain_exception(body))?)
            })
            .unwrap_or_else(|| {
                clickhouse::analyse_plain_message(body, http).map_outline(Outline::Nodes)
            });
    }
    blocks(clickhouse::analyse_file_of_blocks(body, settings))
        .or_else(|| nodes(clickhouse::analyse_plain_file(body, settings)))
        .or_else(|| blocks(clickhouse::analyse_session(body, settings)))
        .or_else(|| blocks(clickhouse::analyse(body, settings)))
        .or_else(|| Some(venice::analyse_dump(body, settings)?.map_outline(Outline::KcatLines)))
        .or_else(|| nodes(position::analyse(body, settings)))
        .or_else(|| nodes(mysql::analyse(body, max_output)))
        .or_else(|| nodes(venice::analyse_record(body)))
        .or_else(|| blocks(damaged_blocks()))
        .or_else(|| nodes(clickhouse::analyse_plain_exception(body)))
        .or_else(|| nodes(mysql::analyse_bare_deflate(body, max_output)))
        .or_else(|| nodes(plain_rows(body, settings)))
        .or_else(|| nodes(zeros(body)))
        .unwrap_or_else(|| unknown::analyse(body).map_outline(Outline::Nodes))
}

/// Zeros tell nothing of what was there, but so many are no accident.
fn zeros(body: &[u8]) -> Option<Analysis> {
    (body.len() > HEADER_LEN && is_zeros(body)).then(|| {
        let (mut analysis, len) = (unknown::unread(body, Format::Unknown), body.len() as u64);
        analysis.findings.push(clickhouse::zero_fill(0..len, len));
        analysis
    })
}

/// Rows that were never compressed count only if they name their types, or the caller does.
fn plain_rows(body: &[u8], settings: &Settings<'_>) -> Option<Analysis> {
    let evidence = match rows::describes_itself(body) {
        Some(_) => "It starts with the names and types of columns.",
        None if settings.expects_rows && !body.is_empty() && !unknown::has_magic(body) => {
            "A structure was given for it."
        }
        None => return None,
    };
    let mut analysis = Analysis {
        format: Format::Clickhouse,
        noun: "ClickHouse body",
        evidence,
        ..unknown::unread(body, Format::Unknown)
    };
    analysis.outline[0].label = "Plain body".into();
    let message = format_args!("It is not compressed.");
    analysis.findings.push(Finding::new(Code::NotCompressed, None, message).into_warning());
    analysis.set_content(body.to_vec(), Vec::new());
    Some(analysis)
}
