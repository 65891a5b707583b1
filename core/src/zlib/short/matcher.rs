//! Finds repeats through hash chains, looking one byte ahead before it settles on a short one.

use alloc::vec;
use alloc::vec::Vec;

pub(super) const MAX_MATCH: usize = 258;

/// Deflate allows 3, but so short a match seldom costs less than its literals.
const MIN_MATCH: usize = 4;

/// A match this long is taken without looking ahead.
const GOOD_MATCH: u16 = 16;

/// The most earlier places to try for one match.
const MAX_TRIES: usize = 64;

const NO_PLACE: u16 = u16::MAX;

#[derive(Clone, Copy)]
pub(super) struct Match {
    pub(super) start: u16,
    pub(super) len: u16,
    pub(super) distance: u16,
}

/// Matches in order, none overlapping the next. `data` is shorter than deflate's window.
pub(super) fn find_matches(data: &[u8]) -> Vec<Match> {
    let mut chains = Chains::new(data);
    let mut matches = Vec::with_capacity(data.len() / 16);
    let places = data.len().saturating_sub(MIN_MATCH - 1);
    let mut at = 0;
    while at < places {
        let found = chains.search(at, MIN_MATCH);
        at += 1;
        let Some(mut best) = found else { continue };
        while best.len < GOOD_MATCH && at < places {
            let longer = chains.search(at, usize::from(best.len) + 1);
            at += 1;
            let Some(longer) = longer else { break };
            best = longer;
        }
        matches.push(best);
        let end = usize::from(best.start + best.len);
        for inside in at..end.min(places) {
            chains.insert(inside);
        }
        at = end;
    }
    matches
}

/// The places at which each hash of four bytes was seen, the latest first.
struct Chains<'a> {
    data: &'a [u8],
    hash_bits: u32,
    latest: Vec<u16>,
    previous: Vec<u16>,
}

impl<'a> Chains<'a> {
    fn new(data: &'a [u8]) -> Self {
        // A sparse table spares most bytes a search, and the branch that it would mispredict.
        let hash_bits = ((data.len() | 1).ilog2() + 4).min(15);
        let (latest, previous) = (vec![NO_PLACE; 1 << hash_bits], vec![NO_PLACE; data.len()]);
        Self { data, hash_bits, latest, previous }
    }

    /// Remembers `at`, and returns the last place with the same hash.
    #[inline(always)]
    fn insert(&mut self, at: usize) -> u16 {
        let word = u32::from_le_bytes(self.data[at..at + 4].try_into().expect("four bytes"));
        let hash = word.wrapping_mul(0x9E37_79B1) >> (32 - self.hash_bits);
        let earlier = core::mem::replace(&mut self.latest[hash as usize], at as u16);
        self.previous[at] = earlier;
        earlier
    }

    /// Remembers `at`, and returns the longest match there of at least `min_len`.
    #[inline(always)]
    fn search(&mut self, at: usize, min_len: usize) -> Option<Match> {
        match self.insert(at) {
            NO_PLACE => None,
            earlier => self.longest(at, earlier, min_len),
        }
    }

    fn longest(&self, at: usize, mut earlier: u16, mut min_len: usize) -> Option<Match> {
        let wanted = &self.data[at..self.data.len().min(at + MAX_MATCH)];
        let mut best = None;
        for _ in 0..MAX_TRIES {
            if earlier == NO_PLACE || min_len > wanted.len() {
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
