//! Whether a window can stream over rows in a given order, and what it must remember.

use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::fmt;
use core::str::FromStr;

use crate::{Error, Result};

/// One column of an ordering. As in ClickHouse, NaN sorts between the numbers and NULL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SortKey {
    /// The name of the column.
    pub column: String,
    /// Whether larger values come first.
    pub descending: bool,
    /// Whether NULL comes before the values, in either direction.
    pub nulls_first: bool,
}

impl SortKey {
    /// Turns the ascending order of two values into their order under this key.
    pub(super) fn directed(&self, ascending: Ordering) -> Ordering {
        if self.descending { ascending.reverse() } else { ascending }
    }
}

/// Parses `column [ASC | DESC] [NULLS FIRST | NULLS LAST]`, with the keywords in any case.
impl FromStr for SortKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let nulls = |end| Some((without_word(without_word(text, end)?, "NULLS")?, end == "FIRST"));
        let (rest, nulls_first) = nulls("FIRST").or_else(|| nulls("LAST")).unwrap_or((text, false));
        let direction = |word| Some((without_word(rest, word)?, word == "DESC"));
        let (column, descending) =
            direction("DESC").or_else(|| direction("ASC")).unwrap_or((rest, false));
        match column.trim() {
            "" => Err(Error::invalid_argument(format_args!("expected a column, found {text:?}"))),
            column => Ok(Self { column: column.into(), descending, nulls_first }),
        }
    }
}

/// `text` without its last word, if that is `word` and not its only one.
fn without_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (rest, last) = text.trim().rsplit_once(char::is_whitespace)?;
    last.eq_ignore_ascii_case(word).then_some(rest)
}

impl fmt::Display for SortKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = if self.descending { "DESC" } else { "ASC" };
        let nulls = if self.nulls_first { "FIRST" } else { "LAST" };
        write!(f, "{:?} {direction} NULLS {nulls}", self.column)
    }
}

/// A window that can stream. [`plan`] makes one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub(super) sorted_by: Vec<SortKey>,
    prefix_len: usize,
    suffix: Vec<String>,
}

impl Plan {
    /// The partition columns that lead the rows' order. When one changes, no earlier series can
    /// come back, so the state is cleared. If there are none, every series is kept to the end.
    pub fn prefix(&self) -> &[SortKey] {
        &self.sorted_by[..self.prefix_len]
    }

    /// The other partition columns, which key the state.
    pub fn suffix(&self) -> &[String] {
        &self.suffix
    }
}

/// Plans `OVER (PARTITION BY partition_by ORDER BY order_by)` for rows ordered by `sorted_by`.
///
/// Partition columns are constant within a series, so they say nothing about its order. What is
/// left of `sorted_by` without them must start with what is left of `order_by`.
///
/// # Errors
///
/// `INVALID_ARGUMENT`, with the reason, if the window cannot stream over rows in that order.
pub fn plan(
    partition_by: &[impl AsRef<str>],
    order_by: &[SortKey],
    sorted_by: &[SortKey],
) -> Result<Plan> {
    let partitions = |key: &SortKey| partition_by.iter().any(|name| name.as_ref() == key.column);
    let sorted_by = first_of_each_column(sorted_by);
    let mut arriving = sorted_by.iter().filter(|key| !partitions(key));
    for wanted in first_of_each_column(order_by).iter().filter(|key| !partitions(key)) {
        match arriving.next() {
            Some(found) if found == wanted => {}
            found => return Err(cannot_stream(wanted, found)),
        }
    }

    let prefix_len = sorted_by.iter().take_while(|key| partitions(key)).count();
    let mut suffix = Vec::<String>::new();
    for name in partition_by.iter().map(AsRef::as_ref) {
        let in_prefix = sorted_by[..prefix_len].iter().any(|key| key.column == name);
        if !in_prefix && !suffix.iter().any(|earlier| earlier == name) {
            suffix.push(name.into());
        }
    }
    Ok(Plan { sorted_by, prefix_len, suffix })
}

/// Drops the keys that repeat a column, since they cannot change the order.
fn first_of_each_column(keys: &[SortKey]) -> Vec<SortKey> {
    let mut firsts = Vec::<SortKey>::new();
    for key in keys {
        if !firsts.iter().any(|first| first.column == key.column) {
            firsts.push(key.clone());
        }
    }
    firsts
}

fn cannot_stream(wanted: &SortKey, found: Option<&SortKey>) -> Error {
    let found: &dyn fmt::Display = match found {
        Some(key) => key,
        None => &"nothing more",
    };
    Error::invalid_argument(format_args!(
        "cannot stream: order_by needs {wanted} next in sorted_by, partition columns aside, but \
         found {found}"
    ))
}
