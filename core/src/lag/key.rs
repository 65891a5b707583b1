//! Keys in one canonical form, so that equal keys are equal bytes.
//!
//! A key is a flat run of tokens, each a kind and a cell. The cells of one kind sort as bytes.

use alloc::vec::Vec;
use core::cmp::Ordering;

use super::{SortKey, cell};

const NULL: u8 = 0;
const NAN: u8 = 1;
const BOOLEAN: u8 = 2;
const INTEGER: u8 = 3;
const FLOAT: u8 = 4;
const BYTES: u8 = 5;
const OPEN: u8 = 6;
const CLOSE: u8 = 7;
const JSON_NUMBER: u8 = 8;
const JSON_OBJECT: u8 = 9;

/// Where a [`Batch`](super::Batch) writes a value that is to be grouped or ordered.
///
/// Values of different kinds are never equal and have no order, so a column keeps to one kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Key(Vec<u8>);

impl Key {
    /// Writes NULL. All NULLs are equal.
    #[inline]
    pub fn null(&mut self) {
        self.token(NULL, &[]);
    }

    /// Writes a boolean.
    #[inline]
    pub fn boolean(&mut self, value: bool) {
        self.token(BOOLEAN, &[value.into()]);
    }

    /// Writes an integer, or a time or decimal as its count of units.
    #[inline]
    pub fn integer(&mut self, value: i128) {
        self.token(INTEGER, &(value ^ i128::MIN).to_be_bytes());
    }

    /// Writes a float. Both zeros are equal, and so are all NaNs.
    #[inline]
    pub fn float(&mut self, value: f64) {
        if value.is_nan() {
            return self.token(NAN, &[]);
        }
        let bits = if value < 0.0 { !value.to_bits() } else { value.to_bits() | 1 << 63 };
        self.token(FLOAT, &bits.to_be_bytes());
    }

    /// Writes text or binary data, which sorts byte by byte.
    #[inline]
    pub fn bytes(&mut self, value: &[u8]) {
        self.token(BYTES, value);
    }

    /// Starts a list, struct or map. Its members follow in order, then [`close`](Self::close).
    #[inline]
    pub fn open(&mut self) {
        self.token(OPEN, &[]);
    }

    /// Ends a list, struct or map.
    #[inline]
    pub fn close(&mut self) {
        self.token(CLOSE, &[]);
    }

    /// As [`open`](Self::open), but `{"a":1}` must differ from `["a",1]`.
    pub(super) fn open_json_object(&mut self) {
        self.token(JSON_OBJECT, &[]);
    }

    /// Writes a number of any size, in a form that sorts as bytes.
    pub(super) fn json_number(&mut self, sortable: &[u8]) {
        self.token(JSON_NUMBER, sortable);
    }

    #[inline]
    fn token(&mut self, kind: u8, payload: &[u8]) {
        self.0.push(kind);
        cell::put(&mut self.0, Some(payload));
    }

    fn tokens(&self) -> impl Iterator<Item = (u8, &[u8])> {
        let mut rest = &self.0[..];
        core::iter::from_fn(move || Some((*rest.split_off_first()?, cell::take(&mut rest)?)))
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub(super) fn encoded(&self) -> &[u8] {
        &self.0
    }

    /// The text, if that is what the key holds.
    pub(super) fn text(&self) -> Option<&[u8]> {
        self.tokens().next().filter(|&(kind, _)| kind == BYTES).map(|(_, text)| text)
    }

    /// The integer, if that is what the key holds.
    pub(super) fn as_integer(&self) -> Option<i128> {
        let (_, payload) = self.tokens().next().filter(|&(kind, _)| kind == INTEGER)?;
        Some(i128::from_be_bytes(payload.try_into().ok()?) ^ i128::MIN)
    }

    /// Which of the two comes first under `order`, or `None` if they are of different kinds.
    pub(super) fn compare(&self, other: &Self, order: &SortKey) -> Option<Ordering> {
        let difference = self.tokens().zip(other.tokens()).find(|(left, right)| left != right);
        let Some(((kind, payload), (other_kind, other_payload))) = difference else {
            return Some(Ordering::Equal);
        };
        let absence = |kind| (kind == NULL, kind == NAN);
        let (ordering, reversed) = match (kind, other_kind) {
            (CLOSE, _) => (Ordering::Less, order.descending),
            (_, CLOSE) => (Ordering::Greater, order.descending),
            (NULL | NAN, _) | (_, NULL | NAN) => {
                (absence(kind).cmp(&absence(other_kind)), order.nulls_first)
            }
            _ if kind == other_kind => (payload.cmp(other_payload), order.descending),
            _ => return None,
        };
        Some(if reversed { ordering.reverse() } else { ordering })
    }
}
