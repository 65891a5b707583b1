//! The inspector: golden reports, every cut and flipped bit, noise, and limits.

#[path = "../common/mod.rs"]
mod common;
mod disk;

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::Value;
use tightwire::clickhouse::{self, CompressOptions, Method};
use tightwire::inspect::{Code, Format, Inspection, MAX_INPUT, Node, Options, Report};
use tightwire::inspect::{inspect, read_paste, read_values};
use tightwire::{ErrorCode, mysql};

const ROWS: &[u8] = b"1\tsignup\tNZ\n2\tsignup\tNZ\n3\tsignup\tNZ\n4\tclick\tPT\n5\tclick\tPT\n";

fn report(input: &[u8]) -> Report {
    inspect(input, &Options::default()).unwrap()
}

fn codes(report: &Report) -> Vec<Code> {
    report.findings.iter().map(|finding| finding.code).collect()
}

fn content(input: &[u8]) -> Vec<u8> {
    let inspection = Inspection::new(input.into(), &Options::default()).unwrap();
    let (mut cursor, mut content) = (Some(0), Vec::new());
    while let Some(from) = cursor {
        cursor = inspection.read_content(from, &mut content).unwrap();
    }
    content
}

fn blocks(raw: &[u8], method: Method, block_size: usize) -> Vec<u8> {
    clickhouse::compress(raw, &CompressOptions { method, block_size, ..Default::default() })
        .unwrap()
}

fn noise(seed: u64, length: usize) -> Vec<u8> {
    common::build(&serde_json::json!({ "seed": seed, "length": length }))
}

fn assert_nested(nodes: &[Node], [from, to]: [u64; 2]) {
    for Node { label, range: [start, end], children, .. } in nodes {
        assert!(from <= *start && start <= end && *end <= to, "{label} is out of place");
        assert_nested(children, [*start, *end]);
    }
}

#[test]
fn golden_reports() {
    for case in common::cases("inspect", "reports") {
        let (chosen, default) = (&case["options"], Options::default());
        let options = Options {
            spelling: chosen["spelling"].as_str().map(|name| name.parse().unwrap()),
            max_output: common::size(&chosen["max_output"]).unwrap_or(default.max_output),
            max_nodes: common::size(&chosen["max_nodes"]).unwrap_or(default.max_nodes),
            reader_version: chosen["reader_version"].as_u64().map(|version| version as u8),
        };
        let json = inspect(&common::build(&case["input"]), &options).unwrap().to_json();
        assert_eq!(serde_json::from_str::<Value>(&json).unwrap(), case["report"], "{}", case["id"]);
    }
}

#[test]
fn golden_pastes() {
    for case in common::cases("inspect", "pastes") {
        let input = common::build(&case["input"]);
        let found = report(&input);
        let names: Value = codes(&found).into_iter().map(Code::as_str).collect();
        assert_eq!((&found.spelling.into(), &names), (&case["spelling"], &case["codes"]), "{case}");
        let refusal = read_paste(&input, None).err().map(|finding| finding.code);
        assert_eq!(refusal.as_ref(), codes(&found).first(), "{case}");
        if case.get("content").is_some() {
            common::assert_bytes(&content(&input), &case, "content");
        }
    }
}

#[test]
fn each_row_of_a_table_is_a_value() {
    let values = read_values(b"id\tpos\n1\tMariaDB/0-1-5\n2\tNULL\n3\tjunk\n", None);
    let bytes: Vec<_> = values.iter().map(|value| value.bytes.as_deref().unwrap()).collect();
    assert_eq!(bytes, [&b"MariaDB/0-1-5"[..], b"", b"junk"]);
    assert_eq!((&*values[2].label, &*values[2].column), ("id=3", "pos"));
    assert_eq!(values[2].cells, [("id".into(), "3".into())]);
}

#[test]
fn every_flipped_bit_is_found_and_undone() {
    for method in [Method::Lz4, Method::Zstd, Method::None] {
        let body = blocks(ROWS, method, 20);
        for bit in 0..body.len() * 8 {
            let mut damaged = body.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            let found = report(&damaged);
            assert_eq!(codes(&found), [Code::BitFlip], "{method}, bit {bit}: {found:?}");
            assert_eq!(found.findings[0].offset, Some(bit as u64 / 8));
            assert_eq!(content(&damaged), ROWS);
        }
    }
}

#[test]
fn the_search_for_a_bit_stops_at_8_kib() {
    for (len, expected) in [(8192, Code::BitFlip), (8193, Code::ChecksumMismatch)] {
        let mut body = blocks(&noise(1, len - 25), Method::None, len);
        body[100] ^= 1;
        assert_eq!(codes(&report(&body)), [expected]);
    }
}

