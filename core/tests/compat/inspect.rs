use tightwire::inspect::{
    Code, Content, DEFAULT_MAX_NODES, Finding, Format, Inspection, MAX_INPUT, Node, Options,
    Report, Severity, Spelling, inspect, read_paste,
};

const DIGITS: &[u8] = b"05000000789CCB48CDC9C90700062C0215";

#[test]
fn whole_interface() -> Result<(), Box<dyn std::error::Error>> {
    let spelling = Some("hex".parse()?);
    let options = Options {
        spelling,
        max_output: 5,
        max_nodes: 1,
        reader_version: Some(13),
        ..Default::default()
    };
    let report: Report = inspect(DIGITS, &options)?;
    assert_eq!((report.version, report.format, report.spelling), (1, Format::Mysql, "hex"));
    assert!(report.ok && !report.verdict.is_empty() && !report.evidence.is_empty());
    assert!(report.findings.is_empty() && report.audit.is_none());
    assert_eq!((report.size, report.omitted), (17, 3));
    assert!(report.to_json().contains(r#""format":"mysql""#));
    let Content { size, complete, encoding, preview, .. } = report.content.clone().unwrap();
    assert_eq!((size, complete, encoding, preview.as_str()), (5, true, "text", "hello"));
    let Node { label, value, range, children, .. } = &report.nodes[0];
    assert!(!label.is_empty() && !value.is_empty() && *range == [0, 4] && children.is_empty());

    Inspection::check_len(MAX_INPUT as u64)?;
    let inspection = Inspection::new(DIGITS.into(), &Options::default())?;
    assert_eq!(inspection.body(), &*read_paste(DIGITS, None)?);
    let nodes = inspection.nodes(0..inspection.part_count());
    assert_eq!(nodes, inspection.report(DEFAULT_MAX_NODES).nodes);
    let mut content = Vec::new();
    assert_eq!((inspection.read_content(0, &mut content)?, &content[..]), (None, &b"hello"[..]));

    let finding: Finding = read_paste(b"zz", Some(Spelling::Hex)).unwrap_err();
    assert_eq!((finding.code, finding.code.as_str()), (Code::WrongSpelling, "WRONG_SPELLING"));
    assert_eq!((finding.severity, finding.offset), (Severity::Error, None));
    assert!(finding.to_string().contains(&finding.message) && !finding.hint.is_empty());
    assert_eq!(inspect(b"", &options)?.findings[0].severity, Severity::Warning);

    use Spelling::{Base64, Decimal, Escaped, Hexdump, HexdumpSwapped, Raw, Sql};
    for spelling in [Raw, Base64, Decimal, Escaped, Sql, Hexdump, HexdumpSwapped] {
        assert!(Spelling::ALL.contains(&spelling) && spelling.to_string() == spelling.as_str());
    }
    for other in [Format::Clickhouse, Format::VitessPosition, Format::Venice, Format::Unknown] {
        assert_ne!(other, report.format);
    }
    Ok(())
}
