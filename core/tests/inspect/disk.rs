//! Single files from a server's disk, the deep search, and repairs.

use std::cell::RefCell;
use std::ops::ControlFlow;

use serde_json::Value;
use tightwire::ErrorCode;
use tightwire::clickhouse::Method;
use tightwire::inspect::{
    Code, FileOptions, FlippedBit, Inspection, Interface, Options, Report, RowOptions,
};

use super::{assert_nested, blocks, codes, common, content, noise, report};

fn examine<'a>(input: &'a [u8], file: &FileOptions<'_>) -> tightwire::Result<Inspection<'a>> {
    Inspection::with_file(input.into(), &Options::default(), &RowOptions::default(), file)
}

fn named<'a>(input: &'a [u8], name: Option<&str>) -> Inspection<'a> {
    examine(input, &FileOptions { name, ..Default::default() }).unwrap()
}

fn report_on(input: &[u8], name: Option<&str>) -> Report {
    let report = named(input, name).report(100);
    assert_nested(&report.nodes, [0, report.size]);
    report
}

fn server_file(id: &str) -> Vec<u8> {
    let cases = common::cases("disk_files", "files");
    common::build(&cases.iter().find(|case| case["id"] == id).unwrap()["input"])
}

fn flipped(bytes: &[u8], at: usize, bit: u8) -> Vec<u8> {
    let mut copy = bytes.to_vec();
    copy[at] ^= 1 << bit;
    copy
}

#[test]
fn the_servers_files_are_known_for_what_they_are() {
    for case in common::cases("disk_files", "files") {
        let (input, path) = (common::build(&case["input"]), case["path"].as_str().unwrap());
        let on_windows = format!("C:\\data\\{}", path.replace('/', "\\"));
        let nameless = (case["is_known_by_content"] == true).then_some(None);
        for name in [Some(path), Some(&on_windows)].into_iter().chain(nameless) {
            let Report { findings, verdict, rows, .. } = report_on(&input, name);
            assert_eq!(findings, [], "{path}");
            for word in case["words"].as_array().unwrap() {
                assert!(verdict.contains(word.as_str().unwrap()), "{verdict} lacks {word}");
            }
            assert_eq!(rows.map_or(Value::Null, |rows| rows.preview.into()), case["rows"]);
        }
    }
}

#[test]
fn a_name_that_anyone_might_choose_changes_nothing() {
    let body = blocks(super::ROWS, Method::Lz4, 20);
    for name in ["body.bin", "data.bin", "logs_2024_12_25/1.bin", "count.txt", "checksums.txt"] {
        for input in [&body[..], b"9f86d081  release.tar\n"] {
            assert_eq!(report_on(input, Some(name)), report(input), "{name}");
        }
    }
}

#[test]
fn every_cut_of_a_file_with_a_header_is_an_error() {
    for case in common::cases("disk_files", "files") {
        let (file, path) = (common::build(&case["input"]), case["path"].as_str().unwrap());
        let has_header = path.ends_with("checksums.txt") || path.ends_with(".packed");
        for len in 0..file.len() {
            let found = report_on(&file[..len], Some(path));
            assert!(!found.ok || !has_header && case["rows"].is_null(), "{path} cut at {len}");
        }
    }
}

#[test]
fn a_flip_anywhere_in_a_pending_file_or_a_compact_part_is_repaired() {
    for file in ["pending-26.11", "compact-data.bin"].map(server_file) {
        for at in (0..file.len()).filter(|at| at % 29 == 0 || *at < 8) {
            let bit = (at % 8) as u8;
            let damaged = flipped(&file, at, bit);
            let inspection = named(&damaged, None);
            assert_eq!(codes(&inspection.report(0)), [Code::BitFlip], "byte {at}");
            let repair = inspection.repair().unwrap();
            assert_eq!(repair.flips, [FlippedBit { offset: at as u64, bit }]);
            assert!(repair.bytes.as_ref() == Some(&file) && repair.broken.is_empty());
        }
    }
}

#[test]
fn the_header_inside_a_chain_of_codecs_is_not_taken_for_the_first_block() {
    let mut file = server_file("wide-id.bin");
    // Such a checksum could be text before the blocks.
    file[..16].copy_from_slice(b"\xa1\xb2\xc3 checksum \xd4\xe5\xf6");
    assert_eq!(codes(&report(&file[..file.len() - 1])), [Code::Truncated]);
}

#[test]
fn seeded_damage_never_panics_and_is_never_repaired_wrongly() {
    for (index, case) in common::cases("disk_files", "files").iter().enumerate() {
        let (file, path) = (common::build(&case["input"]), case["path"].as_str());
        for random in noise(index as u64, 30 * 4).chunks(4) {
            let at = usize::from(u16::from_le_bytes([random[0], random[1]])) % file.len();
            let mut damaged = file.clone();
            let fill = if random[3] < 128 { 0 } else { random[3] };
            damaged[at..].iter_mut().take(usize::from(random[2]) + 2).for_each(|it| *it = fill);
            report_on(&damaged, path);
            let repair = named(&damaged, path).repair().unwrap();
            assert!(repair.bytes.is_none_or(|mended| report_on(&mended, path).ok));
        }
    }
}

