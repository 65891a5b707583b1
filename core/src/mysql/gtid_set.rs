//! The transactions that a position stands for, and the arithmetic on them.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::ops::RangeInclusive;
use core::str::FromStr;

use super::intervals::Intervals;
use super::position::{Entry, Flavour, MAX_TRANSACTION, Position};
use super::{binary, parser, read};
use crate::{Error, Result};

/// A set of transactions in canonical form: two sets are equal however they were written.
///
/// A MySQL set has every operation, each in time linear in the intervals, up to sorting. A MariaDB
/// or FilePos position does not list its transactions, so it has only
/// [`contains`](Self::contains) and equality. The default is the empty position, which has no
/// flavour and can be used with any.
///
/// It prints as its canonical text, on one line and without the flavour.
#[derive(Clone, Debug, Default)]
pub struct GtidSet {
    flavour: Option<Flavour>,
    members: Members,
}

/// Only the field that belongs to the set's flavour is filled, so all empty sets are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Members {
    /// MySQL: the transactions of each source. None of the lists is empty.
    sources: BTreeMap<Source, Intervals>,
    /// MariaDB: the last transaction of each domain.
    domains: BTreeMap<u32, LastTransaction>,
    /// FilePos: a file's name and an offset.
    log_position: Option<(String, u64)>,
}

/// Sorts as MySQL prints: by UUID, and then by tag. Both are in lower case, and no tag is `""`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Source {
    uuid: String,
    tag: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct LastTransaction {
    server: u32,
    sequence: u64,
}

impl GtidSet {
    /// Reads a set in any form that [`read_position`](super::read_position) takes. A bare set is
    /// read as `bare` or, without that, as MySQL's or MariaDB's, whichever it looks like.
    ///
    /// # Errors
    ///
    /// Those of [`read_position`](super::read_position).
    pub fn read(bytes: &[u8], bare: Option<Flavour>, max_output: usize) -> Result<Self> {
        let bare = bare.unwrap_or_else(|| guess_flavour(bytes));
        Self::try_from(&read::read_position(bytes, Some(bare), max_output)?)
    }

    /// Like [`read`](Self::read), for text. `text.parse()` is the same with no `bare`.
    ///
    /// # Errors
    ///
    /// Those of [`parse_position`](super::parse_position).
    pub fn parse(text: &str, bare: Option<Flavour>) -> Result<Self> {
        let bare = bare.unwrap_or_else(|| guess_flavour(text.as_bytes()));
        Self::try_from(&read::parse_position_as(text, Some(bare))?)
    }

    /// Reads MySQL's binary form, with or without tags: the body of a Previous_gtids event.
    ///
    /// # Errors
    ///
    /// `TRUNCATED` if the bytes end early, and `CORRUPT` for a bad field or bytes after the set.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::try_from(&read::read_binary(bytes)?)
    }

    /// Writes MySQL's binary form. Only a set with tags gets the form that needs MySQL 8.3.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if this is not a MySQL set.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let sources = self.sources_for("the binary form")?.iter();
        let entries = sources.map(|(source, list)| (&*source.uuid, &*source.tag, list.as_slice()));
        Ok(binary::write(self.has_tags(), entries))
    }

    /// The set's flavour, or `None` for the empty position.
    pub fn flavour(&self) -> Option<Flavour> {
        self.flavour
    }

    /// Whether the set has no transactions.
    pub fn is_empty(&self) -> bool {
        self.members == Members::default()
    }

    /// Whether any transaction has a tag. Vitess cannot read such a set.
    pub fn has_tags(&self) -> bool {
        self.members.sources.keys().any(|source| !source.tag.is_empty())
    }

    /// The canonical text with its flavour in front, as Vitess stores it.
    pub fn position_text(&self) -> String {
        self.flavour.map_or_else(String::new, |flavour| format!("{flavour}/{self}"))
    }

    /// The number of transactions. Each source can have 2^63 - 1, so a `u64` would be too small.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if this is not a MySQL set.
    pub fn count(&self) -> Result<u128> {
        Ok(self.sources_for("a count")?.values().map(|list| u128::from(list.count())).sum())
    }

    /// Whether every transaction of `other` is in this set.
    ///
    /// As in Vitess, MariaDB positions compare by each domain's sequence number, whatever the
    /// server, and FilePos positions by the file's name as text and then by the offset.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if the flavours differ.
    pub fn contains(&self, other: &Self) -> Result<bool> {
        self.common_flavour(other)?;
        let (ours, theirs) = (&self.members, &other.members);
        let has_source = |(source, wanted): (&Source, &Intervals)| {
            ours.sources.get(source).is_some_and(|list| list.contains(wanted))
        };
        let has_domain = |(domain, wanted): (&u32, &LastTransaction)| {
            ours.domains.get(domain).is_some_and(|last| last.sequence >= wanted.sequence)
        };
        Ok(theirs.sources.iter().all(has_source)
            && theirs.domains.iter().all(has_domain)
            && theirs.log_position <= ours.log_position)
    }

    /// The transactions that are in either set.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` unless both are MySQL sets.
    pub fn union(&self, other: &Self) -> Result<Self> {
        self.combine(other, "a union", Intervals::union)
    }

    /// The transactions that are in both sets.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` unless both are MySQL sets.
    pub fn intersection(&self, other: &Self) -> Result<Self> {
        self.combine(other, "an intersection", Intervals::intersection)
    }

    /// The transactions of this set that are not in `other`, as `GTID_SUBTRACT()` gives.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` unless both are MySQL sets.
    pub fn difference(&self, other: &Self) -> Result<Self> {
        self.combine(other, "a difference", Intervals::difference)
    }

    /// Applies `operation` to each source that either set has. `name` is for the error.
    fn combine(
        &self,
        other: &Self,
        name: &str,
        operation: fn(&Intervals, &Intervals) -> Intervals,
    ) -> Result<Self> {
        let flavour = self.common_flavour(other)?;
        let (ours, theirs) = (self.sources_for(name)?, other.sources_for(name)?);
        let none = Intervals::default();
        let mut members = Members::default();
        for source in ours.keys().chain(theirs.keys().filter(|it| !ours.contains_key(it))) {
            let list =
                operation(ours.get(source).unwrap_or(&none), theirs.get(source).unwrap_or(&none));
            if !list.is_empty() {
                members.sources.insert(source.clone(), list);
            }
        }
        Ok(Self { flavour, members })
    }

    fn common_flavour(&self, other: &Self) -> Result<Option<Flavour>> {
        match (self.flavour, other.flavour) {
            (Some(ours), Some(theirs)) if ours != theirs => Err(Error::invalid_argument(
                format_args!("expected two positions of one flavour, found {ours} and {theirs}"),
            )),
            (ours, theirs) => Ok(ours.or(theirs)),
        }
    }

    /// The transactions of a MySQL set, or an error which says that `result` needs one.
    fn sources_for(&self, result: &str) -> Result<&BTreeMap<Source, Intervals>> {
        match self.flavour {
            None | Some(Flavour::MySql56) => Ok(&self.members.sources),
            Some(flavour) => Err(Error::invalid_argument(format_args!(
                "{result} needs a MySQL56 set: a {flavour} position does not list its transactions"
            ))),
        }
    }
}

