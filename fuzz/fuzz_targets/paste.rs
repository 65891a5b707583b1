//! Spellings, tables, captures, files, rows and the whole inspection: no panic, and a report that holds together.

#![no_main]

use tightwire::inspect::{
    FileOptions, Format, Inspection, Node, Options, RowOptions, Spelling, read_paste,
};
use tightwire::{clickhouse, mysql};

const MAX_OUTPUT: usize = 1 << 20;
const NAMES: [&str; 6] = [
    "all_1_1_0/id.bin",
    "all_1_1_0/checksums.txt",
    "all_1_1_0/count.txt",
    "id.mrk2",
    "skp_idx.packed",
    "shard1_replica1/1.bin",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check(input);
    // The length picks a spelling, so that the seeds stay plain pastes.
    let _ = read_paste(input, Some(Spelling::ALL[input.len() % Spelling::ALL.len()]));
});

fn check(input: &[u8]) {
    let options = Options { max_output: MAX_OUTPUT, ..Default::default() };
    let structure = (input.len() % 3 == 0).then_some("id UInt32, name String, tags Array(UInt8)");
    let rows = RowOptions { structure, row: Some(1 + input.len() as u64 % 2) };
    let file = FileOptions { name: NAMES.get(input.len() % 23).copied(), ..Default::default() };
    let inspection =
        Inspection::with_file(input.into(), &options, &rows, &file).expect("the options are valid");
    let (report, body) = (inspection.report(usize::MAX), inspection.body());
    assert_nested(&report.nodes, [0, report.size]);
    assert!(report.findings.iter().all(|finding| finding.offset <= Some(report.size)));
    assert!(report.to_json().starts_with('{'));

    let (mut cursor, mut content) = (Some(0), Vec::new());
    while let Some(from) = cursor {
        cursor = inspection.read_content(from, &mut content).expect("it decoded before");
    }
    assert_eq!(content.len() as u64, report.content.as_ref().map_or(0, |content| content.size));

    if let Some(mended) = inspection.repair().expect("it is small").bytes {
        assert!(mended.len() == body.len() && mended != body);
    }

    let is_undecoded = report.content.as_ref().is_none_or(|content| !content.complete);
    match report.format {
        _ if !report.ok => {}
        Format::Clickhouse if is_undecoded => {}
        // A plain body, or a session of the native protocol, is not a run of blocks.
        Format::Clickhouse if !report.nodes.iter().all(|it| it.label.starts_with("Block")) => {}
        Format::Clickhouse => {
            assert_eq!(clickhouse::decompress(body, &Default::default()).as_ref(), Ok(&content));
        }
        Format::Mysql => {
            assert_eq!(mysql::decompress(body, &Default::default()).as_ref(), Ok(&content));
        }
        _ => {}
    }
}

fn assert_nested(nodes: &[Node], [from, to]: [u64; 2]) {
    for Node { range: [start, end], children, .. } in nodes {
        assert!(from <= *start && start <= end && *end <= to);
        assert_nested(children, [*start, *end]);
    }
}
