//! Reads a key or a value field by field, and tells an observer where each one lies.

use core::ops::Range;

use crate::{Error, ErrorCode, Result};

/// One field of a key or a value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// A label to show, such as `segment`. Its wording may change between releases.
    pub name: &'static str,
    /// The field's position in the key or the value.
    pub range: Range<usize>,
    /// The value of a numeric field. `None` for a field that is only bytes, such as a GUID.
    pub number: Option<i64>,
    /// Venice's name for this number or GUID, such as `START_OF_SEGMENT`.
    pub meaning: Option<&'static str>,
}

/// The names of the fields that other code looks for.
pub(crate) mod names {
    pub const KEY_TYPE: &str = "type";
    pub const VERSION: &str = "protocol version";
    pub const MESSAGE_TYPE: &str = "message type";
    pub const GUID: &str = "producer GUID";
    pub const SEQUENCE: &str = "sequence";
    pub const TIMESTAMP: &str = "timestamp";
    pub const CONTROL_TYPE: &str = "control type";
    #[cfg(feature = "inspect")]
    pub const PUT_VALUE: &str = "put value";
    #[cfg(feature = "inspect")]
    pub const UPDATE_VALUE: &str = "update value";
}

pub(super) struct FieldReader<'a> {
    /// `key` or `value`, for messages.
    part: &'static str,
    bytes: &'a [u8],
    position: usize,
    observer: &'a mut dyn FnMut(Field),
}

impl<'a> FieldReader<'a> {
    pub fn new(part: &'static str, bytes: &'a [u8], observer: &'a mut dyn FnMut(Field)) -> Self {
        Self { part, bytes, position: 0, observer }
    }

    #[cfg(feature = "inspect")]
    pub fn position(&self) -> usize {
        self.position
    }

    /// The next `N` bytes, which stay unread until [`Self::accept`].
    pub fn peek<const N: usize>(&self, name: &str) -> Result<[u8; N]> {
        self.bytes[self.position..].first_chunk().copied().ok_or_else(|| self.truncated(name, N))
    }

    /// Moves past a field of `len` bytes.
    pub fn accept(
        &mut self,
        name: &'static str,
        len: usize,
        number: Option<i64>,
        meaning: Option<&'static str>,
    ) {
        let range = self.position..self.position + len;
        self.position = range.end;
        (self.observer)(Field { name, range, number, meaning });
    }

    /// Takes all that is left, if anything is, as one field.
    pub fn take_rest(&mut self, name: &'static str) {
        if self.position < self.bytes.len() {
            self.accept(name, self.bytes.len() - self.position, None, None);
        }
    }

    /// Reads an Avro `int`. If it stands for an enum, `meanings` names its values from 0 up.
    pub fn int(&mut self, name: &'static str, meanings: &[&'static str]) -> Result<i32> {
        let (number, len) = self.peek_varint(name, i32::BITS)?;
        let meaning = usize::try_from(number).ok().and_then(|index| meanings.get(index));
        self.accept(name, len, Some(number), meaning.copied());
        Ok(number as i32)
    }

    /// Reads the index of an Avro union, and checks that it is one of `branches`.
    pub fn union_index(&mut self, name: &'static str, branches: &[&'static str]) -> Result<usize> {
        let (start, part, last) = (self.position, self.part, branches.len() - 1);
        let found = self.int(name, branches)?;
        usize::try_from(found).ok().filter(|&index| index <= last).ok_or_else(|| {
            corrupt(
                start,
                format_args!("expected the {part}'s {name} to be 0 to {last}, found {found}"),
            )
        })
    }

    /// The length or count before the field `name`. The observer does not see it.
    #[cfg(feature = "inspect")]
    pub fn length(&mut self, name: &str) -> Result<i64> {
        let (number, len) = self.peek_varint(name, i64::BITS)?;
        self.position += len;
        Ok(number)
    }

    /// A field of `len` bytes.
    #[cfg(feature = "inspect")]
    pub fn take(&mut self, name: &'static str, len: u64) -> Result<()> {
        let len = usize::try_from(len).unwrap_or(usize::MAX);
        if len > self.bytes.len() - self.position {
            return Err(self.truncated(name, len));
        }
        self.accept(name, len, None, None);
        Ok(())
    }

    /// An Avro `long`.
    pub fn long(&mut self, name: &'static str) -> Result<i64> {
        let (number, len) = self.peek_varint(name, i64::BITS)?;
        self.accept(name, len, Some(number), None);
        Ok(number)
    }

    /// A zigzag varint of at most `bits` bits, and its length.
    fn peek_varint(&self, name: &str, bits: u32) -> Result<(i64, usize)> {
        let rest = &self.bytes[self.position..];
        let mut zigzag = 0;
        for (index, &byte) in rest.iter().enumerate() {
            let shift = 7 * index as u32;
            // The last possible byte may hold only the bits that are left, so no continuation.
            if bits - shift < 7 && byte >> (bits - shift) != 0 {
                return Err(self.overlong(name, bits));
            }
            zigzag |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64), index + 1));
            }
        }
        Err(self.truncated(name, rest.len() + 1))
    }

    #[cold]
    fn truncated(&self, name: &str, needed: usize) -> Error {
        let (part, expected, found) =
            (self.part, self.position.saturating_add(needed), self.bytes.len());
        let message = format_args!(
            "the {part} is cut at its {name}: expected a length of at least {expected}, found {found}"
        );
        Error::new(ErrorCode::Truncated, message).at(self.position as u64)
    }

    #[cold]
    fn overlong(&self, name: &str, bits: u32) -> Error {
        let part = self.part;
        let message = format_args!(
            "expected a varint of at most {bits} bits as the {part}'s {name}, found a longer one"
        );
        corrupt(self.position, message)
    }
}

pub(super) fn corrupt(offset: usize, message: core::fmt::Arguments<'_>) -> Error {
    Error::new(ErrorCode::Corrupt, message).at(offset as u64)
}
