//! Merges several sorted sources of rows into one order.

use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::mem;

use super::collation::Collation;
use super::order::OrderCheck;
use super::{Batch, Lag};
use crate::{Error, Result};

/// Decides which source's row comes next. It holds one sort key for each source, and no rows.
///
/// [`offer`](Self::offer) the first row of every source. Then call [`pop`](Self::pop), use the row
/// of the source that it returns, and offer that source's next row, if it has one. Rows that tie
/// come out in the order of their sources.
pub struct Merge {
    names: Vec<String>,
    /// For each source. It holds the key of the row that is on offer.
    checks: Vec<OrderCheck>,
    /// The sources that have a row on offer. The source whose row comes first is at the end.
    queue: Vec<usize>,
    /// For each sort column, the collations that no source has ruled out. The first is in use.
    collations: Vec<Vec<Collation>>,
}

impl Merge {
    /// A merge in the order that `lag` expects, of one source for each of `names`. Errors start
    /// with the name of their source. Batches number their columns as they do for `lag`.
    pub fn new(lag: &Lag, names: Vec<String>) -> Self {
        let check = OrderCheck { rows: 0, ..lag.order_check().clone() };
        Self {
            collations: check.columns.iter().map(|column| column.collations.clone()).collect(),
            checks: alloc::vec![check; names.len()],
            queue: Vec::new(),
            names,
        }
    }

    /// Offers the next row of `source`, which is an index into the names.
    ///
    /// # Errors
    ///
    /// `UNORDERED` if the row belongs before the last row of its source, or an error of `batch`.
    pub fn offer(&mut self, source: usize, batch: &impl Batch, row: usize) -> Result<()> {
        let checked = self.checks[source].advance(batch, row);
        checked.map_err(|error| self.blame(source, error))?;
        if self.rule_out_collations(source) {
            mem::take(&mut self.queue).into_iter().for_each(|queued| self.enqueue(queued));
        }
        self.enqueue(source);
        Ok(())
    }

    /// The source whose row comes next, or `None` if no row is on offer.
    pub fn pop(&mut self) -> Option<usize> {
        self.queue.pop()
    }

    /// `error`, with the name of `source` before its message.
    pub fn blame(&self, source: usize, error: Error) -> Error {
        error.within(&self.names[source])
    }

    /// Drops the collations that `source` does not follow, and says whether there were any.
    fn rule_out_collations(&mut self, source: usize) -> bool {
        let mut has_changed = false;
        for (collations, column) in self.collations.iter_mut().zip(&self.checks[source].columns) {
            let count = collations.len();
            if let (2.., Some(text)) = (count, column.current.text()) {
                collations.retain(|it| it.accepts(text) && column.collations.contains(it));
                has_changed |= collations.len() < count;
            }
        }
        has_changed
    }

    fn enqueue(&mut self, source: usize) {
        let is_later = |other: &usize| self.compare(*other, source).is_gt();
        // A source often has a run of rows, and then one comparison is enough.
        let place = match self.queue.split_last() {
            Some((first, others)) if !is_later(first) => others.partition_point(is_later),
            _ => self.queue.len(),
        };
        self.queue.insert(place, source);
    }

    /// Keys that have no order count as equal here. The lag refuses them when they meet.
    fn compare(&self, left: usize, right: usize) -> Ordering {
        let columns = self.checks[left].columns.iter().zip(&self.checks[right].columns);
        let mut orderings = columns.zip(&self.collations).filter_map(|((left, right), in_use)| {
            match (&in_use[..], left.current.text(), right.current.text()) {
                _ if left.current == right.current => None,
                ([collation, ..], Some(left_text), Some(right_text)) => {
                    Some(left.order.directed(collation.compare(left_text, right_text)?))
                }
                _ => left.current.compare(&right.current, &left.order),
            }
        });
        orderings.find(|ordering| ordering.is_ne()).unwrap_or(left.cmp(&right))
    }
}
