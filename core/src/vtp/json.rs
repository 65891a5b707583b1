//! A JSON scanner over bytes.
//!
//! The strings of a `kcat -J` dump hold raw bytes, and `\u00e9` there stands for the one byte E9.
//! serde_json would read it as a character of two bytes.

use super::field::corrupt;
use crate::{Error, ErrorCode, Result};

/// The scanner recurses, so deeper nesting could overflow the stack.
const MAX_DEPTH: usize = 128;

pub(super) struct Json<'a> {
    text: &'a [u8],
    position: usize,
    depth: usize,
}

impl<'a> Json<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, position: 0, depth: 0 }
    }

    /// The first byte of the next token.
    pub fn peek(&mut self) -> Option<u8> {
        while matches!(self.text.get(self.position), Some(b' ' | b'\t' | b'\r' | b'\n')) {
            self.position += 1;
        }
        self.text.get(self.position).copied()
    }

    /// Moves past `token` if it is next.
    pub fn eat(&mut self, token: &str) -> bool {
        self.peek();
        let is_next = self.text[self.position..].starts_with(token.as_bytes());
        if is_next {
            self.position += token.len();
        }
        is_next
    }

    fn expect(&mut self, token: &str, what: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(what)) }
    }

    pub fn end(&mut self, what: &str) -> Result<()> {
        self.peek().map_or(Ok(()), |_| Err(self.unexpected(what)))
    }

    /// A string as it is written, without its quotes. Its escapes have been checked.
    pub fn string(&mut self) -> Result<&'a [u8]> {
        self.expect("\"", "a string")?;
        let start = self.position;
        loop {
            self.position += match self.text[self.position..] {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => {
                    6
                }
                [b'\\', ..] => return Err(self.unexpected("a whole JSON escape")),
                [0x20..=0xff, ..] => 1,
                _ => return Err(self.unexpected("the rest of a string")),
            };
        }
        self.position += 1;
        Ok(&self.text[start..self.position - 1])
    }

    /// A whole number from 0 to `max`.
    pub fn whole_number(&mut self, max: i64) -> Result<i64> {
        self.peek();
        let start = self.position;
        self.digits("a whole number of 0 or more")?;
        let append = |n: i64, digit: &u8| n.checked_mul(10)?.checked_add((digit - b'0').into());
        let number = self.text[start..self.position].iter().try_fold(0, append);
        number.filter(|&number| number <= max).ok_or_else(|| {
            corrupt(start, format_args!("expected a number of at most {max}, found a larger one"))
        })
    }

    /// Reads an object. `member` is called with each name, and must read that member's value.
    pub fn object(
        &mut self,
        member: &mut dyn FnMut(&mut Self, &'a [u8]) -> Result<()>,
    ) -> Result<()> {
        self.expect("{", "a JSON object")?;
        self.list("}", "',' or '}'", &mut |json| {
            let name = json.string()?;
            json.expect(":", "':'")?;
            member(json, name)
        })
    }

    /// Calls `item` to read each item.
    pub fn array(&mut self, item: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.expect("[", "a JSON array")?;
        self.list("]", "',' or ']'", item)
    }

    fn list(
        &mut self,
        close: &str,
        what_follows: &str,
        item: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.depth == MAX_DEPTH {
            let message = format_args!("expected JSON at most {MAX_DEPTH} levels deep, found more");
            return Err(Error::new(ErrorCode::LimitExceeded, message).at(self.position as u64));
        }
        if self.eat(close) {
            return Ok(());
        }
        self.depth += 1;
        item(self)?;
        while self.eat(",") {
            item(self)?;
        }
        self.depth -= 1;
        self.expect(close, what_follows)
    }

    /// Moves past any value.
    pub fn skip(&mut self) -> Result<()> {
        match self.peek() {
            Some(b'"') => self.string().map(drop),
            Some(b'{') => self.object(&mut |json, _| json.skip()),
            Some(b'[') => self.array(&mut Self::skip),
            Some(b'-' | b'0'..=b'9') => self.skip_number(),
            _ if self.eat("null") || self.eat("true") || self.eat("false") => Ok(()),
            _ => Err(self.unexpected("a JSON value")),
        }
    }

    fn skip_number(&mut self) -> Result<()> {
        self.eat_one_of(b"-");
        self.digits("a digit")?;
        if self.eat_one_of(b".") {
            self.digits("a digit")?;
        }
        if self.eat_one_of(b"eE") {
            self.eat_one_of(b"+-");
            self.digits("a digit")?;
        }
        Ok(())
    }

    fn eat_one_of(&mut self, bytes: &[u8]) -> bool {
        let is_next = self.text.get(self.position).is_some_and(|byte| bytes.contains(byte));
        self.position += usize::from(is_next);
        is_next
    }

    fn digits(&mut self, what: &str) -> Result<()> {
        let len = self.text[self.position..].iter().take_while(|b| b.is_ascii_digit()).count();
        self.position += len;
        if len == 0 { Err(self.unexpected(what)) } else { Ok(()) }
    }

    /// The error for an object that has just ended without the member `name`.
    #[cold]
    pub fn missing_member(&self, name: &str) -> Error {
        let message = format_args!("expected a member \"{name}\", found an object without one");
        corrupt(self.position.saturating_sub(1), message)
    }

    #[cold]
    pub fn unexpected(&self, what: &str) -> Error {
        let at = self.position;
        match self.text.get(at) {
            Some(&byte @ b' '..=b'~') => {
                corrupt(at, format_args!("expected {what}, found '{}'", char::from(byte)))
            }
            Some(byte) => corrupt(at, format_args!("expected {what}, found the byte {byte:#04x}")),
            None => {
                Error::new(ErrorCode::Truncated, format_args!("expected {what}, found the end"))
                    .at(at as u64)
            }
        }
    }
}
