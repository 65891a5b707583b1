//! The two hashes that a part uses beside the block checksum.

use crate::clickhouse::checksum;

/// The length and the hash of a file, or of its decoded content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest {
    pub size: u64,
    pub hash: [u8; 16],
}

const CHUNK_LEN: usize = 2048;
const SEED_LEN: usize = 16;

/// Hashes a file as the server does: CityHash128WithSeed of each 2 KiB, seeded with the hash so far.
///
/// `cityhash-rs` has no seeded function. But the plain one takes its seed from the first 16 bytes
/// of its input, after an XOR with a constant, so each chunk is copied behind such bytes.
#[derive(Clone)]
pub struct FileHasher {
    seeded_chunk: [u8; SEED_LEN + CHUNK_LEN],
    size: u64,
}

impl FileHasher {
    pub fn new() -> Self {
        let mut hasher = Self { seeded_chunk: [0; SEED_LEN + CHUNK_LEN], size: 0 };
        hasher.seeded_chunk[..SEED_LEN].copy_from_slice(&toggle_seed([0; 16]));
        hasher
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    fn end(&self) -> usize {
        SEED_LEN + (self.size % CHUNK_LEN as u64) as usize
    }

    pub fn update(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let end = self.end();
            let room = &mut self.seeded_chunk[end..];
            let len = room.len().min(bytes.len());
            room[..len].copy_from_slice(&bytes[..len]);
            if len == room.len() {
                let seed = toggle_seed(checksum(&self.seeded_chunk));
                self.seeded_chunk[..SEED_LEN].copy_from_slice(&seed);
            }
            self.size += len as u64;
            bytes = &bytes[len..];
        }
    }

    pub fn digest(&self) -> Digest {
        let hash = match self.end() {
            SEED_LEN => toggle_seed(core::array::from_fn(|at| self.seeded_chunk[at])),
            end => checksum(&self.seeded_chunk[..end]),
        };
        Digest { size: self.size, hash }
    }
}

/// Turns a seed into the bytes that make CityHash128 use it, and back.
fn toggle_seed(seed: [u8; 16]) -> [u8; 16] {
    const K3: u128 = 0xC949_D7C7_509E_6557;
    (u128::from_le_bytes(seed) ^ K3).to_le_bytes()
}

/// The one bit of `file` whose flip gives `hash`, as its byte and its place in that byte.
/// The time is quadratic in the file's length.
pub fn flipped_bit(file: &[u8], hash: [u8; 16]) -> Option<(usize, u8)> {
    let mut before = FileHasher::new();
    for (at, &byte) in file.iter().enumerate() {
        for bit in 0..8 {
            let mut hasher = before.clone();
            hasher.update(&[byte ^ 1 << bit]);
            hasher.update(&file[at + 1..]);
            if hasher.digest().hash == hash {
                return Some((at, bit));
            }
        }
        before.update(&[byte]);
    }
    None
}

/// The server's `sipHash128`, which no library has: it is the 64-bit SipHash-2-4 with a key of
/// zeros, except that the final state is folded into two words and not into one.
pub fn sip_hash_128(bytes: &[u8]) -> [u8; 16] {
    fn rounds(count: usize, [a, b, c, d]: &mut [u64; 4]) {
        for _ in 0..count {
            (*a, *c) = (a.wrapping_add(*b), c.wrapping_add(*d));
            (*b, *d) = (b.rotate_left(13) ^ *a, d.rotate_left(16) ^ *c);
            (*a, *c) = (a.rotate_left(32).wrapping_add(*d), c.wrapping_add(*b));
            (*b, *d) = (b.rotate_left(17) ^ *c, d.rotate_left(21) ^ *a);
            *c = c.rotate_left(32);
        }
    }
    let mut state =
        [b"somepseu", b"dorandom", b"lygenera", b"tedbytes"].map(|it| u64::from_be_bytes(*it));
    let (words, tail) = bytes.as_chunks::<8>();
    let mut last = [0; 8];
    last[..tail.len()].copy_from_slice(tail);
    last[7] = bytes.len() as u8;
    for word in words.iter().chain([&last]).map(|word| u64::from_le_bytes(*word)) {
        state[3] ^= word;
        rounds(2, &mut state);
        state[0] ^= word;
    }
    state[2] ^= 0xFF;
    rounds(4, &mut state);
    (u128::from(state[2] ^ state[3]) << 64 | u128::from(state[0] ^ state[1])).to_le_bytes()
}
