//! The last rows of each series of the current prefix.
//!
//! Keys and queues of rows lie in one arena, which is reused when the prefix changes. A queue starts right
//! after its key with room for one row, and moves to the end of the arena when it needs more. So a
//! large offset alone costs nothing, and a usual lookup touches one run of memory.

use alloc::vec::Vec;
use core::hash::BuildHasher;
use core::hint::black_box;
use core::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Column, Options, cell};

const CACHE_LINE: usize = 64;
/// The arena size at which prefetching starts. A smaller arena stays in the processor's cache.
const PREFETCH_FROM: usize = 512 << 10;
/// How many lookups to overlap.
pub(super) const GROUP_LEN: usize = 32;

/// The state would take `needed` bytes, which is over the limit or more than the machine has.
#[derive(Debug)]
pub(super) struct OutOfRoom {
    pub(super) needed: usize,
}

pub(super) struct State<Hasher = RandomState> {
    series: HashTable<Series>,
    arena: Vec<u8>,
    hasher: Hasher,
    options: Options,
}

struct Series {
    hash: u64,
    key: Range<usize>,
    /// The queue's part of the arena, and the part of that which holds its `rows`.
    room: Range<usize>,
    queue: Range<usize>,
    rows: usize,
}

impl<Hasher: BuildHasher + Default> State<Hasher> {
    pub(super) fn new(options: Options) -> Self {
        Self { series: HashTable::new(), arena: Vec::new(), hasher: Hasher::default(), options }
    }

    pub(super) fn series_count(&self) -> usize {
        self.series.len()
    }

    pub(super) fn max_bytes(&self) -> usize {
        self.options.max_state_bytes
    }

    pub(super) fn hash(&self, key: &[u8]) -> u64 {
        self.hasher.hash_one(key)
    }

    pub(super) fn clear(&mut self) {
        // Clearing a table takes time in proportion to its capacity. So a table that grew for one
        // large prefix is dropped, or it would slow down every small prefix that follows.
        if self.series.len() < self.series.capacity() / 8 {
            (self.series, self.arena) = Default::default();
        }
        self.series.clear();
        self.arena.clear();
    }

    /// Reads the series that are about to be looked up. These loads do not depend on each other,
    /// so their cache misses overlap, where those of one lookup after another would not.
    pub(super) fn prefetch(&self, hashes: &[u64]) {
        if self.arena.len() < PREFETCH_FROM || hashes.len() == 1 {
            return;
        }
        let mut found = [None; GROUP_LEN];
        for (found, &hash) in found.iter_mut().zip(hashes) {
            *found = self.series.iter_hash(hash).next();
        }
        let mut sum = 0;
        for series in found.into_iter().flatten() {
            sum ^= self.arena[series.room.start];
            for place in series.key.clone().step_by(CACHE_LINE) {
                sum ^= self.arena[place];
            }
        }
        black_box(sum);
    }

    /// Queues the cells of `row` under `key`. If that pushes a row out, its cells go to `lagged`
    /// and the result is true.
    pub(super) fn exchange(
        &mut self,
        hash: u64,
        key: &[u8],
        row: &[u8],
        lagged: &mut [Column],
    ) -> Result<bool, OutOfRoom> {
        let (table_bytes, arena) = (self.series.allocation_size(), &mut self.arena);
        let Some(series) = self.series.find_mut(hash, |series| arena[series.key.clone()] == *key)
        else {
            return self.insert(hash, key, row).map(|()| false);
        };
        let is_full = series.rows == self.options.offset;
        if is_full {
            let mut cells = &arena[series.queue.clone()];
            lagged.iter_mut().for_each(|column| column.push(cell::take(&mut cells)));
            series.queue.start = series.queue.end - cells.len();
        } else {
            series.rows += 1;
        }

        if row.len() > series.room.end - series.queue.end {
            // With as much spare room as the queue is long, moves are rare enough that the time
            // per row stays constant.
            let wanted = 2 * series.queue.len() + row.len();
            if wanted > series.room.len() {
                let len = wanted.max(2 * series.room.len());
                reserve(arena, len, table_bytes, &self.options)?;
                series.room = arena.len()..arena.len() + len;
                arena.resize(series.room.end, 0);
            }
            arena.copy_within(series.queue.clone(), series.room.start);
            series.queue = series.room.start..series.room.start + series.queue.len();
        }
        arena[series.queue.end..][..row.len()].copy_from_slice(row);
        series.queue.end += row.len();
        Ok(is_full)
    }

    fn insert(&mut self, hash: u64, key: &[u8], row: &[u8]) -> Result<(), OutOfRoom> {
        // A full table is copied into one of twice its size, so for a moment there are both.
        let is_full = self.series.len() == self.series.capacity();
        let table_bytes = self.series.allocation_size() * if is_full { 3 } else { 1 };
        reserve(&mut self.arena, key.len() + row.len(), table_bytes, &self.options)?;
        let needed = table_bytes + self.arena.len();
        self.series.try_reserve(1, |series| series.hash).map_err(|_| OutOfRoom { needed })?;
        let [key, room] = [key, row].map(|bytes| {
            self.arena.extend_from_slice(bytes);
            self.arena.len() - bytes.len()..self.arena.len()
        });
        let series = Series { hash, key, queue: room.clone(), room, rows: 1 };
        self.series.insert_unique(hash, series, |series| series.hash);
        Ok(())
    }
}

fn reserve(
    arena: &mut Vec<u8>,
    len: usize,
    table_bytes: usize,
    options: &Options,
) -> Result<(), OutOfRoom> {
    let needed = table_bytes + arena.len() + len;
    if needed > options.max_state_bytes || arena.try_reserve(len).is_err() {
        return Err(OutOfRoom { needed });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use core::hash::{BuildHasherDefault, Hasher};

    use super::*;

    #[derive(Default)]
    struct Colliding;

    impl Hasher for Colliding {
        fn write(&mut self, _: &[u8]) {}

        fn finish(&self) -> u64 {
            0
        }
    }

    #[test]
    fn keys_with_one_hash_stay_apart() {
        let mut state = State::<BuildHasherDefault<Colliding>>::new(Options::default());
        let mut lagged = [Column::default()];
        for name in (0..100).chain(0..100) {
            let mut row = Vec::new();
            cell::put(&mut row, Some(&[name]));
            state.exchange(state.hash(&[name]), &[name], &row, &mut lagged).unwrap();
        }
        assert!(lagged[0].iter().map(|cell| cell.unwrap()[0]).eq(0..100));
    }

    #[test]
    fn the_limit_holds_while_the_table_doubles() {
        for max_state_bytes in (1000..20_000).step_by(500) {
            let mut state = <State>::new(Options { offset: 1, max_state_bytes });
            for key in (0u32..).map(u32::to_le_bytes) {
                let old = state.series.allocation_size();
                if state.exchange(state.hash(&key), &key, &[0], &mut []).is_err() {
                    break;
                }
                let new = state.series.allocation_size();
                let tables = if new == old { new } else { old + new };
                assert!(tables + state.arena.len() <= max_state_bytes);
            }
        }
    }

    #[test]
    fn each_state_has_its_own_seed() {
        let hash = || <State>::new(Options::default()).hash(b"key");
        assert_ne!(hash(), hash());
    }
}
