//! What can be wrong with a body, and how to fix it.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Write};

use serde::{Serialize, Serializer};

use super::words::Grouped;
use crate::{Error, ErrorCode};

/// One mistake, where it is, and its fix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The kind of mistake.
    pub code: Code,
    /// Whether the body is still usable.
    pub severity: Severity,
    /// Where in the body it is, if it has a place.
    pub offset: Option<u64>,
    /// What is wrong, in a sentence.
    pub message: String,
    /// What to do about it.
    pub hint: &'static str,
    /// In the report on a part, the file that it is about. `offset` then counts in that file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// How many bytes at the end of `message` are details that a verdict leaves out.
    #[serde(skip)]
    pub(crate) detail_len: usize,
}

/// How bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// A server would refuse the body, or it cannot be read.
    Error,
    /// Some readers take the body and others do not.
    Warning,
}

macro_rules! codes {
    ($($variant:ident $name:literal $hint:literal)*) => {
        /// The kind of a finding. Programs should branch on this and not on the message.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = concat!("`", $name, "`. ", $hint)] $variant,)*
        }

        impl Code {
            const TEXTS: &[(&str, &str)] = &[$(($name, $hint),)*];
        }
    };
}

codes! {
    HalvesSwapped "HALVES_SWAPPED"
        "Write Uint128Low64, then Uint128High64, each little-endian. In Python, hash >> 64 is first."
    Cityhash11 "CITYHASH_1_1"
        "Use CityHash128 v1.0.2. Most libraries give 1.1, whose results differ."
    ZeroChecksum "ZERO_CHECKSUM"
        "Fill in the CityHash128 v1.0.2 of the block from its method byte to its end."
    BitFlip "BIT_FLIP"
        "The writer is right. Send the body again, and suspect the memory, disk or network."
    ChecksumMismatch "CHECKSUM_MISMATCH"
        "Compare with the sender's copy, and check that nothing on the way treats it as text."
    SizeExcludesHeader "SIZE_EXCLUDES_HEADER"
        "Add 9 to the compressed size: it counts the method byte and both sizes too."
    Lz4SizePrefix "LZ4_SIZE_PREFIX"
        "Write a bare LZ4 block: store_size=False in python-lz4, block::compress in lz4_flex."
    Lz4Frame "LZ4_FRAME"
        "Call the LZ4 library's block function, not its frame or stream one."
    EmptyBlock "EMPTY_BLOCK"
        "Write no block when there is no data. An empty body is fine."
    MixedMethods "MIXED_METHODS"
        "Use one method for a whole request, even where the data does not shrink."
    PlainPrefix "PLAIN_PREFIX"
        "Start the body with a block. Put the query in the URL, or compress it with the data."
    GzipWrapped "GZIP_WRAPPED"
        "Take the gzip layer off, or announce it with Content-Encoding: gzip."
    ServerException "SERVER_EXCEPTION"
        "The query failed, whatever the HTTP status said. Discard the rows before the exception."
    UnsupportedMethod "UNSUPPORTED_METHOD"
        "Over HTTP, use 0x82 (LZ4), 0x90 (ZSTD) or 0x02 (NONE)."
    MissingLength "MISSING_LENGTH"
        "Put the content's length before the stream, as 4 little-endian bytes."
    BigEndianLength "BIG_ENDIAN_LENGTH"
        "Write it little-endian: \"<I\" in Python, writeUInt32LE in Node, LITTLE_ENDIAN in Java."
    RawDeflate "RAW_DEFLATE"
        "Write a zlib stream: zlib.compress in Python, zlib.deflateSync in Node."
    LengthMismatch "LENGTH_MISMATCH"
        "Declare the length of the uncompressed data, in bytes and not in characters."
    Truncated "TRUNCATED"
        "Get the whole of it again, and look for a size limit or a missing flush on its way."
    TrailingBytes "TRAILING_BYTES"
        "Send the bytes alone: look for a print, an echo or a buffer that is longer than its data."
    Corrupt "CORRUPT"
        "Compare with the sender's copy: if they are equal, the writer is at fault."
    MissingFlavour "MISSING_FLAVOUR"
        "Vitess needs \"MySQL56/\" or \"MariaDB/\" before the set."
    BadRecord "BAD_RECORD"
        "Check that this is a Venice topic, dumped with kcat -J straight into a file."
    OutOfOrder "OUT_OF_ORDER"
        "Dump each partition once, in one run."
    MalformedHeader "MALFORMED_HEADER"
        "The vtp header must hold the envelope's Avro schema as JSON."
    ConflictingHeader "CONFLICTING_HEADER"
        "A reader keeps the first schema it sees for a version. Find the writer that differs."
    MissingHeader "MISSING_HEADER"
        "Unless every reader knows this version, set the emission mode to SOS_ONLY or SOS_AND_HB."
    CharsetDamage "CHARSET_DAMAGE"
        "Keep the value in a binary column or file and read it as bytes. To copy it, print hex."
    IncompletePaste "INCOMPLETE_PASTE"
        "Print all of it as hex: HEX(column), data.hex() or buffer.toString(\"hex\")."
    SeveralValues "SEVERAL_VALUES"
        "Look at each value in the list, or select one row and one column."
    WrongSpelling "WRONG_SPELLING"
        "Name another spelling, or none to have it detected."
    LimitExceeded "LIMIT_EXCEEDED"
        "Inspect a smaller part. Outside the page, you can also raise max_output (maxOutput, --max-output)."
    EmptyInput "EMPTY_INPUT"
        "An empty ClickHouse body, MySQL value or Vitess position is valid, and holds nothing."
    UnknownFormat "UNKNOWN_FORMAT"
        "If this is a paste, name its spelling, or print the value again as hex."
    FieldOrder "FIELD_ORDER"
        "After the checksum, write the method byte, then the compressed size, then the raw size."
    FrameWrapped "FRAME_WRAPPED"
        "Take the outer layer off, or announce it with Content-Encoding: lz4 or zstd."
    NotCompressed "NOT_COMPRESSED"
        "For blocks, put compress=1 in the URL for the reply, or decompress=1 for the request."
    NotExamined "NOT_EXAMINED"
        "If that part holds a value too, inspect it on its own."
    MissingDecompress "MISSING_DECOMPRESS"
        "Add decompress=1 to the URL."
    HttpError "HTTP_ERROR"
        "The answer is not ClickHouse's own. Look at the proxy or load balancer in front of it."
    BadRow "BAD_ROW"
        "Compare what the writer sends with the table's columns: their order, number and types."
    ZeroFill "ZERO_FILL"
        "What stood there is lost. On disk, the usual causes are a power loss before the data was synced, a failing disk and a file system's repair. In a program, it is a buffer that was not filled."
    MissingFile "MISSING_FILE"
        "Restore the part from a replica or a backup. If it was copied, copy its whole folder again."
    UnexpectedFile "UNEXPECTED_FILE"
        "The server did not write it with this part. Find out what did, and move it out of the folder."
    UnreadableFile "UNREADABLE_FILE"
        "Check its owner and permissions, and look in the kernel's log for errors of the disk."
    UnknownVersion "UNKNOWN_VERSION"
        "Use a later tightwire, or let the server that wrote it run CHECK TABLE."
    ColumnMismatch "COLUMN_MISMATCH"
        "Send the table's own names and types: a conversion can change values without an error."
}