#[test]
fn a_repair_gives_no_bytes_while_anything_stays_broken() {
    let body = blocks(&noise(1, 300), Method::None, 100);
    let healthy = named(&body, None).repair().unwrap();
    assert_eq!((healthy.bytes, &*healthy.message), (None, "There is nothing to mend."));

    let one_flip = flipped(&body, 40, 2);
    let two_in_a_block = flipped(&flipped(&one_flip, 200, 0), 201, 0);
    let stray = [&one_flip[..], b"\n"].concat();
    for (damaged, code) in [
        (&two_in_a_block[..], Code::ChecksumMismatch),
        (&one_flip[..370], Code::Truncated),
        (&stray[..], Code::TrailingBytes),
    ] {
        let repair = named(damaged, None).repair().unwrap();
        assert_eq!((repair.bytes, repair.flips.len(), repair.broken[0].code), (None, 1, code));
        assert!(repair.message.contains("This stays broken: "), "{}", repair.message);
    }
    let in_two_blocks = flipped(&one_flip, 300, 7);
    assert_eq!(named(&in_two_blocks, None).repair().unwrap().bytes, Some(body));
}

#[test]
fn a_deep_search_reports_progress_and_can_be_cancelled() {
    let raw = noise(2, 2 * 8_200);
    let body = blocks(&raw, Method::None, 8_200);
    let damaged = flipped(&body, 16_400, 6);

    let ways = [
        (Interface::Rust, "FileOptions::deep"),
        (Interface::Command, "--deep"),
        (Interface::Python, "deep=True"),
        (Interface::JavaScript, "deep: true"),
        (Interface::Page, "Search for a flipped bit"),
    ];
    for (interface, words) in ways {
        let quick = examine(&damaged, &FileOptions { interface, ..Default::default() }).unwrap();
        assert!(quick.report(0).findings[0].hint.contains(words));
        assert_eq!(quick.unsearched_blocks(), std::slice::from_ref(&(8_225..16_450)));
        assert_eq!(quick.repair().unwrap().bytes, None);
    }

    let heard = RefCell::new(Vec::new());
    let listen = |progress| {
        heard.borrow_mut().push(progress);
        ControlFlow::Continue(())
    };
    let deep = FileOptions { deep: true, on_progress: Some(&listen), ..Default::default() };
    let found = examine(&damaged, &deep).unwrap();
    assert!(found.repair().unwrap().bytes == Some(body.clone()));
    assert!(found.unsearched_blocks().is_empty() && content(&body) == raw);
    assert!(!heard.borrow().is_empty());
    assert!(heard.borrow().iter().all(|it| it.block == 2 && it.done <= it.total));

    let stop = FileOptions { on_progress: Some(&|_| ControlFlow::Break(())), ..deep };
    assert_eq!(examine(&damaged, &stop).err().unwrap().code(), ErrorCode::Cancelled);

    let suspected_bits = &[3, 16_400 * 8 + 5, 16_400 * 8 + 6, u64::MAX];
    let told = examine(&damaged, &FileOptions { suspected_bits, ..Default::default() }).unwrap();
    assert!(told.repair().unwrap().bytes == Some(body));
    let in_vain = examine(&damaged, &FileOptions { searched_blocks: &[8_225], ..stop }).unwrap();
    assert!(in_vain.unsearched_blocks().is_empty());
}

#[test]
fn methods_may_be_mixed_in_columns_but_not_in_rows() {
    let mixed = |first: &[u8]| [blocks(first, Method::Lz4, 999), blocks(first, Method::Zstd, 999)];
    assert_eq!(codes(&report(&mixed(super::ROWS).concat())), [Code::MixedMethods]);
    let (numbers, strings) = (b"\x01\0\0\0\x02\0\0\0", [b'$'; 37].repeat(3));
    for column in [&numbers[..], &strings] {
        assert_eq!(codes(&report(&mixed(column).concat())), []);
    }
}

#[test]
fn a_dump_that_kcat_broke_off_is_incomplete() {
    let cases = common::cases("inspect", "reports");
    let dump = common::build(&cases.iter().find(|it| it["id"] == "kcat").unwrap()["input"]);
    let broken = [&dump[..], b"% ERROR: Local: All broker connections are down\n"].concat();
    let found = report(&broken);
    assert_eq!(
        (codes(&found), found.findings[0].offset),
        (vec![Code::Truncated], Some(dump.len() as u64))
    );
    let recovered = [&broken[..], b"% Reached end of topic store_v1 [0] at offset 2\n"].concat();
    assert_eq!(codes(&report(&recovered)), []);
}

#[test]
#[ignore = "needs TIGHTWIRE_CONFORMANCE_DIR"]
fn outside_files() {
    let read = |name| std::fs::read(common::conformance(&format!("cases/disk/{name}"))).unwrap();
    for (name, expected, words) in [
        (
            "part-zero-page.bin",
            &[Code::ZeroFill][..],
            "4,096 bytes from byte 65,536, in blocks 2 and 3",
        ),
        ("part-zero-tail.bin", &[Code::ZeroFill], "after block 1"),
        ("part-all-zero.bin", &[Code::ZeroFill], "throughout"),
        ("part-compact.bin", &[], "compact part"),
        ("part-checksums.txt", &[], "19 files"),
        ("distributed-18.bin", &[], "INSERT INTO default.loc"),
        ("distributed-26.bin", &[], "INSERT INTO d.loc"),
        ("distributed-26-cut.bin", &[Code::Truncated], "1,762 bytes and has 1,562"),
    ] {
        let found = report_on(&read(name), Some(name));
        assert!(codes(&found) == expected && found.verdict.contains(words), "{}", found.verdict);
    }
    assert_eq!(report(&read("distributed-26.bin")).rows.unwrap().count, 300);
    assert!(
        content(&read("part-delta-gorilla-lz4.bin")) == read("part-delta-gorilla-lz4.bin.expected")
    );
}
