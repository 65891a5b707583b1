//! The last rows of each series of the current prefix.

use alloc::vec::Vec;
use core::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Column, Options, cell};

/// What an allocator usually adds to each block.
const ALLOCATION_OVERHEAD: usize = 16;

/// The state would take `needed` bytes, which is over the limit or more than the machine has.
#[derive(Debug)]
pub(super) struct Full {
    pub(super) needed: usize,
}

pub(super) struct State<Hasher = RandomState> {
    series: HashTable<Series>,
    hasher: Hasher,
    series_bytes: usize,
    options: Options,
}

/// The key and a queue of rows share one allocation, so that a lookup touches little memory. The
/// queue grows as rows come: a large offset alone costs nothing.
struct Series {
    bytes: Vec<u8>,
    key_len: usize,
    oldest_row: usize,
    rows: usize,
}

impl<Hasher: BuildHasher + Default> State<Hasher> {
    pub(super) fn new(options: Options) -> Self {
        Self { series: HashTable::new(), hasher: Hasher::default(), series_bytes: 0, options }
    }

    pub(super) fn series_count(&self) -> usize {
        self.series.len()
    }

    pub(super) fn max_bytes(&self) -> usize {
        self.options.max_state_bytes
    }

    pub(super) fn clear(&mut self) {
        // Clearing takes time by capacity, so one large prefix must not tax all the small ones.
        if self.series.len() < self.series.capacity() / 8 {
            self.series = HashTable::new();
        }
        self.series.clear();
        self.series_bytes = 0;
    }

    /// Queues the cells of `row` under `key`. If that pushes a row out, its cells go to `lagged`
    /// and the result is true.
    pub(super) fn exchange(
        &mut self,
        key: &[u8],
        row: &[u8],
        lagged: &mut [Column],
    ) -> Result<bool, Full> {
        let hash = self.hasher.hash_one(key);
        let others = self.series.allocation_size() + self.series_bytes;
        let Some(series) = self.series.find_mut(hash, |series| series.key() == key) else {
            return self.insert(hash, key, row).map(|()| false);
        };
        let is_full = series.rows == self.options.offset;
        if is_full {
            series.pop_into(lagged);
        }
        let (len, capacity) = (series.bytes.len(), series.bytes.capacity());
        if row.len() > capacity - len {
            // Only the queue doubles, not the key in front of it.
            let room = row.len().max(len - series.key_len);
            let needed = others + len + room - capacity;
            if needed > self.options.max_state_bytes
                || series.bytes.try_reserve_exact(room).is_err()
            {
                return Err(Full { needed });
            }
            self.series_bytes += series.bytes.capacity() - capacity;
        }
        series.bytes.extend_from_slice(row);
        series.rows += 1;
        Ok(is_full)
    }

    fn insert(&mut self, hash: u64, key: &[u8], row: &[u8]) -> Result<(), Full> {
        let rehash = |series: &Series| self.hasher.hash_one(series.key());
        let table_doubles = self.series.len() == self.series.capacity();
        let len = key.len() + row.len();
        let series_bytes = self.series_bytes + len + ALLOCATION_OVERHEAD;
        let needed = series_bytes + (self.series.allocation_size() << u8::from(table_doubles));
        let mut bytes = Vec::new();
        if needed > self.options.max_state_bytes
            || self.series.try_reserve(1, rehash).is_err()
            || bytes.try_reserve_exact(len).is_err()
        {
            return Err(Full { needed });
        }
        bytes.extend_from_slice(key);
        bytes.extend_from_slice(row);
        let series = Series { bytes, key_len: key.len(), oldest_row: key.len(), rows: 1 };
        self.series.insert_unique(hash, series, rehash);
        self.series_bytes = series_bytes;
        Ok(())
    }
}

impl Series {
    fn key(&self) -> &[u8] {
        &self.bytes[..self.key_len]
    }

    fn pop_into(&mut self, lagged: &mut [Column]) {
        let mut queue = &self.bytes[self.oldest_row..];
        for column in lagged {
            column.push(cell::take(&mut queue));
        }
        self.rows -= 1;
        self.oldest_row = self.bytes.len() - queue.len();
        // Closing the gap only once it outgrows the queue keeps the time per row constant.
        if self.oldest_row - self.key_len >= queue.len() {
            self.bytes.drain(self.key_len..self.oldest_row);
            self.oldest_row = self.key_len;
        }
    }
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
            state.exchange(&[name], &row, &mut lagged).unwrap();
        }
        assert!(lagged[0].iter().map(|cell| cell.unwrap()[0]).eq(0..100));
    }

    #[test]
    fn each_state_has_its_own_seed() {
        let hash = || <State>::new(Options::default()).hasher.hash_one(b"key");
        assert_ne!(hash(), hash());
    }
}
