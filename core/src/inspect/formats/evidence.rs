//! How much speaks for a format.
//!
//! A large text has thousands of cells, and each can be read in several spellings, so some will
//! match a few bytes of a header by chance. Evidence is therefore counted in bits: unrelated data
//! shows `n` bits about once in `2^n` tries. The more places were tried, the more bits are needed.

/// How much of a format some bytes show. This ranks the readings of one piece of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    None,
    /// There are traces of the format, under a prefix or under damage.
    Hinted,
    /// The bytes start as the format does.
    Likely,
    /// The bytes are whole, and their checksums match.
    Valid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Evidence {
    pub grade: Grade,
    pub bits: u32,
}

impl Evidence {
    pub const NONE: Self = Self::new(Grade::None, 0);
    pub const VALID: Self = Self::new(Grade::Valid, Self::CERTAIN_BITS);

    /// What a matching checksum is worth: enough for any input.
    pub const CERTAIN_BITS: u32 = 128;
    /// What is needed when only one place was tried.
    pub const MIN_BITS: u32 = 24;

    pub const fn new(grade: Grade, bits: u32) -> Self {
        Self { grade, bits }
    }

    /// Whether chance is ruled out, given that this is the best of so many `places`.
    pub fn suffices_among(self, places: usize) -> bool {
        self.bits >= Self::MIN_BITS + places.max(1).ilog2()
    }

    pub fn suffices(self) -> bool {
        self.suffices_among(1)
    }
}
