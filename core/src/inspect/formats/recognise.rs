//! The list of formats: which one some bytes are, and its examination of them.

use super::analysis::{Analysis, Settings};
use super::evidence::Evidence;
use super::parts::Parts;
use super::{clickhouse, mysql, position, unknown, venice};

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
pub fn analyse(body: &[u8], settings: &Settings) -> Analysis<Parts> {
    let max_output = settings.max_output;
    let blocks = |found: Option<Analysis<_>>| Some(found?.map_parts(Parts::Blocks));
    let nodes = |found: Option<Analysis>| Some(found?.map_parts(Parts::Nodes));
    // Other compressors store what does not shrink, so blocks may show through them.
    let may_be_damaged_blocks = !unknown::has_magic(body);
    blocks(clickhouse::analyse(body, max_output))
        .or_else(|| Some(venice::analyse_dump(body, settings)?.map_parts(Parts::KcatLines)))
        .or_else(|| nodes(position::analyse(body, settings)))
        .or_else(|| nodes(mysql::analyse(body, max_output)))
        .or_else(|| nodes(venice::analyse_record(body)))
        .or_else(|| {
            blocks(may_be_damaged_blocks.then(|| clickhouse::analyse_damaged(body, max_output))?)
        })
        .or_else(|| nodes(clickhouse::analyse_plain_exception(body)))
        .or_else(|| nodes(mysql::analyse_bare_deflate(body, max_output)))
        .unwrap_or_else(|| unknown::analyse(body).map_parts(Parts::Nodes))
}