#[test]
fn every_cut_is_named_and_earlier_blocks_are_kept() {
    let block = blocks(ROWS, Method::Lz4, 1000);
    for cut in 1..block.len() {
        let body = [&block, &block[..cut]].concat();
        assert_eq!(codes(&report(&body)), [Code::Truncated], "cut at {cut}");
        assert_eq!(content(&body), ROWS);
    }
    let value = mysql::compress(ROWS, 6).unwrap();
    for cut in 6..value.len() {
        assert_eq!(codes(&report(&value[..cut])), [Code::Truncated], "cut at {cut}");
        assert!(ROWS.starts_with(&content(&value[..cut])));
    }
}

#[test]
fn blocks_after_a_destroyed_header_are_read() {
    let block = blocks(ROWS, Method::Lz4, 1000);
    for index in 0..2 {
        let mut body = block.repeat(3);
        body[index * block.len()..][..25].fill(0xee);
        let found = report(&body);
        assert_eq!((found.format, found.ok, found.nodes.len()), (Format::Clickhouse, false, 3));
        assert_eq!(content(&body), ROWS.repeat(2));
        assert!(!found.content.unwrap().complete);
    }
}

#[test]
fn noise_and_prose_are_unknown() {
    for seed in 0..3000 {
        let found = report(&noise(seed, 8 + seed as usize % 300));
        assert_eq!((found.format, found.spelling), (Format::Unknown, "raw"), "{seed}: {found:?}");
    }
    for text in ["hello", "It's a \"test\", isn't it?", "SELECT 1", "a,b\n1,x\n", "{\"id\": 1}"] {
        let found = report(text.as_bytes());
        assert_eq!((codes(&found), found.spelling), (vec![Code::UnknownFormat], "raw"), "{text}");
    }
}

#[test]
fn all_blocks_are_examined_though_few_are_listed() {
    let mut body = blocks(&noise(2, 100_000), Method::Lz4, 1);
    let last = body.len() / 100_000 * 99_999;
    body[last..last + 16].fill(0);
    let found = report(&body);
    assert_eq!((found.nodes.len(), found.omitted), (10_000, 90_000));
    assert_eq!(
        (codes(&found), found.findings[0].offset),
        (vec![Code::ZeroChecksum], Some(last as u64))
    );
    assert_eq!(content(&body), noise(2, 100_000));
}

#[test]
fn limits_are_named() {
    assert!(Inspection::check_len(MAX_INPUT as u64).is_ok());
    let refusal = Inspection::check_len(MAX_INPUT as u64 + 1).unwrap_err();
    assert_eq!(refusal.code(), ErrorCode::LimitExceeded);

    let too_many = blocks(b"x", Method::None, 1).repeat(4_000_001);
    assert_eq!(codes(&report(&too_many)), [Code::LimitExceeded]);

    // Each block is within the limit, but together they are far larger than the body.
    let bomb = blocks(&[0; 1 << 16], Method::Lz4, 1 << 16).repeat(10);
    let found = inspect(&bomb, &Options { max_output: 1 << 16, ..Default::default() }).unwrap();
    assert_eq!(found.findings[0].code, Code::LimitExceeded);
    assert!(found.content.unwrap().size <= 64 * bomb.len() as u64);
}

/// Were each claim checked in full, this would hash a terabyte.
#[test]
fn headers_that_each_claim_the_rest_take_linear_time() {
    let good = blocks(b"x", Method::None, 1);
    let mut body = Vec::new();
    for left in (1..=200_000u32).rev() {
        let size = (left * 51 - 17).to_le_bytes();
        body.extend([&good[..], &[7; 16], &[0x82], &size, &size].concat());
    }
    body.extend(good);
    assert!(!report(&body).ok);
}

proptest! {
    #![proptest_config(common::seeded(400))]

    #[test]
    fn the_verdict_agrees_with_the_decoders(
        raw in vec(0..4u8, 1..300),
        block_size in 1..400usize,
        edits in vec((any::<prop::sample::Index>(), any::<u8>()), 0..3),
    ) {
        let edit = |mut bytes: Vec<u8>| {
            for (index, byte) in &edits {
                let at = index.index(bytes.len());
                bytes[at] = *byte;
            }
            bytes
        };
        let body = edit(blocks(&raw, Method::Lz4, block_size));
        let found = report(&body);
        assert_nested(&found.nodes, [0, found.size]);
        prop_assert_eq!(found.findings.is_empty(), clickhouse::decompress(&body, &Default::default()).is_ok());

        let value = edit(mysql::compress(&raw, 6).unwrap());
        let found = report(&value);
        assert_nested(&found.nodes, [0, found.size]);
        prop_assert_eq!(found.ok, mysql::decompress(&value, &Default::default()).is_ok());
    }
}
