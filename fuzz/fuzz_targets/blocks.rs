//! A body gives the same result in one call and in a stream, wherever the input is split.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tightwire::clickhouse::{self, DecompressOptions, Decompressor};
use tightwire::{ErrorCode, Result};

const CHECKSUM_LEN: usize = 16;
const OPTIONS: DecompressOptions = DecompressOptions { max_output: 1 << 18, threads: Some(1) };

fuzz_target!(|input: &[u8]| {
    // The first checksum is about to be replaced, so its bytes are free to choose the splits.
    let splits: Vec<usize> = match input.first_chunk::<CHECKSUM_LEN>() {
        Some(bytes) => bytes.iter().map(|&byte| usize::from(byte) + 1).collect(),
        None => vec![1],
    };
    check(input, &splits);
    check(&with_sound_checksums(input), &splits);
});

fn check(body: &[u8], splits: &[usize]) {
    let outcome = stream(body, splits);
    assert!(outcome == stream(body, &[usize::MAX]), "the splits changed the outcome");
    let (delivered, ending) = outcome;

    // A stream delivers exactly the blocks before its fault.
    let fault_at = ending.as_ref().err().map(|error| error.offset().expect("an offset") as usize);
    let unlimited = DecompressOptions { max_output: usize::MAX, ..OPTIONS };
    let valid = &body[..fault_at.unwrap_or(body.len())];
    assert!(clickhouse::decompress(valid, &unlimited).unwrap() == delivered);

    match (clickhouse::decompress(body, &OPTIONS), ending) {
        (Ok(raw), ending) => assert!(ending.is_ok() && raw == delivered),
        // One call limits the total, and a stream limits each block.
        (Err(error), _) if error.code() == ErrorCode::LimitExceeded => {}
        (Err(error), Ok(())) => panic!("only the stream accepts it: {error}"),
        // One call verifies every block before it decodes any, so it may name a later fault.
        (Err(error), Err(first)) if error.offset() > first.offset() => {}
        // A stream judges a header before the rest of its block has arrived.
        (Err(error), Err(first)) if first.code() == ErrorCode::LimitExceeded => {
            assert_eq!(error.offset(), first.offset());
        }
        (Err(error), Err(first)) => assert_eq!(error, first),
    }
}

/// What a stream delivers when it is fed, and read, in pieces of these lengths, and how it ends.
fn stream(mut body: &[u8], splits: &[usize]) -> (Vec<u8>, Result<()>) {
    let mut decompressor = Decompressor::new(&OPTIONS).unwrap();
    let mut delivered = Vec::new();
    let mut splits = splits.iter().cycle();
    let mut run = || {
        while let (Some(&len), false) = (splits.next(), body.is_empty()) {
            decompressor.feed(body.split_off(..len.min(body.len())).unwrap())?;
            while !decompressor.needs_input() {
                delivered.extend(decompressor.read(len.saturating_mul(len))?);
            }
        }
        decompressor.finish()
    };
    let ending = run();
    (delivered, ending)
}

/// Without this, nearly every change would stop at a checksum.
fn with_sound_checksums(input: &[u8]) -> Vec<u8> {
    let mut body = input.to_vec();
    let mut rest = &mut body[..];
    while let Some(size) = rest.get(CHECKSUM_LEN + 1..).and_then(<[u8]>::first_chunk) {
        let block_len = CHECKSUM_LEN.saturating_add(u32::from_le_bytes(*size) as usize);
        let Some(block) = rest.split_off_mut(..block_len) else { break };
        let (checksum, covered) = block.split_at_mut(CHECKSUM_LEN);
        checksum.copy_from_slice(&clickhouse::checksum(covered));
    }
    body
}
