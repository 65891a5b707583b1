//! What the next bits of a block mean, packed so that one load gives it all.

/// One or two literals, a match length with or without a literal before it, or a distance.
///
/// | Bits | Field |
/// | --- | --- |
/// | 0 to 5 | The bits of input to skip: code words, then extra bits |
/// | 6, 7 | The flags `RANGE` and `SPECIAL` |
/// | 8 to 13 | The bits that the code words take |
/// | 14, 15 | The number of literals |
/// | 16 to 31 | The literals from the low byte up, and the least length in the high byte. Or the least distance |
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Entry(u32);

const MIN_MATCH: usize = 3;

impl Entry {
    /// The entry ends in a length or distance, to which its extra bits are added.
    const RANGE: u32 = 1 << 6;
    const SPECIAL: u32 = 1 << 7;

    /// What a table holds before it is filled.
    pub(super) const ZERO: Self = Self(0);
    /// The code word is longer than the table's index, or the code does not have it.
    pub(super) const LONG: Self = Self(Self::SPECIAL);
    pub(super) const END_OF_BLOCK: Self = Self(Self::SPECIAL | 1 << 16);
    /// A symbol that has a word in the fixed codes, but must not be used.
    pub(super) const RESERVED: Self = Self(Self::SPECIAL | 2 << 16);

    pub(super) const fn literal(byte: u8) -> Self {
        Self((byte as u32) << 16 | 1 << 14)
    }

    pub(super) const fn lengths(least: u32, extra_bits: u32) -> Self {
        Self((least - MIN_MATCH as u32) << 24 | Self::RANGE | extra_bits)
    }

    pub(super) const fn distances(least: u32, extra_bits: u32) -> Self {
        Self(least << 16 | Self::RANGE | extra_bits)
    }

    pub(super) fn with_code_len(self, len: u16) -> Self {
        Self(self.0 + u32::from(len) * 0x101)
    }

    /// The entry for the single `literal` followed by `self`, a single literal or a length.
    #[inline(always)]
    pub(super) fn after(self, literal: Self) -> Self {
        let moved = if self.is_range() { self.0 } else { self.0 & 0xFFFF | self.0 >> 16 << 24 };
        Self(literal.0 + moved)
    }

    #[inline(always)]
    pub(super) fn is_only_literals(self) -> bool {
        self.0 & (Self::RANGE | Self::SPECIAL) == 0
    }

    #[inline(always)]
    pub(super) fn is_range(self) -> bool {
        self.0 & Self::RANGE != 0
    }

    #[inline(always)]
    pub(super) fn is_special(self) -> bool {
        self.0 & Self::SPECIAL != 0
    }

    pub(super) fn is_end_of_block(self) -> bool {
        self.is_special() && self.0 >> 16 == Self::END_OF_BLOCK.0 >> 16
    }

    /// The bits to skip, modulo 64. A shift ignores the other fields at no cost.
    #[inline(always)]
    pub(super) fn bits(self) -> u32 {
        self.0
    }

    /// Two bytes, and how many of them are literals.
    #[inline(always)]
    pub(super) fn literals(self) -> ([u8; 2], usize) {
        (((self.0 >> 16) as u16).to_le_bytes(), usize::from(self.0 as u16 >> 14))
    }

    /// `input` starts at the entry's first code word.
    #[inline(always)]
    pub(super) fn length(self, input: u64) -> usize {
        MIN_MATCH + usize::from(((self.0 >> 24) as u8).wrapping_add(self.extra(input) as u8))
    }

    #[inline(always)]
    pub(super) fn distance(self, input: u64) -> usize {
        ((self.0 >> 16) + self.extra(input)) as usize
    }

    #[inline(always)]
    fn extra(self, input: u64) -> u32 {
        (input & ((1 << (self.0 & 63)) - 1)).wrapping_shr(self.0 >> 8) as u32
    }
}
