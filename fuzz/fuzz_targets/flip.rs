//! The search finds any flipped bit, whatever the payload from which it takes its clues.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tightwire::clickhouse::{self, FlipSearch};

const METHODS: [u8; 3] = [0x82, 0x90, 0x91];
/// The search takes time quadratic in this.
const MAX_PAYLOAD_LEN: usize = 1500;

// The input is laid out as a block, so that the golden vectors are seeds. Its checksum chooses the bit.
fuzz_target!(|input: &[u8]| {
    let Some((&[b0, b1, .., method, _, _, _, _, r0, r1, r2, _], payload)) =
        input.split_first_chunk::<25>()
    else {
        return;
    };
    let payload = &payload[..payload.len().min(MAX_PAYLOAD_LEN)];
    let method = if METHODS.contains(&method) { method } else { METHODS[usize::from(method) % 3] };
    let size = (payload.len() as u32 + 9).to_le_bytes();
    let hashed = [&[method][..], &size, &[r0, r1, r2, 0], payload].concat();
    let mut block = [&clickhouse::checksum(&hashed)[..], &hashed].concat();

    let bit = usize::from(u16::from_le_bytes([b0, b1])) % (8 * block.len());
    block[bit / 8] ^= 1 << (bit % 8);
    let flip = FlipSearch::new(&block).run(0..usize::MAX).expect("a flip");
    assert_eq!((flip.byte * 8 + usize::from(flip.bit), flip.block_len), (bit, block.len()));
});
