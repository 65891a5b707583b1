//! Reads the fields of a part's small files, binary or text.

/// Why a file cannot be parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    #[error("its format has the unknown version {0}")]
    Version(u32),
    #[error("{0}")]
    Damaged(&'static str),
}

pub(super) type Parsed<T> = Result<T, Malformed>;

pub(super) const CUT: Malformed = Malformed::Damaged("it ends too early");

/// The bytes that are still to be read.
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, len: u64) -> Parsed<&'a [u8]> {
        usize::try_from(len).ok().and_then(|len| self.0.split_off(..len)).ok_or(CUT)
    }

    pub fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        self.take(N as u64)?.try_into().map_err(|_| CUT)
    }

    pub fn byte(&mut self) -> Parsed<u8> {
        self.0.split_off_first().copied().ok_or(CUT)
    }

    pub fn u64(&mut self) -> Parsed<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn varint(&mut self) -> Parsed<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Malformed::Damaged("a number in it is too long"))
    }

    /// A file's name, after its length.
    pub fn name(&mut self) -> Parsed<&'a str> {
        let len = self.varint()?;
        as_name(self.take(len)?)
    }

    pub fn expect(&mut self, text: &[u8]) -> Parsed<()> {
        match self.0.strip_prefix(text) {
            Some(rest) => self.0 = rest,
            None if text.starts_with(self.0) => return Err(CUT),
            None => return Err(Malformed::Damaged("its text is not what the server writes")),
        }
        Ok(())
    }

    pub fn decimal(&mut self) -> Parsed<u64> {
        let len = self.0.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let digits = str::from_utf8(self.take(len as u64)?).unwrap_or_default();
        digits.parse().map_err(|_| Malformed::Damaged("it lacks a number where one belongs"))
    }

    /// The text before the next line break, which is skipped too.
    pub fn line(&mut self) -> Parsed<&'a [u8]> {
        let len = memchr::memchr(b'\n', self.0).ok_or(CUT)?;
        Ok(&self.take(len as u64 + 1)?[..len])
    }

    /// The number in a first line such as `columns format version: 1`.
    pub fn version(&mut self, before: &[u8]) -> Parsed<u32> {
        self.expect(before)?;
        let version = self.decimal()?;
        self.expect(b"\n")?;
        Ok(version.try_into().unwrap_or(u32::MAX))
    }

    pub fn end(&self) -> Parsed<()> {
        if self.0.is_empty() { Ok(()) } else { Err(Malformed::Damaged("it goes on after its end")) }
    }
}

pub(super) fn as_name(bytes: &[u8]) -> Parsed<&str> {
    let name = str::from_utf8(bytes).ok().filter(|name| !name.is_empty());
    name.ok_or(Malformed::Damaged("a name in it is empty or is not text"))
}
