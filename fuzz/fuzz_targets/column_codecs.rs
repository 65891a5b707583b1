//! Any payload behind a right checksum gives an error or exactly its declared size, in each column
//! codec. The same payload gives the same result as the first member of a chain.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tightwire::clickhouse::{self, DecompressOptions};

const NONE: u8 = 0x02;
const MULTIPLE: u8 = 0x91;
const CODECS: [u8; 7] = [MULTIPLE, 0x92, 0x93, 0x94, 0x95, 0x98, 0x9A];
const OPTIONS: DecompressOptions = DecompressOptions { max_output: 1 << 18, threads: Some(1) };

// The input is laid out as a block, so that the golden vectors are seeds.
fuzz_target!(|input: &[u8]| {
    let Some((&[.., s0, s1, _, _, r0, r1, r2, _], rest)) = input.split_first_chunk::<25>() else {
        return;
    };
    let payload_len = usize::from(u16::from_le_bytes([s0, s1])).wrapping_sub(9);
    let payload = rest.get(..payload_len).unwrap_or(rest);
    let raw_len = u32::from_le_bytes([r0, r1, r2, 0]) as usize;

    for method in CODECS {
        let alone = stage(method, payload, raw_len);
        let raw = decompress(&alone);
        assert!(raw.as_ref().is_none_or(|raw| raw.len() == raw_len));
        // A chain limits the size of its stages and their number, which a block alone does not.
        if method != MULTIPLE && payload.len() <= 6 * raw_len {
            let chain = [&[2, method, NONE][..], &stage(NONE, &alone, alone.len())].concat();
            assert!(decompress(&stage(MULTIPLE, &chain, raw_len)) == raw);
        }
    }
});

/// A block without its checksum.
fn stage(method: u8, payload: &[u8], raw_len: usize) -> Vec<u8> {
    let sizes = [payload.len() as u32 + 9, raw_len as u32].map(u32::to_le_bytes);
    [&[method], sizes.as_flattened(), payload].concat()
}

fn decompress(stage: &[u8]) -> Option<Vec<u8>> {
    clickhouse::decompress(&[&clickhouse::checksum(stage), stage].concat(), &OPTIONS).ok()
}
