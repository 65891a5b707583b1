//! Any bytes as a value to read, and as data to write.

#![no_main]

use tightwire::mysql::{self, DecompressOptions};
use zlib_rs::{Inflate, InflateFlush, Status};

const LENIENT: DecompressOptions = DecompressOptions { max_output: 1 << 20, strict: false };
const STRICT: DecompressOptions = DecompressOptions { strict: true, ..LENIENT };

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    read(input);
    // The encoder depends on the level and on the length.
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
    if let (Ok(content), Some(stream)) = (&lenient, blob.get(4..)) {
        // Our decoder must accept nothing that zlib refuses.
        let mut out = vec![0; content.len() + 1];
        let mut zlib = Inflate::new(true, 15);
        assert_eq!(zlib.decompress(stream, &mut out, InflateFlush::Finish), Ok(Status::StreamEnd));
        assert_eq!(&out[..zlib.total_out() as usize], content);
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
