//! The tuned kernels against lz4_flex. Each buffer is an allocation of its own with no spare room,
//! so that AddressSanitizer sees the first byte out of bounds.

#![no_main]

use libfuzzer_sys::fuzz_target;
use lz4_flex::block::{self as flex, DecompressError};
use tightwire::lz4;

fuzz_target!(|input: &[u8]| {
    check_encoder(input);
    // Now and then, beyond the window, where the encoder is tuned otherwise.
    if input.len() % 64 == 63 {
        check_encoder(&input.repeat(66_000 / input.len() + 1));
        // The same as a column of 64-bit numbers, which has a search of its own.
        let numbers = input.iter().flat_map(|&byte| u64::from(byte).to_le_bytes());
        check_encoder(&[0; 66_000].into_iter().chain(numbers).collect::<Vec<_>>());
    }
    if let Some((payload, &room)) = input.split_last_chunk() {
        let room = usize::from(u16::from_le_bytes(room));
        if let Some(raw_len) = check_decoder(payload, room) {
            check_decoder(payload, raw_len);
            check_decoder(payload, raw_len.saturating_sub(1));
        }
    }
});

fn check_encoder(raw: &[u8]) {
    let mut out = Box::new_uninit_slice(lz4::max_compressed_len(raw.len()));
    let payload = lz4::compress(raw, &mut out).to_vec();
    assert!(flex::decompress(&payload, raw.len()).unwrap() == raw);
    assert!(raw.is_empty() || payload.ends_with(&raw[raw.len().saturating_sub(5)..]));
    check_decoder(&payload, raw.len());
}

/// Returns the raw length if the payload is valid.
fn check_decoder(payload: &[u8], room: usize) -> Option<usize> {
    let (payload, mut out) = (Box::<[u8]>::from(payload), Box::new_uninit_slice(room));
    match (lz4::decompress(&payload, &mut out), flex::decompress(&payload, room)) {
        (Ok(ours), Ok(theirs)) => {
            assert!(*ours == theirs);
            Some(ours.len())
        }
        (Err(ours), Err(theirs)) => {
            let overflow = matches!(theirs, DecompressError::OutputTooSmall { .. });
            assert_eq!(ours.is_overflow(), overflow, "{ours}, against: {theirs}");
            None
        }
        (ours, theirs) => panic!("{:?}, against {:?}", ours.err(), theirs.err()),
    }
}
