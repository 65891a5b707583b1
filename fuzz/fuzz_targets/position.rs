//! Any bytes as a stored position, a dump, a binary set or a VGTID, and as two sets to combine.

#![no_main]

use std::fmt::Write;

use tightwire::mysql::{self, Entry, GtidSet, Position};

const MAX_OUTPUT: usize = 1 << 20;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(text) = mysql::decode_position(input, MAX_OUTPUT) {
        check(&text);
    }
    let text = String::from_utf8_lossy(input);
    check(&text);
    let _ = mysql::parse_vgtid(&text);
    let _ = GtidSet::from_bytes(input);
    if let Ok(set) = GtidSet::read(input, None, MAX_OUTPUT) {
        check_forms(&set);
    }
    if let Some((a, b)) = text.split_once('|')
        && let (Ok(a), Ok(b)) = (a.parse(), b.parse())
    {
        check_laws(&a, &b);
    }
});

fn check_forms(set: &GtidSet) {
    assert_eq!(set.position_text().parse().as_ref(), Ok(set));
    if let Ok(bytes) = set.to_bytes() {
        assert_eq!(GtidSet::from_bytes(&bytes).as_ref(), Ok(set));
    }
}

fn check_laws(a: &GtidSet, b: &GtidSet) {
    let Ok(union) = a.union(b) else { return };
    let (both, only_a) = (a.intersection(b).unwrap(), a.difference(b).unwrap());
    let count = |set: &GtidSet| set.count().unwrap();
    assert_eq!(count(&union) + count(&both), count(a) + count(b));
    assert_eq!(only_a.union(&both).as_ref(), Ok(a));
    assert_eq!(b.contains(a), Ok(only_a.is_empty()));
    [union, both, only_a].iter().for_each(check_forms);
}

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
