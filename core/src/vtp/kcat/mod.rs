//! Splits the output of `kcat -J`, in chunks of any size, into records.

mod record;

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use memchr::memchr;

use super::Record;
use crate::{Error, ErrorCode, Result};

/// Room for a record of 5 MiB in which every byte needs a six-byte escape.
const MAX_LINE_LEN: usize = 32 << 20;
const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";
/// What kcat prints on standard error while it consumes. Under `2>&1` these land in the middle of
/// a record, because standard output is buffered.
const INTERRUPTIONS: [&[u8]; 3] = [END_OF_TOPIC, b"% Group ", ERROR];
const END_OF_TOPIC: &[u8] = b"% Reached end of topic ";
const ERROR: &[u8] = b"% ERROR: ";
/// How librdkafka's own log lines start at the levels from emergency to error.
const LOGGED_ERRORS: [&[u8]; 4] = [b"%0|", b"%1|", b"%2|", b"%3|"];
const MAX_QUOTED_CHARS: usize = 300;

/// A line that is neither blank nor one of kcat's status lines.
#[derive(Debug)]
pub struct Line<'a> {
    /// The line's number, from 1.
    pub number: u64,
    /// Its bytes in the dump, without the line feed.
    pub range: Range<u64>,
    /// The record, or why there is none. An error's offset counts from the start of the line.
    pub record: Result<Record<'a>>,
}

/// What kcat's status lines said about its run.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct KcatStatus {
    /// Whether kcat reached the end of a partition.
    pub reached_end: bool,
    /// The first error that kcat printed, without control characters.
    pub first_error: Option<String>,
    /// The line's number and the text of kcat's last error, unless kcat reached the end of a
    /// partition after it. Records may then be missing.
    pub final_error: Option<(u64, String)>,
}

impl KcatStatus {
    fn read(&mut self, number: u64, line: &[u8]) {
        let quoted = || {
            let text = String::from_utf8_lossy(line);
            text.chars().filter(|each| !each.is_control()).take(MAX_QUOTED_CHARS).collect()
        };
        if line.starts_with(END_OF_TOPIC) {
            (self.reached_end, self.final_error) = (true, None);
        } else if line.starts_with(ERROR) {
            self.first_error.get_or_insert_with(quoted);
            self.final_error = Some((number, quoted()));
        } else if LOGGED_ERRORS.iter().any(|level| line.starts_with(level)) {
            self.first_error.get_or_insert_with(quoted);
        }
    }
}

/// Splits the output of `kcat -J` into records. It holds at most one line in memory.
#[derive(Debug, Default)]
pub struct KcatReader {
    /// The line so far. It stops growing just past [`MAX_LINE_LEN`].
    line: Vec<u8>,
    /// How much of `line` came before an interruption.
    resumed_at: usize,
    /// How many lines and how many bytes of the dump come before `line`.
    line_start: (u64, u64),
    lines_read: u64,
    bytes_read: u64,
    /// The dump's first two bytes.
    signature: [u8; 2],
    unescaped: Vec<u8>,
    status: KcatStatus,
}

impl KcatReader {
    /// Hands `on_line` each line that `chunk` completes.
    ///
    /// # Errors
    ///
    /// `CORRUPT` if the dump is compressed or in UTF-16. A bad line is an error in its [`Line`].
    pub fn feed(&mut self, mut chunk: &[u8], on_line: &mut dyn FnMut(Line<'_>)) -> Result<()> {
        self.check_signature(chunk)?;
        while let Some(end) = memchr(b'\n', chunk) {
            self.append(&chunk[..end]);
            chunk = &chunk[end + 1..];
            let is_whole = !self.drop_interruption();
            if is_whole {
                self.emit(on_line);
            }
            self.lines_read += 1;
            self.bytes_read += 1;
            if is_whole {
                self.line_start = (self.lines_read, self.bytes_read);
            }
        }
        self.append(chunk);
        Ok(())
    }

    /// Hands over a last line that has no line feed, and returns what the status lines said.
    pub fn finish(mut self, on_line: &mut dyn FnMut(Line<'_>)) -> KcatStatus {
        self.emit(on_line);
        self.status
    }

    fn check_signature(&mut self, chunk: &[u8]) -> Result<()> {
        let unread = self.signature.iter_mut().skip(self.bytes_read.min(2) as usize);
        unread.zip(chunk).for_each(|(slot, &byte)| *slot = byte);
        let found = match self.signature {
            _ if self.bytes_read + (chunk.len() as u64) < 2 => return Ok(()),
            [0xff, 0xfe] | [0xfe, 0xff] | [b'{' | b'%', 0] | [0, b'{' | b'%'] => {
                "UTF-16, which has changed the binary keys and values: dump the topic again \
                 without PowerShell's redirection"
            }
            [0x1f, 0x8b] => "gzip: decompress it first",
            _ => return Ok(()),
        };
        let message = format_args!("expected the bytes that kcat -J prints, found {found}");
        Err(Error::new(ErrorCode::Corrupt, message).at(0))
    }

    fn append(&mut self, bytes: &[u8]) {
        let room = MAX_LINE_LEN + 1 - self.line.len();
        self.line.extend_from_slice(&bytes[..bytes.len().min(room)]);
        self.bytes_read += bytes.len() as u64;
    }

    /// Cuts a status message off the end of an unfinished record, and returns whether there was one.
    fn drop_interruption(&mut self) -> bool {
        let latest = &self.line[self.resumed_at..];
        if latest.trim_ascii_end().ends_with(b"}") || self.line.len() > MAX_LINE_LEN {
            return false;
        }
        let is_status =
            |&at: &usize| INTERRUPTIONS.iter().any(|text| latest[at..].starts_with(text));
        let Some(at) = (0..latest.len()).rfind(is_status) else { return false };
        if self.resumed_at == 0 && !content(&latest[..at]).starts_with(b"{") {
            return false;
        }
        self.status.read(self.lines_read + 1, &latest[at..]);
        self.resumed_at += at;
        self.line.truncate(self.resumed_at);
        true
    }

    fn emit(&mut self, on_line: &mut dyn FnMut(Line<'_>)) {
        let (lines_before, start) = self.line_start;
        let mut headers = Vec::new();
        let is_too_long = self.line.len() > MAX_LINE_LEN;
        if is_too_long || !matches!(content(&self.line), [] | [b'%', ..]) {
            let record = if is_too_long {
                let found = self.bytes_read - start;
                let message =
                    format_args!("expected a line of at most {MAX_LINE_LEN} bytes, found {found}");
                Err(Error::new(ErrorCode::LimitExceeded, message))
            } else {
                if self.line.starts_with(UTF8_BOM) {
                    self.line[..UTF8_BOM.len()].fill(b' ');
                }
                record::parse(&self.line, &mut self.unescaped, &mut headers)
            };
            on_line(Line { number: lines_before + 1, range: start..self.bytes_read, record });
        } else {
            self.status.read(lines_before + 1, content(&self.line));
        }
        self.line.clear();
        self.resumed_at = 0;
    }
}

/// A line from its first character on. Joined files may have a BOM on any line.
fn content(line: &[u8]) -> &[u8] {
    line.strip_prefix(UTF8_BOM).unwrap_or(line).trim_ascii_start()
}
