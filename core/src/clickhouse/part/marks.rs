//! Marks, and the rows that they place in a range of bytes.
//!
//! A mark has one place for each stream: the offset of a block in the data file, and an offset in
//! that block's content. Then comes the number of rows in the granule that starts there.
//!
//! | Extension | Part    | Streams in a mark                | Rows                        |
//! | --------- | ------- | -------------------------------- | --------------------------- |
//! | `mrk`     | Wide    | One                              | Not stored: they are fixed  |
//! | `mrk2`    | Wide    | One                              | Stored                      |
//! | `mrk3`    | Compact | One for each column              | Stored                      |
//! | `mrk4`    | Compact | All those of every column        | Stored                      |
//!
//! With a `c` before the extension, the file consists of blocks. A last mark may have no rows.

use alloc::vec::Vec;
use core::ops::Range;

use super::cursor::{Malformed, Parsed};

/// The version that a marks file's extension gives, if it is a known one.
pub fn version(extension: &str) -> Option<u8> {
    match extension.strip_prefix('c').unwrap_or(extension).strip_prefix("mrk")?.as_bytes() {
        [] => Some(1),
        [digit @ b'2'..=b'4'] => Some(digit - b'0'),
        _ => None,
    }
}

/// The offset of a block in the file, and an offset in that block's content.
type Place = (u64, u64);

/// The decoded content of a marks file.
pub struct Marks<'a> {
    words: &'a [[u8; 8]],
    streams: usize,
    stores_rows: bool,
}

impl<'a> Marks<'a> {
    pub fn new(decoded: &'a [u8], streams: usize, stores_rows: bool) -> Parsed<Self> {
        let (words, rest) = decoded.as_chunks();
        let marks = Self { words, streams, stores_rows };
        if streams == 0 || !rest.is_empty() || words.len() % marks.width() != 0 {
            return Err(Malformed::Damaged("its length does not fit the part's columns"));
        }
        Ok(marks)
    }

    fn width(&self) -> usize {
        2 * self.streams + usize::from(self.stores_rows)
    }

    fn len(&self) -> usize {
        self.words.len() / self.width()
    }

    fn word(&self, mark: usize, index: usize) -> u64 {
        u64::from_le_bytes(self.words[mark * self.width() + index])
    }

    /// Places are numbered through all the marks, which is their order in the data file.
    fn place(&self, number: usize) -> Option<Place> {
        let (mark, index) = (number / self.streams, 2 * (number % self.streams));
        (mark < self.len()).then(|| (self.word(mark, index), self.word(mark, index + 1)))
    }

    /// The offsets at which the marks say that a block starts.
    pub fn block_starts(&self) -> impl Iterator<Item = u64> {
        (0..).map_while(|number| Some(self.place(number)?.0))
    }

    /// The number of rows, if the marks store it.
    pub fn rows(&self) -> Option<u64> {
        let rows = (0..self.len()).map(|mark| self.word(mark, self.width() - 1));
        self.stores_rows.then(|| rows.fold(0, u64::saturating_add))
    }

    /// The rows, of `total`, for which a reader of `streams` needs a block in `damage`.
    ///
    /// `damage` is in order, and each of its ranges starts at a block.
    pub fn rows_in(
        &self,
        damage: &[Range<u64>],
        streams: Range<usize>,
        total: u64,
    ) -> Vec<Range<u64>> {
        let is_hit = |start: Place, end: Option<Place>| {
            let next = damage.get(damage.partition_point(|range| range.end <= start.0));
            next.is_some_and(|range| {
                range.start <= start.0 || end.is_none_or(|end| end > (range.start, 0))
            })
        };
        let mut lost = Vec::new();
        // What stands before a wide stream's first mark is a prefix that every reader needs.
        let needs_prefix =
            self.place(0).is_some_and(|first| first > (0, 0) && is_hit((0, 0), Some(first)));
        let (mut row, mut next) = (0_u64, 0);
        for mark in 0..self.len() {
            let first = mark * self.streams;
            let Some(start) = self.place(first + streams.start) else { break };
            // Granules that share a dictionary have the same mark, and all need what follows it.
            next = next.max(first + streams.end);
            while self.streams == 1 && self.place(next) == Some(start) {
                next += 1;
            }
            let rows = match self.stores_rows {
                true => row..row.saturating_add(self.word(mark, self.width() - 1)),
                false => self.fixed_granule(mark as u64, total),
            };
            row = rows.end;
            if needs_prefix || is_hit(start, self.place(next)) {
                add_range(&mut lost, rows.start..rows.end.min(total));
            }
        }
        lost
    }

    /// The rows that a granule may hold. Only the table knows the fixed granularity, but the
    /// numbers of rows and of marks bound it from both sides.
    fn fixed_granule(&self, mark: u64, total: u64) -> Range<u64> {
        let count = self.len() as u64;
        let least = total.div_ceil(count);
        let most = total.saturating_sub(1).checked_div(count - 1).unwrap_or(total);
        mark.saturating_mul(least.min(most))..(mark + 1).saturating_mul(most.max(least))
    }
}

/// Adds `new` to ranges that are in order and apart, and keeps them so.
pub fn add_range(ranges: &mut Vec<Range<u64>>, mut new: Range<u64>) {
    if new.is_empty() {
        return;
    }
    let first = ranges.partition_point(|range| range.end < new.start);
    let end = ranges.partition_point(|range| range.start <= new.end);
    for range in ranges.drain(first..end) {
        new = new.start.min(range.start)..new.end.max(range.end);
    }
    ranges.insert(first, new);
}

/// What the marks of a file without a name turned out to be.
pub struct Shape {
    pub marks: usize,
    pub rows: u64,
}

/// Finds the fewest streams with which `decoded` reads as marks that store their rows.
pub fn recognise(decoded: &[u8]) -> Option<Shape> {
    const MAX_STREAMS: usize = 10_000;
    (1..=MAX_STREAMS.min(decoded.len() / 16)).find_map(|streams| {
        let marks = Marks::new(decoded, streams, true).ok()?;
        let (last, rows) = (marks.len() - 1, |mark| marks.word(mark, 2 * streams));
        let fits = marks.block_starts().next() == Some(0)
            && marks.block_starts().is_sorted()
            && (0..last).all(|mark| (1..1 << 32).contains(&rows(mark)))
            && last > 0
            && rows(last) == 0;
        fits.then(|| Shape { marks: last + 1, rows: marks.rows().unwrap_or(0) })
    })
}