/// Text of neither shape counts as MySQL's, so that a damaged UUID is reported as one.
fn guess_flavour(text: &[u8]) -> Flavour {
    Flavour::of_bare_set(text).unwrap_or(Flavour::MySql56)
}

impl FromStr for GtidSet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, None)
    }
}

/// Fails with `INVALID_ARGUMENT` for a position, built by hand, that no text could have given.
impl TryFrom<&Position> for GtidSet {
    type Error = Error;

    fn try_from(&Position { flavour, ref entries }: &Position) -> Result<Self> {
        let mut members = Members::default();
        let mut unsorted: BTreeMap<Source, Vec<_>> = BTreeMap::new();
        for (index, entry) in entries.iter().enumerate() {
            match (flavour, entry) {
                (Some(Flavour::MySql56), Entry::MySql56 { uuid, tag, intervals })
                    if parser::is_uuid(uuid)
                        && tag.as_deref().is_none_or(parser::is_tag)
                        && intervals.iter().all(is_interval) =>
                {
                    let tag = tag.as_deref().unwrap_or_default().to_ascii_lowercase();
                    let source = Source { uuid: uuid.to_ascii_lowercase(), tag };
                    unsorted.entry(source).or_default().extend_from_slice(intervals);
                }
                // If a domain is repeated, its last entry counts, as in Vitess.
                (Some(Flavour::MariaDb), &Entry::MariaDb { domain, server, sequence }) => {
                    members.domains.insert(domain, LastTransaction { server, sequence });
                }
                (Some(Flavour::FilePos), Entry::FilePos { file, offset })
                    if index == 0 && parser::is_file_name(file) =>
                {
                    members.log_position = Some((file.clone(), *offset));
                }
                _ => {
                    let flavour = flavour.map_or("none", Flavour::as_str);
                    return Err(Error::invalid_argument(format_args!(
                        "entry {index} is not valid in a position whose flavour is {flavour}"
                    )));
                }
            }
        }
        if flavour == Some(Flavour::FilePos) && entries.is_empty() {
            return Err(Error::invalid_argument("a FilePos position needs an entry"));
        }
        for (source, list) in unsorted.into_iter().filter(|(_, list)| !list.is_empty()) {
            members.sources.insert(source, Intervals::new(list));
        }
        Ok(Self { flavour, members })
    }
}

fn is_interval(interval: &RangeInclusive<u64>) -> bool {
    *interval.start() >= 1 && !interval.is_empty() && *interval.end() <= MAX_TRANSACTION
}

/// Sets of different flavours are unequal, unless both are empty.
impl PartialEq for GtidSet {
    fn eq(&self, other: &Self) -> bool {
        self.members == other.members
    }
}

impl Eq for GtidSet {}

impl Hash for GtidSet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.members.hash(state);
    }
}

impl fmt::Display for GtidSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut last_uuid = None;
        for (Source { uuid, tag }, list) in &self.members.sources {
            match last_uuid.replace(uuid) {
                None => f.write_str(uuid)?,
                Some(last) if last != uuid => write!(f, ",{uuid}")?,
                Some(_) => {}
            }
            if !tag.is_empty() {
                write!(f, ":{tag}")?;
            }
            for interval in list.as_slice() {
                match (interval.start(), interval.end()) {
                    (first, last) if first == last => write!(f, ":{first}")?,
                    (first, last) => write!(f, ":{first}-{last}")?,
                }
            }
        }
        for (index, (domain, last)) in self.members.domains.iter().enumerate() {
            let comma = if index == 0 { "" } else { "," };
            write!(f, "{comma}{domain}-{}-{}", last.server, last.sequence)?;
        }
        match &self.members.log_position {
            Some((file, offset)) => write!(f, "{file}:{offset}"),
            None => Ok(()),
        }
    }
}
