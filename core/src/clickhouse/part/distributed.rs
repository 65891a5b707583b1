//! The header of a file in which a Distributed table keeps an insert until a shard has taken it.
//!
//! Compressed blocks follow the header, and hold the rows in the format Native. There are two
//! layouts, in which numbers are varints and a string is its length and then its bytes:
//!
//! ```text
//! current:  0xCAFEDACE, a string of fields, the CityHash128 of those fields
//!           The fields start with the protocol's revision and the statement, as a string.
//! 18.16:    the statement, as a string
//! ```

use core::ops::Range;

use super::cursor::Cursor;
use crate::clickhouse::checksum;

/// 0xCAFEDACE as a varint.
const SIGNATURE: [u8; 5] = [0xce, 0xb5, 0xfb, 0xd7, 0x0c];
/// 0xCAFECABE, which marks a layout between those two, whose settings have no lengths.
pub(crate) const UNREAD_SIGNATURE: [u8; 5] = [0xbe, 0x95, 0xfb, 0xd7, 0x0c];
/// The revision of ClickHouse 26.11. A later one may lay out its rows in another way.
pub(crate) const LATEST_REVISION: u64 = 54495;
const CHECKSUM_LEN: usize = 16;

/// A header that is all there. Its fields cannot be trusted unless it [is intact](Self::is_intact).
pub(crate) struct Header {
    /// Where the blocks start.
    pub len: usize,
    /// The revision of the native protocol in which the rows are written, or 0 if none is given.
    pub revision: u64,
    pub statement: Range<usize>,
    /// The bytes that the checksum covers. It comes right after them. 18.16 writes none.
    pub hashed: Option<Range<usize>>,
}

/// Whether `file` starts with the current signature, give or take one flipped bit.
pub(crate) fn has_signature(file: &[u8]) -> bool {
    let wrong_bits = |start: &[u8; 5]| -> u32 {
        start.iter().zip(SIGNATURE).map(|(found, meant)| (found ^ meant).count_ones()).sum()
    };
    file.first_chunk().is_some_and(|start| wrong_bits(start) <= 1)
}

impl Header {
    /// Reads the header at the start of `file`.
    pub fn parse(file: &[u8]) -> Option<Self> {
        let mut cursor = Cursor(file);
        if cursor.expect(&SIGNATURE).is_err() {
            let statement = string(&mut cursor, file.len())?;
            let text = &file[statement.clone()];
            let is_insert = text.starts_with(b"INSERT INTO ") && text.ends_with(b" VALUES");
            let header = Self { len: statement.end, revision: 0, statement, hashed: None };
            return is_insert.then_some(header);
        }
        let hashed = string(&mut cursor, file.len())?;
        cursor.take(CHECKSUM_LEN as u64).ok()?;
        let mut fields = Cursor(&file[hashed.clone()]);
        let revision = fields.varint().unwrap_or(0);
        let statement = string(&mut fields, hashed.end).unwrap_or(hashed.start..hashed.start);
        Some(Self { len: hashed.end + CHECKSUM_LEN, revision, statement, hashed: Some(hashed) })
    }

    /// The checksum that `file` stores for this header, and the one that its bytes give.
    pub fn checksums(&self, file: &[u8]) -> Option<[[u8; CHECKSUM_LEN]; 2]> {
        let hashed = self.hashed.clone()?;
        Some([*file[hashed.end..].first_chunk()?, checksum(&file[hashed])])
    }

    /// Whether the header has a checksum, and matches it.
    pub fn is_intact(&self, file: &[u8]) -> bool {
        self.checksums(file).is_some_and(|[stored, computed]| stored == computed)
    }
}

/// Takes a string, and returns its place in the file. The cursor's bytes end at `cursor_end` there.
fn string(cursor: &mut Cursor<'_>, cursor_end: usize) -> Option<Range<usize>> {
    let len = cursor.varint().and_then(|len| cursor.take(len)).ok()?.len();
    let end = cursor_end - cursor.0.len();
    Some(end - len..end)
}
