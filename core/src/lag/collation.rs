//! The orders in which a column of text may be sorted.
//!
//! JSON has no type for a time, and its writers quote 64-bit integers, so a JSON string may stand
//! for either. A column starts with several possible collations, and its rows rule them out.

use core::cmp::Ordering;

use super::time::{self, Time};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Collation {
    /// `"9"` comes before `"10"`. Text that is not an integer has no order.
    Integers,
    /// Two times compare as times, and any other text compares as bytes.
    Times,
    /// As `Times`, but two spellings of one instant compare as bytes. They are different partition
    /// keys, so their rows must not alternate.
    DistinctTimes,
    Bytes,
}

impl Collation {
    /// For a JSON field of the prefix. It only has to keep equal keys together, as any order does.
    pub(super) const JSON_PREFIX: &[Self] = &[Self::Integers, Self::DistinctTimes, Self::Bytes];
    /// For any other JSON field. Times in the order of their bytes would give wrong lagged values.
    pub(super) const JSON_ORDER: &[Self] = &[Self::Integers, Self::Times];

    /// The ascending order of two texts, or `None` if they have none in this collation.
    pub(super) fn compare(self, left: &[u8], right: &[u8]) -> Option<Ordering> {
        match self {
            Self::Integers => Some(match (parse_integer(left)?, parse_integer(right)?) {
                ((false, left), (false, right)) => right.cmp(&left),
                (left, right) => left.cmp(&right),
            }),
            Self::Times if time::have_same_form(left, right) => Some(left.cmp(right)),
            Self::Times => match Time::parse(left).zip(Time::parse(right)) {
                Some((left, right)) => left.compare(right),
                None => Some(left.cmp(right)),
            },
            Self::DistinctTimes => Some(Self::Times.compare(left, right)?.then(left.cmp(right))),
            Self::Bytes => Some(left.cmp(right)),
        }
    }

    /// Whether `text` has a place in this order.
    pub(super) fn accepts(self, text: &[u8]) -> bool {
        self != Self::Integers || parse_integer(text).is_some()
    }
}

/// Whether an integer of any size is at least zero, and its magnitude in a form that sorts.
/// Leading zeros are refused, so that each integer has one spelling.
fn parse_integer(text: &[u8]) -> Option<(bool, (usize, &[u8]))> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let is_canonical = text == b"0" || digits.first().is_some_and(|&first| first != b'0');
    let is_positive = digits.len() == text.len();
    (is_canonical && digits.iter().all(u8::is_ascii_digit))
        .then_some((is_positive, (digits.len(), digits)))
}
