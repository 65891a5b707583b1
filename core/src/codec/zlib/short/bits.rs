//! Deflate's bit stream.

use alloc::vec::Vec;

/// A symbol of a Huffman code, and the plain bits that follow it.
#[derive(Clone, Copy)]
pub(super) struct Symbol {
    pub(super) number: u16,
    pub(super) extra: u16,
    pub(super) extra_bits: u8,
}

impl Symbol {
    pub(super) fn plain(number: u16) -> Self {
        Self { number, extra: 0, extra_bits: 0 }
    }

    pub(super) fn index(self) -> usize {
        self.number.into()
    }
}

/// Fills each byte from its lowest bit.
pub(super) struct BitWriter<'a> {
    out: &'a mut Vec<u8>,
    pending: u64,
    pending_bits: u32,
}

impl<'a> BitWriter<'a> {
    pub(super) fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, pending: 0, pending_bits: 0 }
    }

    /// `value` must fit in `bits`, which is at most 32.
    #[inline]
    pub(super) fn write(&mut self, value: u32, bits: u8) {
        self.pending |= u64::from(value) << self.pending_bits;
        self.pending_bits += u32::from(bits);
        if self.pending_bits >= 32 {
            self.out.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    pub(super) fn finish(self) {
        let len = self.pending_bits.div_ceil(8) as usize;
        self.out.extend_from_slice(&self.pending.to_le_bytes()[..len]);
    }
}
