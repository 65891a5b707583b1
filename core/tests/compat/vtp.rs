use tightwire::vtp::{
    self, Audit, AuditOptions, ByMode, DEFAULT_MAX_LISTED, DumpAudit, Envelope, HEADER_NAME,
    Header, Mode, Outcome, PartitionReport, Problem, Problems, Record, Report, Resolution,
    SchemaCache, Status, Tally, Total, VersionReport,
};

const SCHEMA: &[u8] = br#"{"type":"record","name":"E","fields":[]}"#;

#[test]
fn header() -> tightwire::Result<()> {
    let key = Some(&b"\x020123456789abcdef\0\0\0\0\0\0\0\0"[..]);
    let value = Some(&b"\x17\x0e\x040123456789abcdef\0\0\x02\0\x06\x04"[..]);
    let found: Envelope = vtp::peek(key, value)?;
    assert_eq!((found.version, found.message_type, found.control_type), (14, 2, Some(2)));
    assert_eq!((found.segment, found.sequence, found.timestamp), (0, 0, 1));
    assert_eq!(&found.guid, b"0123456789abcdef");
    assert!(found.has_control_key && !found.is_heartbeat && !found.is_dol_stamp);

    let mode: Mode = "SOS_ONLY".parse()?;
    assert_eq!(Mode::ALL, [Mode::SosAndHb, Mode::SosOnly, Mode::None]);
    assert_eq!(mode.to_string(), mode.as_str());
    assert_eq!(Mode::from_setting(None), (Mode::default(), None::<String>));
    assert!(!vtp::should_attach(mode, 0, 0, true));
    let header = Header { name: HEADER_NAME.as_bytes(), value: Some(SCHEMA) };
    assert!(header == Header::vtp(Some(SCHEMA)) && header.is_vtp() && header.wire_len() == 45);
    assert_eq!(vtp::headers_for(mode, key, value, SCHEMA)?, Some(header));

    let mut cache = SchemaCache::new(1..=13);
    let Resolution { status, version, schema, headers, warning, .. } =
        cache.resolve(key, value, &[header])?;
    assert_eq!((status, version, schema, warning), (Status::Learned, 14, Some(SCHEMA), None));
    assert!(headers.is_empty() && cache.forget(14));
    assert_eq!([Status::Known, Status::Missing].map(Status::as_str), ["known", "missing"]);

    let options =
        AuditOptions { reader_version: 13, max_listed: DEFAULT_MAX_LISTED, ..AuditOptions::new(1) };
    let mut audit = Audit::new(&options)?;
    audit.push(&Record { topic: "t", partition: 0, offset: 7, key, value, headers: &[header] })?;
    let report: Report = audit.finish();
    assert_eq!(serde_json::json!(report)["totals"]["NONE"]["saved_bytes"], 45);
    assert!(report.reader_version == 13 && report.records == 1 && !report.assumptions.is_empty());
    let VersionReport { version, records, schema_bytes, .. } = report.versions[0];
    assert_eq!((version, records, schema_bytes), (14, 1, Some(40)));
    let ByMode { as_written, sos_and_hb, sos_only, none } = report.totals;
    assert!(as_written == sos_and_hb && as_written == sos_only);
    let Total { headers, header_bytes, saved_bytes, unsized_headers, .. } = none;
    assert_eq!((headers, header_bytes, saved_bytes, unsized_headers), (0, 0, 45, 0));
    assert_eq!(none.failing_partitions, 1);
    let first: &PartitionReport = &report.partitions[0];
    assert_eq!((first.topic.as_str(), first.partition, first.records), ("t", 0, 1));
    assert_eq!((first.first_offset, first.last_offset), (7, 7));
    let none = &first.modes.none;
    let Outcome { headers, header_bytes, saved_bytes, unsized_headers, .. } = *none;
    assert_eq!((headers, header_bytes, saved_bytes, unsized_headers), (0, 0, 45, 0));
    assert_eq!((none.first_failure, &none.failing_starts[..]), (Some(7), &[(7, 7)][..]));
    assert!(!none.last_range_is_merged);

    let mut audit = DumpAudit::new(&AuditOptions::new(13))?;
    audit.feed(br#"{"topic":"t","partition":0,"offset":8,"key":null,"payload":null}"#)?;
    let problems: Problems = audit.finish()?.problems;
    let Tally { count, listed, .. } = &problems.bad_records;
    let Problem { topic, partition, offset, line, message, .. } = listed[0].clone();
    assert_eq!((topic.as_deref(), partition, offset, line), (Some("t"), Some(0), Some(8), Some(1)));
    assert!(*count == 1 && !message.is_empty());
    let others = [
        problems.bad_lines,
        problems.out_of_order,
        problems.malformed_headers,
        problems.conflicting_headers,
        problems.missing_headers,
        problems.bare_heartbeats,
    ];
    assert!(others.iter().all(|tally| tally.count == 0));
    Ok(())
}
