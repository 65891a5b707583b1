use tightwire::DEFAULT_MAX_OUTPUT;
use tightwire::mysql::{self, DEFAULT_LEVEL, DecompressOptions, Entry, Flavour, Position};

#[test]
fn values_and_positions() -> tightwire::Result<()> {
    let blob: Vec<u8> = mysql::compress(b"rows", DEFAULT_LEVEL)?;
    assert_eq!(mysql::uncompressed_length(&blob)?, 4usize);
    let options =
        DecompressOptions { max_output: DEFAULT_MAX_OUTPUT, strict: false, ..Default::default() };
    assert_eq!(options, DecompressOptions::default());
    assert_eq!(mysql::decompress(&blob, &options)?, b"rows");

    let stored: Vec<u8> = mysql::encode_position("MariaDB/0-1-5", true)?;
    let text: String = mysql::decode_position(&stored, DEFAULT_MAX_OUTPUT)?;
    assert_eq!(text, "MariaDB/0-1-5");

    let uuid = "0b6f1c52-9d3e-11f0-8a47-42010a800007";
    let set = Entry::MySql56 { uuid: uuid.into(), tag: Some("a".into()), intervals: vec![1..=5] };
    for (flavour, rest, entry) in [
        (Flavour::MySql56, &*format!("{uuid}:a:1-5"), set),
        (Flavour::MariaDb, "0-1-5", Entry::MariaDb { domain: 0, server: 1, sequence: 5 }),
        (Flavour::FilePos, "log:4", Entry::FilePos { file: "log".into(), offset: 4 }),
    ] {
        let position = mysql::parse_position(&format!("{}/{rest}", flavour.as_str()))?;
        assert_eq!(position, Position { flavour: Some(flavour), entries: vec![entry] });
    }
    assert_eq!(Position::default().to_json(), r#"{"flavour":null,"entries":[]}"#);
    Ok(())
}