impl Code {
    /// The name that Python, JavaScript and the command line show.
    pub fn as_str(self) -> &'static str {
        Self::TEXTS[self as usize].0
    }

    /// The hint that a finding has unless it is given a more particular one.
    pub(crate) fn hint(self) -> &'static str {
        Self::TEXTS[self as usize].1
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl From<ErrorCode> for Code {
    fn from(code: ErrorCode) -> Self {
        match code {
            ErrorCode::Truncated => Self::Truncated,
            ErrorCode::ChecksumMismatch => Self::ChecksumMismatch,
            ErrorCode::UnsupportedMethod => Self::UnsupportedMethod,
            ErrorCode::LengthMismatch => Self::LengthMismatch,
            ErrorCode::LimitExceeded => Self::LimitExceeded,
            _ => Self::Corrupt,
        }
    }
}

impl Finding {
    /// Whether this is an error rather than a warning.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(crate) fn new(code: Code, offset: Option<usize>, message: fmt::Arguments<'_>) -> Self {
        Self {
            code,
            severity: Severity::Error,
            offset: offset.map(|offset| offset as u64),
            message: message.to_string(),
            hint: code.hint(),
            file: None,
            detail_len: 0,
        }
    }

    /// A finding for the error that a format's own reader gave about `subject`.
    pub(crate) fn from_error(subject: &str, error: &Error) -> Self {
        let message = format_args!("{subject} cannot be read: {}.", error.message());
        Self { offset: error.offset(), ..Self::new(error.code().into(), None, message) }
    }

    /// Appends a sentence to the message.
    pub(crate) fn add_detail(&mut self, detail: fmt::Arguments<'_>) {
        let len = self.message.len();
        let _ = write!(self.message, " {detail}");
        self.detail_len += self.message.len() - len;
    }

    /// The message without its details.
    pub(crate) fn headline(&self) -> &str {
        let len = self.message.len().saturating_sub(self.detail_len);
        self.message.get(..len).unwrap_or(&self.message)
    }

    pub(crate) fn with_hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }

    pub(crate) fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }
}

