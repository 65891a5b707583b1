//! Any bytes as a Venice record's value, key and `vtp` header.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tightwire::vtp::{self, Field, Header, SchemaCache, Status};
use tightwire::{Error, ErrorCode};

const CONTROL_KEY: &[u8] = &[2; 25];
const VERSION_15_VALUE: &[u8] = b"\x17\x0f\x040123456789abcdef\0\0\0";

type Reader = fn(&[u8], &mut dyn FnMut(Field)) -> Option<Error>;

fuzz_target!(|input: &[u8]| {
    check_fields(input, |value, observer| vtp::read_value(value, observer).err());
    check_fields(input, |key, observer| vtp::read_key(key, observer).err());
    check_cache(CONTROL_KEY, input, b"\"int\"");
    check_cache(input, VERSION_15_VALUE, b"\"int\"");
    check_cache(CONTROL_KEY, VERSION_15_VALUE, input);
});

/// The fields leave no gap, and a cut keeps exactly those that come before it.
fn check_fields(bytes: &[u8], reader: Reader) {
    let read = |bytes| {
        let mut fields = Vec::new();
        let error = reader(bytes, &mut |field| fields.push(field));
        (fields, error)
    };
    let (fields, error) = read(bytes);
    let end = fields.iter().fold(0, |end, field| {
        assert!(field.range.start == end && !field.range.is_empty());
        field.range.end
    });
    match error {
        Some(error) => assert!(error.offset().expect("an offset") <= end as u64),
        None => assert_eq!(end, bytes.len()),
    }
    for (index, field) in fields.iter().enumerate() {
        if field.number.is_some() {
            let (kept, error) = read(&bytes[..field.range.end - 1]);
            assert_eq!(kept, fields[..index]);
            assert_eq!(error.map(|error| error.code()), Some(ErrorCode::Truncated));
        }
    }
}

/// The cache fails where `peek` does, and learns only a sound schema, once.
fn check_cache(key: &[u8], value: &[u8], schema: &[u8]) {
    let (key, value, headers) = (Some(key), Some(value), [Header::vtp(Some(schema))]);
    let mut cache = SchemaCache::new([]);
    let first = cache.resolve(key, value, &headers).map(|found| found.status);
    let envelope = match vtp::peek(key, value) {
        Ok(envelope) => envelope,
        Err(error) => return assert_eq!(first, Err(error)),
    };
    let second = cache.resolve(key, value, &[]).expect("the record is sound");
    let expected = if envelope.has_control_key && vtp::check_schema(Some(schema)).is_ok() {
        (Ok(Status::Learned), Status::Known, Some(schema))
    } else {
        (Ok(Status::Missing), Status::Missing, None)
    };
    assert_eq!((first, second.status, second.schema), expected);
}
