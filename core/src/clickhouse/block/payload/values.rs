//! What the column codecs share: reading and writing values of 1 to 8 bytes.
//!
//! Every value is handled as a `u64`, so that one loop serves all widths and WebAssembly stays
//! small. That works because the low bytes of a sum, a product or an XOR do not depend on the high
//! bytes of the operands. So a load may bring in the next values as well, and a store may spill
//! over the place of the next values, which are written afterwards.

use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::fault::Fault;

/// The 8 bytes at `at`, little-endian. Past the end of `bytes` it reads zeros.
#[inline(always)]
pub fn load(bytes: &[u8], at: usize) -> u64 {
    #[cold]
    fn load_last(bytes: &[u8], at: usize) -> u64 {
        bytes.iter().skip(at).rfold(0, |word, &byte| word << 8 | u64::from(byte))
    }
    match bytes.get(at..at + 8) {
        Some(&[a, b, c, d, e, f, g, h]) => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => load_last(bytes, at),
    }
}

/// Writes 8 bytes at `at`, little-endian, or as many as `out` has room for.
#[inline(always)]
pub fn store(out: &mut [u8], at: usize, value: u64) {
    #[cold]
    fn store_last(out: &mut [u8], at: usize, value: u64) {
        out.iter_mut().skip(at).zip(value.to_le_bytes()).for_each(|(to, byte)| *to = byte);
    }
    match out.get_mut(at..at + 8) {
        Some([a, b, c, d, e, f, g, h]) => [*a, *b, *c, *d, *e, *f, *g, *h] = value.to_le_bytes(),
        _ => store_last(out, at, value),
    }
}

/// A payload that starts as those of Delta, DoubleDelta, Gorilla and GCD do:
///
/// ```text
/// u8      the width of a value in bytes
/// u8      unused
/// bytes   the first `raw size % width` raw bytes, as they are
/// ```
///
/// Such odd bytes arise where the server cuts a block inside a value, and inside a chain.
pub struct Values<'a> {
    pub width: usize,
    odd_bytes: &'a [u8],
    /// The rest of the payload.
    pub data: &'a [u8],
}

impl<'a> Values<'a> {
    pub fn parse(codec: Codec, payload: &'a [u8], raw_len: usize) -> Result<Self, Fault> {
        let (&[width, _], rest) = payload.split_first_chunk().ok_or_else(|| cut_header(codec))?;
        let max_width = if codec == Codec::Gcd { 32 } else { 8 };
        if !width.is_power_of_two() || width > max_width {
            return Err(bad_width(codec, width));
        }
        let width = usize::from(width);
        let (odd_bytes, data) =
            rest.split_at_checked(raw_len % width).ok_or_else(|| cut_header(codec))?;
        Ok(Self { width, odd_bytes, data })
    }

    /// As [`Self::parse`], for a codec that goes on with the number of values as a `u32`, and then
    /// spends at least one bit on each.
    pub fn parse_counted(codec: Codec, payload: &'a [u8], raw_len: usize) -> Result<Self, Fault> {
        let values = Self::parse(codec, payload, raw_len)?;
        let (count, data) = values.data.split_first_chunk().ok_or_else(|| cut_header(codec))?;
        let len_of = |count: u64| values.odd_bytes.len() as u64 + count * values.width as u64;
        Fault::unless_within(raw_len, len_of(data.len() as u64 * 8))?;
        if len_of(u32::from_le_bytes(*count).into()) != raw_len as u64 {
            return Err(Fault::WrongCount { declared: raw_len, count: u32::from_le_bytes(*count) });
        }
        Ok(Self { data, ..values })
    }

    /// The raw size, for a codec whose data is as long as its values.
    pub fn plain_len(&self) -> usize {
        self.odd_bytes.len() + self.data.len()
    }

    /// Copies the odd bytes to the start of `out`, and returns the room for the values.
    pub fn start<'out>(&self, out: &'out mut [u8]) -> &'out mut [u8] {
        let (odd_bytes, values) = out.split_at_mut(self.odd_bytes.len());
        odd_bytes.copy_from_slice(self.odd_bytes);
        values
    }
}

/// Reads fields of any number of bits, the most significant bit first.
///
/// Past the end it reads zeros, so a decoder needs to look for a cut only once, in [`Self::finish`].
pub struct Bits<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl<'a> Bits<'a> {
    /// How many bits of [`Self::peek`] are sure to be real.
    pub const PEEKED: u32 = 57;

    /// A reader that starts `at` bytes into `bytes`.
    pub fn new(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, position: at as u64 * 8 }
    }

    /// The next bits, at the top of a word.
    #[inline(always)]
    pub fn peek(&self) -> u64 {
        load(self.bytes, (self.position / 8) as usize).swap_bytes() << (self.position % 8)
    }

    #[inline(always)]
    pub fn skip(&mut self, count: u32) {
        self.position += u64::from(count);
    }

    /// Takes from 1 to 64 bits.
    #[inline(always)]
    pub fn take(&mut self, count: u32) -> u64 {
        let mut word = self.peek();
        if count > Self::PEEKED {
            let later = Self { position: self.position + 32, ..*self };
            word |= later.peek() >> 32;
        }
        self.skip(count);
        word >> (64 - count)
    }

    pub fn finish(&self, codec: Codec) -> Result<(), Fault> {
        if self.position > self.bytes.len() as u64 * 8 { Err(cut_values(codec)) } else { Ok(()) }
    }
}

pub fn cut_header(codec: Codec) -> Fault {
    Fault::payload(codec, "it ends inside the codec's header")
}

pub fn cut_values(codec: Codec) -> Fault {
    Fault::payload(codec, "it ends before its last value")
}

pub fn bad_width(codec: Codec, width: u8) -> Fault {
    Fault::payload(codec, format_args!("its values cannot be {width} bytes wide"))
}
