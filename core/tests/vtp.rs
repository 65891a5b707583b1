//! Venice's `vtp` header: the golden vectors, and properties of the audit and the dump reader.

mod common;

use common::{assert_error, build, cases, seeded};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};
use tightwire::vtp::{
    Audit, AuditOptions, DumpAudit, Header, KcatReader, Mode, Record, Report, SchemaCache, Status,
    check_schema, headers_for, peek, read_key, read_value,
};
use tightwire::{ErrorCode, Result};

const SCHEMA: &[u8] = br#"{"type":"record","name":"Envelope","fields":[]}"#;

fn nullable(recipe: &Value) -> Option<Vec<u8>> {
    (!recipe.is_null()).then(|| build(recipe))
}

fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

fn by_id(group: &str, id: &str) -> Value {
    cases("vtp", group).into_iter().find(|case| case["id"] == id).unwrap()
}

/// Calls `take` with the record that a vector describes.
fn with_record<T>(fields: &Value, take: impl FnOnce(&Record<'_>) -> T) -> T {
    let pairs = items(&fields["headers"]).iter();
    let pairs: Vec<_> = pairs.map(|pair| (pair[0].as_str().unwrap(), nullable(&pair[1]))).collect();
    let headers =
        pairs.iter().map(|(name, value)| Header { name: name.as_bytes(), value: value.as_deref() });
    take(&Record {
        topic: fields["topic"].as_str().unwrap_or_default(),
        partition: fields["partition"].as_i64().unwrap_or_default() as i32,
        offset: fields["offset"].as_i64().unwrap_or_default(),
        key: nullable(&fields["key"]).as_deref(),
        value: nullable(&fields["value"]).as_deref(),
        headers: &headers.collect::<Vec<_>>(),
    })
}

fn audit_dump(dump: &[u8], reader_version: u8, chunk_len: usize) -> Result<Report> {
    let mut audit = DumpAudit::new(&AuditOptions::new(reader_version))?;
    dump.chunks(chunk_len).try_for_each(|chunk| audit.feed(chunk))?;
    audit.finish()
}

#[test]
fn peek_and_the_writer_match_the_vectors() {
    for case in cases("vtp", "peek") {
        let (key, value) = (nullable(&case["key"]), nullable(&case["value"]));
        let found = peek(key.as_deref(), value.as_deref()).unwrap();
        let found = json!({
            "version": found.version, "message_type": found.message_type,
            "control_type": found.control_type, "guid": hex::encode(found.guid),
            "segment": found.segment, "sequence": found.sequence,
            "timestamp": found.timestamp.to_string(),
            "is_heartbeat": found.is_heartbeat, "is_dol_stamp": found.is_dol_stamp,
        });
        assert_eq!(found, case["envelope"], "{}", case["id"]);
        for mode in Mode::ALL {
            let header = |schema| headers_for(mode, key.as_deref(), value.as_deref(), schema);
            let expected =
                (case["attach"][mode.as_str()] == true).then_some(Header::vtp(Some(SCHEMA)));
            assert_eq!(header(SCHEMA), Ok(expected), "{} under {mode}", case["id"]);
            assert_eq!(header(b""), Ok(None));
        }
    }
    for case in cases("vtp", "bad_peek") {
        let (key, value) = (nullable(&case["key"]), nullable(&case["value"]));
        assert_error(&peek(key.as_deref(), value.as_deref()).unwrap_err(), &case);
    }
}

#[test]
fn fields_cover_a_record_and_those_before_a_cut_are_kept() {
    for case in cases("vtp", "peek") {
        for part in ["key", "value"] {
            let read = |bytes: &[u8]| {
                let mut fields = Vec::new();
                let observer = &mut |field| fields.push(field);
                let error = match part {
                    "key" => read_key(bytes, observer).err(),
                    _ => read_value(bytes, observer).err(),
                };
                (fields, error)
            };
            let bytes = build(&case[part]);
            let (whole, _) = read(&bytes);
            assert!(whole.iter().flat_map(|field| field.range.clone()).eq(0..bytes.len()));
            for len in 0..bytes.len() {
                let (kept, Some(error)) = read(&bytes[..len]) else { continue };
                let cut = whole.iter().position(|field| field.range.end > len).unwrap();
                assert_eq!(kept, whole[..cut]);
                let start = whole[cut].range.start as u64;
                assert_eq!((error.code(), error.offset()), (ErrorCode::Truncated, Some(start)));
            }
        }
    }
}

#[test]
fn a_setting_falls_back_where_the_strict_parser_refuses() {
    assert_eq!(Mode::from_setting(None), (Mode::SosAndHb, None));
    assert_eq!(Mode::from_setting(Some("NONE")), (Mode::None, None));
    for name in ["none", " NONE", ""] {
        assert_eq!(name.parse::<Mode>().unwrap_err().code(), ErrorCode::InvalidArgument);
        let (mode, warning) = Mode::from_setting(Some(name));
        assert_eq!(mode, Mode::SosAndHb);
        assert!(warning.unwrap().ends_with(&format!("found {name:?}; using SOS_AND_HB")));
    }
}

#[test]
fn the_cache_matches_the_vectors() {
    let version = |number: &Value| number.as_u64().unwrap() as u8;
    for case in cases("vtp", "cache") {
        let mut cache = SchemaCache::new(items(&case["known_versions"]).iter().map(version));
        for step in items(&case["steps"]) {
            if let Some(forgotten) = step.get("forget") {
                assert!(cache.forget(version(forgotten)) && !cache.forget(version(forgotten)));
                continue;
            }
            with_record(step, |record| {
                let found = cache.resolve(record.key, record.value, record.headers).unwrap();
                assert_eq!(found.status.as_str(), step["status"], "{}", case["id"]);
                assert_eq!(found.warning.is_some(), step["warns"], "{}", case["id"]);
                assert_eq!(found.schema, nullable(&step["schema"]).as_deref());
                let others = json!({"headers": step["other_headers"]});
                with_record(&others, |others| assert_eq!(found.headers, others.headers));
            });
        }
    }
}

#[test]
fn the_audit_matches_the_vectors() {
    for case in cases("vtp", "audit") {
        let reader_version = case["reader_version"].as_u64().unwrap() as u8;
        let mut audit = Audit::new(&AuditOptions::new(reader_version)).unwrap();
        for record in items(&case["records"]) {
            with_record(record, |record| audit.push(record)).unwrap();
        }
        let of_dump = |len| audit_dump(&build(&case["dump"]), reader_version, len).unwrap();
        for report in [audit.finish(), of_dump(1), of_dump(usize::MAX)] {
            assert_eq!(json!(report.partitions), case["partitions"], "{}", case["id"]);
            for (kind, tally, _) in report.problems.named() {
                let places: Vec<_> =
                    tally.listed.iter().map(|at| (at.partition, at.offset)).collect();
                let expected = case["problems"].get(kind).cloned().unwrap_or(json!([]));
                assert_eq!(json!(places), expected, "{}: {kind}", case["id"]);
            }
        }
    }
}

#[test]
fn a_status_line_may_land_at_any_byte_of_a_dump() {
    let dump = build(&by_id("audit", "start-on-a-put-with-gaps")["dump"]);
    let clean = audit_dump(&dump, 13, usize::MAX);
    let status = b"% Reached end of topic store_v1 [0] at offset 9\n".repeat(2);
    for at in 0..=dump.len() {
        let noisy = [&dump[..at], &status, &dump[at..]].concat();
        assert_eq!(audit_dump(&noisy, 13, 100), clean, "at {at}");
    }
}

#[test]
fn lines_know_their_number_and_bytes() {
    let (mut reader, mut lines) = (KcatReader::default(), Vec::new());
    let on_line = &mut |line: tightwire::vtp::Line<'_>| lines.push((line.number, line.range));
    reader.feed(b"% status\n\n{}\r\nlast", on_line).unwrap();
    reader.finish(on_line);
    assert_eq!(lines, [(3, 10..13), (4, 14..18)]);
}

#[test]
fn deep_json_is_refused() {
    let error = check_schema(Some(&[b'['; 100_000])).unwrap_err();
    assert_eq!((error.code(), error.offset()), (ErrorCode::LimitExceeded, Some(129)));
}

/// The key and value of a record with the sequence number 0 or 1.
fn record_of(version: u8, is_control: bool, sequence: u8) -> (Vec<u8>, Vec<u8>) {
    let key = if is_control { vec![2; 25] } else { vec![0] };
    (key, [&[0x17, version, 0][..], &[7; 16], &[0, sequence * 2, 0, 0, 0]].concat())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn failing_starts_are_where_a_replayed_cache_fails(
        topic in vec((13..17u8, any::<bool>(), 0..2u8, 0..4usize), 1..40),
        max_listed in 1..12usize,
    ) {
        let header_choices = [&[][..], &[Header::vtp(Some(b"{"))], &[Header::vtp(Some(SCHEMA))]];
        let bytes: Vec<_> = topic.iter().map(|&(v, control, seq, _)| record_of(v, control, seq)).collect();
        let records: Vec<_> = (0..).zip(&bytes).zip(&topic).map(|((offset, (key, value)), choice)| {
            let headers = header_choices[choice.3.min(2)];
            Record { topic: "", partition: 0, offset, key: Some(key), value: Some(value), headers }
        }).collect();
        let first_failure = |start: usize| {
            let mut cache = SchemaCache::new(1..=13);
            let fails = |record: &&Record<'_>| {
                let found = cache.resolve(record.key, record.value, record.headers);
                found.unwrap().status == Status::Missing
            };
            records[start..].iter().find(fails).map(|record| record.offset)
        };

        let mut audit = Audit::new(&AuditOptions { reader_version: 13, max_listed }).unwrap();
        records.iter().for_each(|record| audit.push(record).unwrap());
        let report = audit.finish();
        let found = &report.partitions[0].modes.as_written;

        // Under NONE, a start fails if any record from there on has a version above 13.
        let fails_under_none = |start: &usize| topic[*start..].iter().any(|record| record.0 > 13);
        let (failing, working): (Vec<_>, Vec<_>) = (0..topic.len()).partition(|&start| first_failure(start).is_some());
        prop_assert_eq!(report.verdicts.as_written.failing_starts, failing.len() as u64);
        let newly_failing = working.into_iter().filter(fails_under_none).count();
        prop_assert_eq!(report.verdicts.none.newly_failing_starts, newly_failing as u64);

        prop_assert_eq!(found.first_failure, first_failure(0));
        let ranges = &found.failing_starts;
        prop_assert!(ranges.len() <= max_listed && ranges.is_sorted_by(|a, b| a.1 + 1 < b.0));
        for start in 0..records.len() {
            let range = ranges.iter().position(|&(a, b)| (a..=b).contains(&(start as i64)));
            let is_merged = found.last_range_is_merged && range == Some(ranges.len() - 1);
            prop_assert!(is_merged || range.is_some() == first_failure(start).is_some());
        }
    }

    #[test]
    fn a_damaged_dump_reads_the_same_in_any_chunks(
        damage in vec((any::<prop::sample::Index>(), prop::sample::select(&b"\"\\\n%{}[],:0\xff"[..])), 0..6),
        chunk_len in 1..300usize,
    ) {
        static DUMP: std::sync::LazyLock<Vec<u8>> =
            std::sync::LazyLock::new(|| build(&by_id("audit", "bad-records")["dump"]));
        let mut dump = DUMP.clone();
        for (at, byte) in damage {
            *at.get_mut(&mut dump) = byte;
        }
        prop_assert_eq!(audit_dump(&dump, 13, chunk_len), audit_dump(&dump, 13, usize::MAX));
    }
}
