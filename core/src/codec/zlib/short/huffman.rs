//! Builds Huffman codes from symbol counts, and writes symbols in them.

use alloc::vec::Vec;

use super::bits::{BitWriter, Symbol};
use crate::codec::zlib::format::MAX_CODE_LEN;

/// The code length of each symbol, 0 for an unused one. The code is complete, as readers demand.
pub(super) fn lengths<const N: usize>(counts: &[u16; N], max_len: u8) -> [u8; N] {
    let mut lengths = [0; N];
    fill_lengths(counts, max_len, &mut lengths);
    lengths
}

/// The size of symbols with these counts under these code lengths.
pub(super) fn bits(counts: &[u16], lengths: &[u8]) -> u32 {
    counts.iter().zip(lengths).map(|(&count, &len)| u32::from(count) * u32::from(len)).sum()
}

/// A leaf or an inner node of the tree.
#[derive(Clone, Copy, Default)]
struct Node {
    weight: u32,
    parent: u16,
    depth: u8,
}

fn fill_lengths(counts: &[u16], max_len: u8, lengths: &mut [u8]) {
    // A leaf has its count in the high half and its symbol in the low, so the rarest sorts first.
    let mut leaves = Vec::with_capacity(counts.len());
    let used = (0u32..).zip(counts).filter(|&(_, &count)| count > 0);
    leaves.extend(used.map(|(symbol, &count)| u32::from(count) << 16 | symbol));
    if leaves.len() < 2 {
        let unused = (0u32..).zip(counts).filter(|&(_, &count)| count == 0);
        leaves.extend(unused.map(|(symbol, _)| symbol).take(2 - leaves.len()));
    }
    leaves.sort_unstable();

    // If the tree is too deep, which is rare, halve the weights and build it again.
    for coarseness in 0.. {
        let nodes = tree(leaves.iter().map(|leaf| (leaf >> 16 >> coarseness).max(1)));
        if nodes.iter().all(|node| node.depth <= max_len) {
            for (leaf, node) in leaves.iter().zip(nodes) {
                lengths[(leaf & 0xFFFF) as usize] = node.depth;
            }
            return;
        }
    }
}

/// Returns the leaves and then the inner nodes. Both lists are in order of weight, so the lightest
/// node that has no parent yet is at the front of one of them.
fn tree(sorted_weights: impl ExactSizeIterator<Item = u32>) -> Vec<Node> {
    let leaf_count = sorted_weights.len();
    let mut nodes = Vec::with_capacity(2 * leaf_count);
    nodes.extend(sorted_weights.map(|weight| Node { weight, ..Node::default() }));
    let (mut leaf, mut inner) = (0, leaf_count);
    for parent in leaf_count..2 * leaf_count - 1 {
        let mut weight = 0;
        for _ in 0..2 {
            let is_leaf =
                leaf < leaf_count && (inner == parent || nodes[leaf].weight <= nodes[inner].weight);
            let lightest = if is_leaf { &mut leaf } else { &mut inner };
            weight += nodes[*lightest].weight;
            nodes[*lightest].parent = parent as u16;
            *lightest += 1;
        }
        nodes.push(Node { weight, ..Node::default() });
    }
    for child in (0..nodes.len() - 1).rev() {
        nodes[child].depth = nodes[usize::from(nodes[child].parent)].depth + 1;
    }
    nodes
}

/// The canonical code for some lengths.
pub(super) struct Code<'a, const N: usize> {
    lengths: &'a [u8; N],
    /// The code words with their bits reversed, since deflate sends a word's highest bit first.
    words: [u16; N],
}

impl<'a, const N: usize> Code<'a, N> {
    pub(super) fn new(lengths: &'a [u8; N]) -> Self {
        let mut words = [0; N];
        fill_words(lengths, &mut words);
        Self { lengths, words }
    }

    #[inline]
    pub(super) fn write(&self, symbol: Symbol, writer: &mut BitWriter<'_>) {
        let (word, len) = (self.words[symbol.index()], self.lengths[symbol.index()]);
        writer.write(u32::from(word) | u32::from(symbol.extra) << len, len + symbol.extra_bits);
    }
}

fn fill_words(lengths: &[u8], words: &mut [u16]) {
    let mut next = [0u32; MAX_CODE_LEN as usize + 1];
    for &len in lengths.iter().filter(|&&len| len > 0) {
        next[usize::from(len)] += 1;
    }
    // Replace the count for each length with the first code word of that length.
    let mut first = 0;
    for slot in &mut next {
        first = (first + core::mem::replace(slot, first)) << 1;
    }
    for (word, &len) in words.iter_mut().zip(lengths).filter(|&(_, &len)| len > 0) {
        let next = &mut next[usize::from(len)];
        *word = (next.reverse_bits() >> (32 - len)) as u16;
        *next += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::lengths;

    #[test]
    fn a_code_is_complete_and_within_its_limit() {
        // Each count is the sum of the two before it, which makes the deepest tree.
        let mut steep = [1; 19];
        for symbol in 2..steep.len() {
            steep[symbol] = steep[symbol - 1] + steep[symbol - 2];
        }
        for used in 0..=steep.len() {
            let mut counts = steep;
            counts[used..].fill(0);
            for max_len in [7, 15] {
                let lengths = lengths(&counts, max_len);
                assert!(lengths[..used].iter().all(|len| (1..=max_len).contains(len)));
                let shares = lengths.iter().filter(|&&len| len > 0).map(|len| 1 << (15 - len));
                assert_eq!(shares.sum::<u32>(), 1 << 15);
            }
        }
    }
}
