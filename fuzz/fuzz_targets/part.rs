//! Any bytes as a packed part, and cut into the files of a wide and of a compact part.

#![no_main]

use tightwire::inspect::{PartCheck, PartFile};

const WIDE: [&str; 6] = ["a.bin", "a.mrk2", "checksums.txt", "count.txt", "b.bin", "b.mrk"];
const COMPACT: [&str; 4] = ["data.bin", "data.mrk4", "columns_substreams.txt", "count.txt"];
const COLUMNS: &[u8] = b"columns format version: 1\n2 columns:\n`a` UInt8\n`b` String\n";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for name in ["data.packed", "checksums.txt", "columns.txt"] {
        check(&[(name, input)]);
    }
    for names in [&WIDE[..], &COMPACT] {
        let mut files: Vec<_> =
            names.iter().copied().zip(input.split(|&byte| byte == 0xFE)).collect();
        files.push(("columns.txt", COLUMNS));
        check(&files);
    }
});

fn check(files: &[(&str, &[u8])]) {
    let listing = files
        .iter()
        .map(|(path, bytes)| PartFile { path: (*path).into(), size: bytes.len() as u64 });
    let options = tightwire::inspect::Options { max_output: 1 << 20, ..Default::default() };
    let mut check = PartCheck::new(listing.collect(), &options);
    while let Some(piece) = check.wanted() {
        let bytes = &files[piece.file].1[piece.offset as usize..][..piece.len];
        check.feed(bytes, &Default::default()).unwrap();
    }
    let report = check.report().unwrap();
    let part = report.part.unwrap();
    assert!(part.lost.is_empty() || !report.ok);
    for ranges in part.lost.into_iter().map(|loss| loss.rows).chain([part.intact]).flatten() {
        assert!(ranges.as_flattened().is_sorted_by(|a, b| a < b));
        assert!(ranges.last().is_none_or(|last| Some(last[1]) <= part.rows));
    }
}
