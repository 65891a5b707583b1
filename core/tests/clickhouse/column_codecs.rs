//! The column codecs on damaged payloads whose checksum is right.

use proptest::prelude::*;
use proptest::sample::Index;

use super::*;

/// The first block of each golden vector that has a column codec.
fn column_blocks() -> Vec<Vec<u8>> {
    let bodies = cases("clickhouse", "decode").into_iter().map(|case| build(&case["body"]));
    let first_block = |body: Vec<u8>| {
        body[..16 + u32::from_le_bytes(body[17..21].try_into().unwrap()) as usize].to_vec()
    };
    bodies
        .filter(|body| body.get(16).is_some_and(|&method| method > 0x90))
        .map(first_block)
        .collect()
}

fn with_payload(method: u8, payload: &[u8], raw_len: usize) -> Vec<u8> {
    let mut block = lz4_block(payload, raw_len as u32);
    block[16] = method;
    forge_checksum(&mut block);
    block
}

fn raw_len(block: &[u8]) -> usize {
    u32::from_le_bytes(block[21..25].try_into().unwrap()) as usize
}

#[test]
fn every_cut_of_a_payload_is_refused() {
    let blocks = column_blocks();
    for method in [0x91, 0x92, 0x93, 0x94, 0x95, 0x98, 0x9A] {
        assert!(blocks.iter().any(|block| block[16] == method), "no vector has {method:#x}");
    }
    for block in blocks {
        for end in 25..block.len() {
            let cut = with_payload(block[16], &block[25..end], raw_len(&block));
            assert!(decompress(&cut, &Default::default()).is_err(), "{}", hex::encode(cut));
        }
    }
}

#[test]
fn a_changed_payload_gives_an_error_or_the_declared_size() {
    let blocks = column_blocks();
    // Half of the changes go to the first bytes, where the widths, counts and sizes are.
    let change = (any::<Index>(), any::<bool>(), prop_oneof![any::<u8>(), 0..33u8]);
    let changes = proptest::collection::vec(change, 1..4);
    proptest!(seeded(30_000), |(which: Index, changes in changes, grown in -12..12isize)| {
        let block = which.get(&blocks);
        let mut payload = block[25..].to_vec();
        for (at, is_early, byte) in changes {
            let at = at.index(payload.len().min(if is_early { 32 } else { usize::MAX }));
            payload[at] = byte;
        }
        let declared = raw_len(block).saturating_add_signed(if grown % 2 == 0 { 0 } else { grown });
        match decompress(&with_payload(block[16], &payload, declared), &Default::default()) {
            Ok(raw) => prop_assert_eq!(raw.len(), declared),
            Err(error) => prop_assert_eq!(error.offset(), Some(0)),
        }
    });
}

#[test]
fn a_codec_that_is_not_decoded_is_named() {
    let chain = [2, 0x82, 0x97];
    for (method, name) in [(0x9C, "ALP (0x9c)"), (0x91, "AES_256_GCM_SIV (0x97)")] {
        let error = decompress(&with_payload(method, &chain, 8), &Default::default()).unwrap_err();
        assert_eq!(error.code(), ErrorCode::UnsupportedMethod);
        assert!(error.message().contains(name), "{error}");
    }
}

#[test]
fn a_stream_takes_a_payload_that_outgrew_its_content() {
    // Each value but the first has a new Gorilla window of 8 bits, which takes 17 bits.
    let codes = (0..8 * 2125).map(|bit| [1, 1, 0, 0, 0, 1].get(bit % 17).unwrap_or(&0));
    let codes: Vec<u8> = codes.copied().collect();
    let bytes = codes.chunks(8).map(|bits| bits.iter().fold(0, |byte, bit| byte << 1 | bit));
    let payload: Vec<u8> = [1, 0, 0xE9, 3, 0, 0, 7].into_iter().chain(bytes).collect();
    let options = DecompressOptions { max_output: 1001, ..Default::default() };
    let block = with_payload(0x95, &payload, 1001);
    assert_eq!(decompress_in_chunks(&block, 100, &options), (vec![7; 1001], Ok(())));
}
