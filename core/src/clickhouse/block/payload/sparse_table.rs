//! The table of an FPC predictor, in memory that follows its use and not its nominal size.
//!
//! At level 28 the two tables would take 4 GiB, for a block that touches one entry per value. So
//! only the lowest keys have a place from the start. Any other key is added to a binary tree whose
//! root is the place of its low bits, and whose branches follow its higher bits. Unlike in a hash
//! table, no choice of keys can make a lookup slow: it takes at most one step for each bit.

use alloc::vec;
use alloc::vec::Vec;

/// FPC's default level, whose keys all have a place from the start.
const MIN_ROOT_BITS: u32 = 12;
const MAX_ROOT_BITS: u32 = 16;

#[derive(Clone, Copy, Default)]
struct Node {
    key: u32,
    /// Slots. Slot 0 is a root and nobody's child, so it stands for none.
    children: [u32; 2],
}

pub struct SparseTable {
    /// By slot. An entry that nothing has written is 0.
    pub values: Vec<u64>,
    /// By slot, or empty if every key is a root.
    nodes: Vec<Node>,
    root_bits: u32,
}

impl SparseTable {
    /// A table for keys of `key_bits` bits, of which about `key_count` will be used.
    pub fn new(key_bits: u32, key_count: usize) -> Self {
        let root_bits = (key_count + 1).ilog2().clamp(MIN_ROOT_BITS, MAX_ROOT_BITS).min(key_bits);
        let node_count = if root_bits < key_bits { 1 << root_bits } else { 0 };
        Self {
            values: vec![0; 1 << root_bits],
            nodes: vec![Node::default(); node_count],
            root_bits,
        }
    }

    /// The index of `key` in `values`, or `None` if memory runs out.
    #[inline(always)]
    pub fn slot(&mut self, key: u32) -> Option<usize> {
        if key >> self.root_bits == 0 { Some(key as usize) } else { self.find_or_add(key) }
    }

    fn find_or_add(&mut self, key: u32) -> Option<usize> {
        let mut slot = key as usize & ((1 << self.root_bits) - 1);
        let mut path = key as usize >> self.root_bits;
        // A root's `key` stays 0, which no key that comes here can equal.
        while self.nodes[slot].key != key {
            let side = path & 1;
            if self.nodes[slot].children[side] == 0 {
                self.nodes.try_reserve(1).and_then(|()| self.values.try_reserve(1)).ok()?;
                self.nodes[slot].children[side] = self.nodes.len() as u32;
                self.nodes.push(Node { key, children: [0; 2] });
                self.values.push(0);
            }
            (slot, path) = (self.nodes[slot].children[side] as usize, path >> 1);
        }
        Some(slot)
    }
}
