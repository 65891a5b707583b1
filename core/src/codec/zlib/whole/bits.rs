//! Reads deflate's bit stream a word at a time.

/// Takes each byte from its lowest bit. Past the end of the input it reads a few zeros, and
/// [`Self::rest`] then fails.
#[derive(Clone, Copy)]
pub(super) struct BitReader<'a> {
    input: &'a [u8],
    /// The bytes that `count` does not cover.
    unread: &'a [u8],
    /// The zero bytes that were read after the end.
    padding: usize,
    buffer: u64,
    /// The bits in `buffer` that can be skipped, modulo 64.
    count: u32,
}

impl<'a> BitReader<'a> {
    pub(super) fn new(input: &'a [u8]) -> Self {
        Self { input, unread: input, padding: 0, buffer: 0, count: 0 }
    }

    /// After this, 56 bits can be skipped, and all 64 bits of [`Self::peek`] are the input's.
    /// It fails once the reader is certainly past the end.
    #[inline(always)]
    pub(super) fn refill(&mut self) -> Option<()> {
        if !self.refill_before_end() {
            let taken =
                self.push(self.unread.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
            self.padding += taken.saturating_sub(self.unread.len());
            self.unread = self.unread.get(taken..).unwrap_or_default();
        }
        (self.padding < 8).then_some(())
    }

    /// Refills, unless fewer than 8 bytes are left.
    #[inline(always)]
    pub(super) fn refill_before_end(&mut self) -> bool {
        let Some(word) = self.unread.first_chunk() else { return false };
        let taken = self.push(u64::from_le_bytes(*word));
        self.unread = &self.unread[taken..];
        true
    }

    /// Returns how many bytes of `word` fitted whole.
    #[inline(always)]
    fn push(&mut self, word: u64) -> usize {
        self.buffer |= word.wrapping_shl(self.count);
        let taken = !self.count % 64 / 8;
        self.count |= 56;
        taken as usize
    }

    #[inline(always)]
    pub(super) fn peek(&self) -> u64 {
        self.buffer
    }

    /// Skips `bits` modulo 64.
    #[inline(always)]
    pub(super) fn skip(&mut self, bits: u32) {
        self.buffer = self.buffer.wrapping_shr(bits);
        self.count = self.count.wrapping_sub(bits);
    }

    #[inline(always)]
    pub(super) fn take(&mut self, bits: u32) -> usize {
        let value = self.buffer & ((1 << bits) - 1);
        self.skip(bits);
        value as usize
    }

    /// The input from the next byte boundary, or `None` if bits past its end were used.
    pub(super) fn rest(&self) -> Option<&'a [u8]> {
        let read = self.input.len() - self.unread.len() + self.padding;
        self.input.get(read - (self.count % 64 / 8) as usize..)
    }
}
