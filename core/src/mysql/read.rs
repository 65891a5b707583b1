//! Reads a position from each of the forms that people have it in.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use super::binary::{self, SetReader};
use super::dump::{self, Dump};
use super::parser::Parser;
use super::position::{Entry, Flavour, Position};
use super::stored;
use crate::{Error, Result};

/// Parses `Flavour/set`, or the statement with which a dump restores its server's set.
///
/// # Errors
///
/// `TRUNCATED` if the text ends early, and `CORRUPT` if it breaks the grammar. The offset counts
/// UTF-8 bytes of `text`.
pub fn parse_position(text: &str) -> Result<Position> {
    parse_position_as(text, None)
}

/// Like [`parse_position`], but a set that names no flavour is read as `bare`, if that is given.
///
/// # Errors
///
/// Those of [`parse_position`].
pub fn parse_position_as(text: &str, bare: Option<Flavour>) -> Result<Position> {
    let mut parser = Parser::new(text);
    let no_flavour = match parser.flavour() {
        Ok(None) => return Ok(Position::default()),
        Ok(Some(flavour)) => return collect(flavour, || parser.entry(flavour)),
        Err(error) => error,
    };
    if let Some(dump) = dump::find(text.as_bytes()) {
        return parse_dump(text, dump?);
    }
    let flavour = bare.ok_or_else(|| suggest_flavour(text, no_flavour))?;
    let mut parser = Parser::new(text);
    collect(flavour, || parser.entry(flavour))
}

/// Reads a position that is clear, compressed, in a dump, or in MySQL's binary form.
///
/// `bare` is as in [`parse_position_as`], and `max_output` as in
/// [`decode_position`](super::decode_position).
///
/// # Errors
///
/// Those of the two functions above, and of [`GtidSet::from_bytes`](super::GtidSet::from_bytes).
pub fn read_position(bytes: &[u8], bare: Option<Flavour>, max_output: usize) -> Result<Position> {
    if binary::has_header(bytes) {
        return read_binary(bytes);
    }
    let not_text = match stored::decode_position(bytes, max_output) {
        Ok(text) => return parse_position_as(&text, bare),
        Err(error) => error,
    };
    // A dump's rows may hold any bytes. Masking them one for one keeps the offsets true.
    let dump = stored::is_clear(bytes).then(|| dump::find(bytes)).flatten().ok_or(not_text)??;
    let mask = |&byte: &u8| if byte.is_ascii() { char::from(byte) } else { '?' };
    parse_dump(&bytes[..dump.set.end].iter().map(mask).collect::<String>(), dump)
}

pub(super) fn read_binary(bytes: &[u8]) -> Result<Position> {
    let mut reader = SetReader::new(bytes)?;
    collect(Flavour::MySql56, || reader.entry())
}

fn parse_dump(text: &str, Dump { flavour, set }: Dump) -> Result<Position> {
    let mut parser = Parser::within(text, set);
    collect(flavour, || parser.entry(flavour))
}

/// Replaces the parser's `error` with one that names the remedy, if `text` is a bare set.
fn suggest_flavour(text: &str, error: Error) -> Error {
    let Some(flavour) = Flavour::of_bare_set(text.as_bytes()) else { return error };
    let before = format_args!(
        "expected a flavour first, found a bare set: put {flavour}/ before it, or set the option "
    );
    Error::naming_option(error.code(), before, "flavour", format_args!(" to {flavour}"))
        .at(error.offset().unwrap_or(0))
}

/// Gathers entries until `next` gives `None`, and joins those that have the same UUID and tag.
fn collect<Place>(
    flavour: Flavour,
    mut next: impl FnMut() -> Result<Option<(Place, Entry)>>,
) -> Result<Position> {
    let mut entries = Vec::new();
    let mut indexes = BTreeMap::new();
    while let Some((_, mut entry)) = next()? {
        if let Entry::MySql56 { uuid, tag, intervals } = &mut entry {
            let source = [uuid.as_str(), tag.as_deref().unwrap_or_default()].concat();
            let index = *indexes.entry(source).or_insert(entries.len());
            if let Some(Entry::MySql56 { intervals: earlier, .. }) = entries.get_mut(index) {
                earlier.append(intervals);
                continue;
            }
        }
        entries.push(entry);
    }
    Ok(Position { flavour: Some(flavour), entries })
}
