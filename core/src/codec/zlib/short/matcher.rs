//! Finds matches through hash chains. Matching is lazy: a short match is dropped if a longer one
//! starts at the next byte.

use alloc::vec;
use alloc::vec::Vec;

pub(super) const MAX_MATCH: usize = 258;

/// The bytes that are read to hash a position.
const WORD_LEN: usize = 4;

/// Up to this length a block mostly gets the fixed code, whose literals take a whole byte.
const FIXED_CODE_LEN: usize = 128;

/// A match this long is taken without looking ahead.
const GOOD_MATCH: u16 = 16;

/// The most earlier positions to try for one match.
const MAX_TRIES: usize = 64;

const NO_POSITION: u16 = u16::MAX;

#[derive(Clone, Copy)]
pub(super) struct Match {
    pub(super) start: u16,
    pub(super) len: u16,
    pub(super) distance: u16,
}

/// Matches in order, none overlapping the next. `data` is shorter than deflate's window.
pub(super) fn find_matches(data: &[u8]) -> Vec<Match> {
    let min_len = shortest_useful_match(data);
    let mut chains = Chains::new(data, min_len);
    let mut matches = Vec::with_capacity(data.len() / 16);
    let positions = data.len().saturating_sub(WORD_LEN - 1);
    let mut at = 0;
    while at < positions {
        let found = chains.search(at, min_len);
        at += 1;
        let Some(mut best) = found else { continue };
        while best.len < GOOD_MATCH && at < positions {
            let longer = chains.search(at, usize::from(best.len) + 1);
            at += 1;
            let Some(longer) = longer else { break };
            best = longer;
        }
        matches.push(best);
        let end = usize::from(best.start + best.len);
        for inside in at..end.min(positions) {
            chains.insert(inside);
        }
        at = end;
    }
    matches
}

/// In ASCII text, three literals take fewer bits than a match. In other data they often take more.
fn shortest_useful_match(data: &[u8]) -> usize {
    // `fold` has no early exit, unlike `all`, so the compiler can vectorise it.
    let is_text = data.iter().fold(true, |text, byte| text & matches!(byte, b'\t'..=b'~'));
    if is_text && data.len() > FIXED_CODE_LEN { 4 } else { 3 }
}

/// The positions at which each hash of a match's first bytes was seen, the latest first.
struct Chains<'a> {
    data: &'a [u8],
    multiplier: u32,
    hash_bits: u32,
    latest: Vec<u16>,
    previous: Vec<u16>,
}

impl<'a> Chains<'a> {
    fn new(data: &'a [u8], hashed_len: usize) -> Self {
        // After the shift, only the first `hashed_len` bytes of a word affect the hash.
        let multiplier = 0x9E37_79B1 << (8 * (WORD_LEN - hashed_len));
        // In a mostly empty table, most positions have no chain to search, so the branch predicts well.
        let hash_bits = ((data.len() | 1).ilog2() + 4).min(15);
        let (latest, previous) = (vec![NO_POSITION; 1 << hash_bits], vec![NO_POSITION; data.len()]);
        Self { data, multiplier, hash_bits, latest, previous }
    }

    /// Remembers `at`, and returns the last position with the same hash.
    #[inline(always)]
    fn insert(&mut self, at: usize) -> u16 {
        let word = u32::from_le_bytes(self.data[at..at + WORD_LEN].try_into().expect("a word"));
        let hash = word.wrapping_mul(self.multiplier) >> (32 - self.hash_bits);
        let earlier = core::mem::replace(&mut self.latest[hash as usize], at as u16);
        self.previous[at] = earlier;
        earlier
    }

    /// Remembers `at`, and returns the longest match there of at least `min_len`.
    #[inline(always)]
    fn search(&mut self, at: usize, min_len: usize) -> Option<Match> {
        match self.insert(at) {
            NO_POSITION => None,
            earlier => self.longest(at, earlier, min_len),
        }
    }

    fn longest(&self, at: usize, mut earlier: u16, mut min_len: usize) -> Option<Match> {
        let wanted = &self.data[at..self.data.len().min(at + MAX_MATCH)];
        let mut best = None;
        for _ in 0..MAX_TRIES {
            if earlier == NO_POSITION || min_len > wanted.len() {
                break;
            }
            let offered = &self.data[earlier.into()..];
            if offered[min_len - 1] == wanted[min_len - 1] {
                let len = common_len(offered, wanted);
                if len >= min_len {
                    let start = at as u16;
                    best = Some(Match { start, len: len as u16, distance: start - earlier });
                    min_len = len + 1;
                }
            }
            earlier = self.previous[usize::from(earlier)];
        }
        best
    }
}

fn common_len(a: &[u8], b: &[u8]) -> usize {
    let mut len = 0;
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        let difference = u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b);
        if difference != 0 {
            return len + difference.trailing_zeros() as usize / 8;
        }
        len += 8;
    }
    len + a[len..].iter().zip(&b[len..]).take_while(|(a, b)| a == b).count()
}
