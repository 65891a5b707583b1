//! Any bytes as a stored position, and any text as a position to parse.

#![no_main]

use std::fmt::Write;

use tightwire::mysql::{self, Entry, Position};

const MAX_OUTPUT: usize = 1 << 20;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(text) = mysql::decode_position(input, MAX_OUTPUT) {
        check(&text);
    }
    check(&String::from_utf8_lossy(input));
});

fn check(text: &str) {
    for compress in [false, true] {
        if let Ok(stored) = mysql::encode_position(text, compress) {
            assert_eq!(mysql::decode_position(&stored, MAX_OUTPUT).unwrap(), text);
        }
    }
    match mysql::parse_position(text) {
        Ok(position) => assert_eq!(mysql::parse_position(&print(&position)), Ok(position)),
        Err(error) => assert!(text.is_char_boundary(error.offset().unwrap() as usize)),
    }
}

fn print(position: &Position) -> String {
    let Some(flavour) = position.flavour else { return String::new() };
    let entries = position.entries.iter().map(|entry| match entry {
        Entry::MySql56 { uuid, tag, intervals } => {
            let mut text = tag.as_ref().map_or(uuid.clone(), |tag| format!("{uuid}:{tag}"));
            for interval in intervals {
                write!(text, ":{}-{}", interval.start(), interval.end()).unwrap();
            }
            text
        }
        Entry::MariaDb { domain, server, sequence } => format!("{domain}-{server}-{sequence}"),
        Entry::FilePos { file, offset } => format!("{file}:{offset}"),
    });
    format!("{}/{}", flavour.as_str(), entries.collect::<Vec<_>>().join(","))
}
