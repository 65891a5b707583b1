//! A `kcat -J` dump gives the same audit wherever it is split, and the audit adds up.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tightwire::Result;
use tightwire::vtp::{AuditOptions, DumpAudit, KcatReader, Line, PartitionReport, Report};

const OPTIONS: AuditOptions = AuditOptions { reader_version: 13, max_listed: 2 };

fuzz_target!(|dump: &[u8]| {
    let whole = audit(dump, usize::MAX);
    assert_eq!(whole, audit(dump, dump.len() % 61 + 1), "the splits changed the outcome");
    let Ok(report) = whole else { return };

    let left_out = report.problems.bad_lines.count + report.problems.out_of_order.count;
    assert_eq!(report.records + left_out, count_lines(dump), "a line went uncounted");
    let sound: u64 = report.versions.iter().map(|version| version.records).sum();
    assert_eq!(sound + report.problems.bad_records.count, report.records);
    report.partitions.iter().for_each(check_partition);
});

fn audit(dump: &[u8], chunk_len: usize) -> Result<Report> {
    let mut audit = DumpAudit::new(&OPTIONS)?;
    dump.chunks(chunk_len).try_for_each(|chunk| audit.feed(chunk))?;
    audit.finish()
}

fn count_lines(dump: &[u8]) -> u64 {
    let (mut reader, mut count, mut end) = (KcatReader::default(), 0, 0);
    let on_line = &mut |line: Line<'_>| {
        assert!(end <= line.range.start && line.range.end <= dump.len() as u64);
        (count, end) = (count + 1, line.range.end);
    };
    reader.feed(dump, on_line).expect("the audit took it");
    let status = reader.finish(on_line);
    count + u64::from(status.final_error.is_some())
}

fn check_partition(partition: &PartitionReport) {
    let offsets = partition.first_offset..=partition.last_offset;
    for (_, outcome) in partition.modes.named() {
        let ranges = &outcome.failing_starts;
        assert!(ranges.len() <= OPTIONS.max_listed);
        assert!(ranges.is_sorted_by(|earlier, later| earlier.1 < later.0 - 1));
        for (first, last) in ranges {
            assert!(first <= last && offsets.contains(first) && offsets.contains(last));
        }
        let fails_from_start = ranges.first().is_some_and(|range| range.0 == *offsets.start());
        assert_eq!(outcome.first_failure.is_some(), fails_from_start);
    }
    assert_eq!(partition.modes.none.headers, 0);
}
