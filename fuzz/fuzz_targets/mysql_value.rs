//! Any bytes as a value to read, and as data to write.

#![no_main]

use tightwire::mysql::{self, DecompressOptions};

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
    if let Ok(declared @ ..=0x10_0000) = mysql::uncompressed_length(blob) {
        let mut out = vec![0; declared];
        let written = mysql::decompress_into(blob, &mut out, &LENIENT);
        assert_eq!(written.map(|len| out[..len].to_vec()), lenient);
    }
}