/// Prints as `CODE: message hint`.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} {}", self.code.as_str(), self.message, self.hint)
    }
}

impl core::error::Error for Finding {}

/// A writer's mistake is usually in every block, so only this many of each code are listed.
const MAX_PER_CODE: u64 = 5;

/// The findings so far.
pub(crate) struct Findings {
    listed: Vec<Finding>,
    counts: [u64; Code::TEXTS.len()],
}

impl Default for Findings {
    fn default() -> Self {
        Self { listed: Vec::new(), counts: [0; Code::TEXTS.len()] }
    }
}

impl Findings {
    /// Adds an error and returns it. Past the limit for its code, it is only counted.
    pub fn add(
        &mut self,
        code: Code,
        offset: usize,
        message: fmt::Arguments<'_>,
    ) -> Option<&mut Finding> {
        self.counts[code as usize] += 1;
        if self.counts[code as usize] > MAX_PER_CODE {
            return None;
        }
        self.listed.push(Finding::new(code, Some(offset), message));
        self.listed.last_mut()
    }

    pub fn push(&mut self, finding: Finding) {
        if self.counts[finding.code as usize] < MAX_PER_CODE {
            self.counts[finding.code as usize] += 1;
            self.listed.push(finding);
        } else {
            self.count_unlisted(finding.code, 1);
        }
    }

    pub fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        findings.into_iter().for_each(|finding| self.push(finding));
    }

    pub fn has(&self, code: Code) -> bool {
        self.counts[code as usize] > 0
    }

    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    /// Whether one more finding with this code would only be counted.
    pub fn is_full(&self, code: Code) -> bool {
        self.counts[code as usize] >= MAX_PER_CODE
    }

    pub fn listed_mut(&mut self) -> &mut [Finding] {
        &mut self.listed
    }

    pub fn count_unlisted(&mut self, code: Code, count: u64) {
        self.counts[code as usize] += count;
    }

    pub fn into_list(mut self) -> Vec<Finding> {
        for finding in self.listed.iter_mut().rev() {
            let count = core::mem::take(&mut self.counts[finding.code as usize]);
            if let unlisted @ 1.. = count.saturating_sub(MAX_PER_CODE) {
                finding.add_detail(format_args!("Not listed: {} more like it.", Grouped(unlisted)));
            }
        }
        self.listed
    }
}
