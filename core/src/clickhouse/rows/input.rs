//! A cursor over bytes that trusts none of the lengths in them.

use alloc::vec::Vec;
use core::fmt::Display;

use crate::{Error, ErrorCode, Result};

/// Twice the depth of a type, because a Dynamic value brings a whole type of its own.
const MAX_NESTING: usize = 200;

/// Some values take memory but no input: the placeholder under a NULL in RowBinary, an empty
/// tuple, an empty JSON object. A block may have this many bytes of them, and more in proportion
/// to its input.
pub(super) const FILLER_ALLOWANCE: usize = 4 << 20;
const FILLER_PER_BYTE: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Input<'a> {
    data: &'a [u8],
    at: usize,
    /// The offset of `data` in the whole stream.
    base: u64,
    depth: usize,
    /// The filler bytes so far.
    pub(super) filler: usize,
    /// After a `TRUNCATED` error, the least length of `data` with which the read could succeed.
    pub(super) needed: Option<usize>,
}

impl<'a> Input<'a> {
    pub(super) fn new(data: &'a [u8], base: u64) -> Self {
        Self { data, at: 0, base, depth: 0, filler: 0, needed: None }
    }

    pub(super) fn offset(&self) -> u64 {
        self.base + self.at as u64
    }

    pub(super) fn consumed(&self) -> usize {
        self.at
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        &self.data[self.at..]
    }

    #[cold]
    pub(super) fn corrupt(&self, message: impl Display) -> Error {
        Error::new(ErrorCode::Corrupt, message).at(self.offset())
    }

    /// Checks that `len` more bytes are there, without taking them.
    #[inline]
    pub(super) fn require(&mut self, len: usize) -> Result<()> {
        if len <= self.data.len() - self.at { Ok(()) } else { Err(self.truncated(len)) }
    }

    #[cold]
    fn truncated(&mut self, len: usize) -> Error {
        self.needed = Some(self.at.saturating_add(len));
        let left = self.rest().len();
        let message =
            format_args!("the data ends early: {len} more bytes are due, but {left} follow");
        Error::new(ErrorCode::Truncated, message).at(self.offset())
    }

    #[inline]
    pub(super) fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.require(len)?;
        self.at += len;
        Ok(&self.data[self.at - len..self.at])
    }

    /// Takes `count` values of `width` bytes each.
    pub(super) fn take_values(&mut self, count: usize, width: usize) -> Result<&'a [u8]> {
        self.take(count.saturating_mul(width))
    }

    #[inline]
    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        bytes.copy_from_slice(self.take(N)?);
        Ok(bytes)
    }

    #[inline]
    pub(super) fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    pub(super) fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    #[inline]
    pub(super) fn varint(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 && (shift < 63 || byte < 2) {
                return Ok(value);
            }
        }
        Err(self.corrupt("a length has more than 64 bits"))
    }

    /// A varint that counts something. A count beyond `usize` fails later, for lack of input.
    #[inline]
    pub(super) fn count(&mut self) -> Result<usize> {
        Ok(self.varint()?.try_into().unwrap_or(usize::MAX))
    }

    /// Bytes after their length.
    #[inline]
    pub(super) fn string(&mut self) -> Result<&'a [u8]> {
        let len = self.count()?;
        self.take(len)
    }

    /// A name after its length.
    pub(super) fn text(&mut self) -> Result<&'a str> {
        let start = self.offset();
        str::from_utf8(self.string()?).map_err(|_| self.corrupt("a name is not UTF-8").at(start))
    }

    /// Items after their count. Each must take at least one byte.
    pub(super) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let count = self.count()?;
        self.require(count)?;
        (0..count).map(|_| item(self)).collect()
    }

    /// Runs `read` one level further down.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            let message = format_args!("a value is nested more than {MAX_NESTING} levels deep");
            return Err(Error::new(ErrorCode::LimitExceeded, message).at(self.offset()));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Runs `read` on the next string, which it must use up.
    pub(super) fn inside_string<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let len = self.string()?.len();
        let mut inner = Self { data: &self.data[..self.at], at: self.at - len, ..self.clone() };
        let result = read(&mut inner);
        self.filler = inner.filler;
        if inner.needed.is_some() || result.is_ok() && !inner.rest().is_empty() {
            return Err(inner.corrupt("a Dynamic value is not as long as it declares"));
        }
        result
    }

    /// The filler beyond the share that the input so far has earned.
    pub(super) fn uncovered_filler(&self) -> usize {
        self.filler.saturating_sub(self.at.saturating_mul(FILLER_PER_BYTE))
    }

    /// Accounts for `len` bytes of memory that no input stands for.
    pub(super) fn add_filler(&mut self, len: usize) -> Result<()> {
        self.filler = self.filler.saturating_add(len);
        if self.uncovered_filler() <= FILLER_ALLOWANCE {
            return Ok(());
        }
        let message = "the data claims far more empty values than its size makes likely";
        Err(Error::new(ErrorCode::LimitExceeded, message).at(self.offset()))
    }
}
