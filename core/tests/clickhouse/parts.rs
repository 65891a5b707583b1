//! The check of a part, driven as a caller without a file system drives it.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};
use tightwire::clickhouse;
use tightwire::inspect::{Code, Format, PartCheck, PartFile, Report};

use crate::common;

type Files = Vec<(String, Vec<u8>)>;

fn files(case: &Value) -> Files {
    let files = case["files"].as_object().unwrap();
    files.iter().map(|(path, bytes)| (path.clone(), common::build(bytes))).collect()
}

fn wide() -> Files {
    files(&common::cases("parts", "parts")[0])
}

fn file<'a>(files: &'a mut Files, path: &str) -> &'a mut Vec<u8> {
    &mut files.iter_mut().find(|file| file.0 == path).unwrap().1
}

/// Checks `files`, of which the one called `unreadable` fails.
fn check_but(files: &Files, unreadable: &str) -> Report {
    let listing =
        files.iter().map(|(path, bytes)| PartFile { path: path.clone(), size: bytes.len() as u64 });
    let mut check = PartCheck::new(listing.collect(), &Default::default());
    while let Some(piece) = check.wanted() {
        assert!(check.report().is_err());
        match &files[piece.file] {
            (path, _) if path == unreadable => check.fail("no access"),
            (_, bytes) => {
                let bytes = &bytes[piece.offset as usize..][..piece.len];
                check.feed(bytes, &Default::default()).unwrap();
            }
        }
    }
    check.report().unwrap()
}

fn check(files: &Files) -> Report {
    check_but(files, "")
}

fn codes(report: &Report) -> Vec<Code> {
    report.findings.iter().map(|finding| finding.code).collect()
}

#[test]
fn the_lost_rows_are_those_that_the_server_cannot_read() {
    for case in common::cases("parts", "parts") {
        let report = check(&files(&case));
        assert_eq!((report.format, codes(&report)), (Format::ClickhousePart, vec![]));
        assert_eq!(report.part.unwrap().rows, case["rows"].as_u64());
        for damage in case["damages"].as_array().unwrap() {
            let mut files = files(&case);
            let bytes = file(&mut files, damage["file"].as_str().unwrap()).iter_mut();
            bytes
                .skip(common::size(&damage["offset"]).unwrap())
                .take(40)
                .for_each(|byte| *byte = 0);
            let lost = check(&files).part.unwrap().lost.into_iter();
            let lost: Value = lost.map(|loss| (loss.column.unwrap(), json!(loss.rows))).collect();
            assert_eq!(lost, damage["lost"], "{}", case["id"]);
        }
    }
}

#[test]
fn no_unreadable_or_missing_file_goes_unnoticed() {
    let files = wide();
    for (index, (path, _)) in files.iter().enumerate() {
        let report = check_but(&files, path);
        assert_eq!(codes(&report), [Code::UnreadableFile], "{path}");
        assert!(report.verdict.starts_with("This part could not be checked."));
        if path == "id.bin" {
            assert_eq!(report.part.unwrap().intact, None);
        }

        let mut others = files.clone();
        others.remove(index);
        let is_optional =
            ["streams.txt", "version.txt", "codec.txt"].iter().any(|it| path.ends_with(it));
        let expected = if is_optional { vec![] } else { vec![Code::MissingFile] };
        assert_eq!(codes(&check(&others)), expected, "{path}");
    }
}

#[test]
fn an_unknown_version_is_neither_valid_nor_damage() {
    for path in ["checksums.txt", "columns.txt", "columns_substreams.txt"] {
        let mut files = wide();
        let bytes = file(&mut files, path);
        let end = bytes.iter().position(|&byte| byte == b'\n').unwrap();
        bytes[end - 1] = b'7';
        let report = check(&files);
        assert_eq!((codes(&report), report.ok), (vec![Code::UnknownVersion], false));
    }
}

#[test]
fn version_3_of_checksums_is_version_4_without_blocks() {
    let mut files = wide();
    let bytes = file(&mut files, "checksums.txt");
    let blocks = bytes.strip_prefix(b"checksums format version: 4\n").unwrap();
    let entries = clickhouse::decompress(blocks, &Default::default()).unwrap();
    *bytes = [b"checksums format version: 3\n", &entries[..]].concat();
    assert_eq!(codes(&check(&files)), []);
}

#[test]
fn a_file_of_valid_blocks_in_the_wrong_place_loses_all_rows() {
    for (to, from) in [("id.bin", "a%20b.bin"), ("a%20b.bin", "id.bin")] {
        let mut files = wide();
        *file(&mut files, to) = file(&mut files, from).clone();
        assert_eq!(check(&files).part.unwrap().intact, Some(vec![]), "{to}");
    }
}

#[test]
fn files_and_projections_must_be_those_that_are_listed() {
    let mut files = wide();
    files.push(("id.bin.bak".into(), vec![1]));
    assert_eq!(codes(&check(&files)), [Code::UnexpectedFile]);

    let renamed = wide().into_iter().map(|(path, bytes)| (path.replace("total.", "other."), bytes));
    assert_eq!(codes(&check(&renamed.collect())), [Code::MissingFile, Code::UnexpectedFile]);

    let mut files = wide();
    files.retain(|file| !file.0.contains('/'));
    files.extend(
        files.clone().into_iter().map(|(path, bytes)| (format!("total.proj/{path}"), bytes)),
    );
    assert_eq!(codes(&check(&files)), [Code::ChecksumMismatch]);
}

#[test]
fn files_that_do_not_hold_the_part_are_not_called_damaged() {
    for start in ["3\n1\t268\n268\tabc/defghijklmnopqrstuvwxyzabcdef\n0\n0\n", "ENC\x02\0"] {
        let mut files = wide();
        files.iter_mut().for_each(|file| file.1 = start.into());
        files.retain(|file| !file.0.contains('/'));
        let report = check(&files);
        assert_eq!((codes(&report), report.ok), (vec![Code::NotExamined], false));
    }
}

proptest! {
    #![proptest_config(common::seeded(1500))]

    /// Without `checksums.txt`, the damaged marks and counts reach their parsers too.
    #[test]
    fn any_damage_to_a_hashed_file_is_found(
        case in 0..5_usize,
        edits in vec((any::<usize>(), any::<usize>(), vec(any::<u8>(), 0..9), 0..9_usize), 1..4),
        has_checksums: bool,
    ) {
        static CASES: std::sync::LazyLock<Vec<Value>> = std::sync::LazyLock::new(|| common::cases("parts", "parts"));
        let healthy = files(&CASES[case]);
        let mut files = healthy.clone();
        for (index, at, new, old_len) in edits {
            let bytes = &mut files[index % healthy.len()].1;
            let at = at % (bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + old_len), new);
        }
        let is_hashed = |path: &str| !path.ends_with(".txt") && !path.ends_with(".packed");
        let must_fail = files.iter().zip(&healthy).any(|(file, old)| file != old && is_hashed(&file.0));
        files.retain(|file| has_checksums || file.0 != "checksums.txt");
        let report = check(&files);
        prop_assert!(!(must_fail && report.ok));
        for ranges in report.part.unwrap().lost.into_iter().filter_map(|loss| loss.rows) {
            prop_assert!(ranges.as_flattened().is_sorted_by(|a, b| a < b));
        }
    }
}
