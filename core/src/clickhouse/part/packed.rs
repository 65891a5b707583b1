//! The index of a file such as `skp_idx.packed`, in which a part keeps several of its files.
//!
//! ```text
//! u8: the version, 0 or 1
//! u64 LE: the number of members
//! for each: its name after a varint length, then its offset and its size as u64 LE,
//!           and in version 1 its decoded size
//! the members, with no gaps
//! ```

use alloc::vec::Vec;

use super::cursor::{Cursor, Malformed, Parsed};
use crate::sort::sort_by_key;

pub struct Index<'a> {
    pub len: usize,
    /// In the order of their offsets. If the file is cut, they reach beyond its end.
    pub members: Vec<Member<'a>>,
}

pub struct Member<'a> {
    pub name: &'a str,
    pub offset: u64,
    pub size: u64,
}

/// Parses the index. `start` may go on past it.
pub fn parse_index(start: &[u8]) -> Parsed<Index<'_>> {
    let (mut cursor, mut members) = (Cursor(start), Vec::new());
    let version = cursor.byte()?;
    if version > 1 {
        return Err(Malformed::Version(version.into()));
    }
    for _ in 0..cursor.u64()? {
        members.push(Member { name: cursor.name()?, offset: cursor.u64()?, size: cursor.u64()? });
        cursor.take(8 * u64::from(version))?;
    }
    sort_by_key(&mut members, |member| (member.offset, member.size));
    let len = start.len() - cursor.0.len();
    let follow =
        |end: u64, next: &Member<'_>| end.checked_add(next.size).filter(|_| next.offset == end);
    if members.is_empty() || members.iter().try_fold(len as u64, follow).is_none() {
        return Err(Malformed::Damaged("the files in its index do not follow each other"));
    }
    Ok(Index { len, members })
}
