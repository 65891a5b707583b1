//! The pasted spellings and the whole inspection: no panic, and a report that holds together.

#![no_main]

use tightwire::inspect::{Code, Format, Inspection, Node, Options, Spelling, read_paste};
use tightwire::{clickhouse, mysql};

const MAX_OUTPUT: usize = 1 << 20;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check(input);
    // The length picks a spelling, so that the seeds stay plain pastes.
    let _ = read_paste(input, Some(Spelling::ALL[input.len() % Spelling::ALL.len()]));
});

fn check(input: &[u8]) {
    let options = Options { max_output: MAX_OUTPUT, ..Default::default() };
    let inspection = Inspection::new(input.into(), &options).expect("the options are valid");
    let (report, body) = (inspection.report(usize::MAX), inspection.body());
    assert_nested(&report.nodes, [0, report.size]);
    assert!(report.findings.iter().all(|finding| finding.offset <= Some(report.size)));
    assert!(report.to_json().starts_with('{'));

    let (mut cursor, mut content) = (Some(0), Vec::new());
    while let Some(from) = cursor {
        cursor = inspection.read_content(from, &mut content).expect("it decoded before");
    }
    assert_eq!(content.len() as u64, report.content.as_ref().map_or(0, |content| content.size));

    let is_undecoded = report.findings.iter().any(|it| it.code == Code::UnsupportedMethod);
    match report.format {
        _ if !report.ok || is_undecoded => {}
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
