//! Any bytes as a value to read, and as data to write.

#![no_main]

use tightwire::buffer;
use tightwire::mysql::{self, DecompressOptions, Presized};

const LENIENT: DecompressOptions = DecompressOptions { max_output: 1 << 20, strict: false };
const STRICT: DecompressOptions = DecompressOptions { strict: true, ..LENIENT };

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    read(input);
    // Our own encoder has the default level, and zlib-rs, which reads it back, has the others.
    for level in [mysql::DEFAULT_LEVEL, input.len() as i32 % 10] {
        let blob = mysql::compress(input, level).unwrap();
        assert!(!blob.ends_with(b" "));
        assert_eq!(mysql::decompress(&blob, &STRICT).unwrap(), input);
    }
});

fn read(blob: &[u8]) {
    let (lenient, strict) = (mysql::decompress(blob, &LENIENT), mysql::decompress(blob, &STRICT));
    match &lenient {
        Ok(content) => assert!(content.len() <= mysql::uncompressed_length(blob).unwrap()),
        Err(error) => assert!(error.offset().unwrap() <= blob.len() as u64),
    }
    if let Ok(content) = &strict {
        assert_eq!(strict, lenient);
        assert_eq!(content.len(), mysql::uncompressed_length(blob).unwrap());
    }
    if let Some(value) = Presized::new(blob, &LENIENT) {
        let mut content = Vec::new();
        let filled = buffer::append(&mut content, value.raw_len(), |out| value.decode_to(out));
        assert_eq!(filled.ok().map(|()| content), strict.ok());
    }
}
