//! `checksums.txt`: the size and the hash of each file of a part.
//!
//! Its first line gives the version. Version 2 goes on as text, version 3 as binary entries, and
//! version 4, which servers write today, as blocks that hold those entries.

use alloc::string::String;
use alloc::vec::Vec;

use super::cursor::{Cursor, Malformed, Parsed, as_name};
use super::hash::{Digest, sip_hash_128};
use super::whole::decode_whole;

pub const MAGIC: &[u8] = b"checksums format version: ";

/// One file, or the folder of a projection.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub stored: Digest,
    /// What the file decodes to, if it consists of blocks.
    pub content: Option<Digest>,
}

/// The file's version, and the length of the line that gives it.
pub fn split(file: &[u8]) -> Option<(u32, usize)> {
    let mut cursor = Cursor(file);
    Some((cursor.version(MAGIC).ok()?, file.len() - cursor.0.len()))
}

pub fn parse(file: &[u8]) -> Parsed<Vec<Entry>> {
    let mut cursor = Cursor(file);
    match cursor.version(MAGIC)? {
        2 => parse_text(cursor),
        3 => parse_entries(cursor.0),
        4 => parse_entries(&decode_whole(cursor.0)?),
        version => Err(Malformed::Version(version)),
    }
}

/// Parses the binary entries.
pub fn parse_entries(decoded: &[u8]) -> Parsed<Vec<Entry>> {
    let digest =
        |cursor: &mut Cursor<'_>| Ok(Digest { size: cursor.varint()?, hash: cursor.array()? });
    let (mut cursor, mut entries) = (Cursor(decoded), Vec::new());
    for _ in 0..cursor.varint()? {
        let (name, stored) = (cursor.name()?.into(), digest(&mut cursor)?);
        let content = if cursor.byte()? == 0 { None } else { Some(digest(&mut cursor)?) };
        entries.push(Entry { name, stored, content });
    }
    cursor.end().map(|()| entries)
}

fn parse_text(mut cursor: Cursor<'_>) -> Parsed<Vec<Entry>> {
    let number = |cursor: &mut Cursor<'_>, before: &str| {
        cursor.expect(before.as_bytes())?;
        cursor.decimal()
    };
    let digest = |cursor: &mut Cursor<'_>, [before_size, before_hash]: [&str; 2]| {
        let size = number(cursor, before_size)?;
        let (low, high) = (number(cursor, before_hash)?, number(cursor, " ")?);
        Ok(Digest { size, hash: (u128::from(high) << 64 | u128::from(low)).to_le_bytes() })
    };
    let (count, mut entries) = (cursor.decimal()?, Vec::new());
    cursor.expect(b" files:\n")?;
    for _ in 0..count {
        let name = as_name(cursor.line()?)?.into();
        let stored = digest(&mut cursor, ["\tsize: ", "\n\thash: "])?;
        let content = match number(&mut cursor, "\n\tcompressed: ")? {
            0 => None,
            _ => Some(digest(&mut cursor, ["\n\tuncompressed size: ", "\n\tuncompressed hash: "])?),
        };
        cursor.expect(b"\n")?;
        entries.push(Entry { name, stored, content });
    }
    cursor.end().map(|()| entries)
}

/// What a part lists for the projection that has these entries.
pub fn total(entries: &[Entry]) -> Digest {
    let (mut size, mut hashed) = (0_u64, Vec::new());
    for Entry { name, stored, .. } in entries {
        size = size.wrapping_add(stored.size);
        hashed.extend_from_slice(&(name.len() as u64).to_le_bytes());
        hashed.extend_from_slice(name.as_bytes());
        hashed.extend_from_slice(&stored.hash);
    }
    Digest { size, hash: sip_hash_128(&hashed) }
}
