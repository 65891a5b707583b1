//! The block checksum.

/// CityHash128 v1.0.2 of `bytes` as a block stores it: the low 64 bits, then the high 64 bits.
pub fn checksum(bytes: &[u8]) -> [u8; 16] {
    // cityhash-rs returns the halves the other way round.
    cityhash_rs::cityhash_102_128(bytes).rotate_left(64).to_le_bytes()
}
