//! Reads the body of a `compress=1` reply that another program, such as curl, has fetched.

use super::head::Head;
use super::reply::{Expected, ReplyDecoder};
use super::statement::Kind;
use crate::Result;

/// Decompresses a reply without its status and headers, and fails if it ends in an exception.
///
/// With no tag to go by, a last row that reads just like an exception is taken for one.
#[derive(Debug)]
pub struct SavedReply(ReplyDecoder);

impl SavedReply {
    /// `max_output` is the most bytes in one block.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if `max_output` is out of range.
    pub fn new(max_output: usize) -> Result<Self> {
        let kind = Kind::Stream;
        let expected =
            Expected { kind, is_compressed: true, may_have_error_as_row: true, max_output };
        ReplyDecoder::new(Head::new(200, &[]), expected).map(Self)
    }

    /// Takes the next bytes of the reply.
    ///
    /// # Errors
    ///
    /// `LIMIT_EXCEEDED` if memory runs out.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        self.0.feed(chunk)
    }

    /// Notes that the input has ended.
    pub fn end(&mut self) {
        self.0.end(Ok(()));
    }

    /// The next rows. Call it until it gives none, after each feed and after the end.
    ///
    /// # Errors
    ///
    /// `SERVER_ERROR` with the server's message once the rows before it have been read, or the
    /// error of a damaged block.
    pub fn read(&mut self) -> Result<&[u8]> {
        match (self.0.decode(), &self.0.outcome) {
            (0, Some(Err(failure))) => Err(failure.error.clone()),
            (len, _) => Ok(self.0.take_rows(len)),
        }
    }
}
