//! gzip, ZSTD or an LZ4 frame around a body.

use alloc::vec::Vec;

use crate::buffer;
use crate::codec::lz4_frame;
use crate::codec::zlib::{self, Stop, Wrapper};
use crate::codec::zstd::{self, Malformed};
use crate::inspect::formats::bytes::{GZIP_MAGIC, ZSTD_MAGIC};
use crate::inspect::formats::{self, Evidence, Grade, venice};
use crate::inspect::report::{Code, Finding};

/// Enough content to tell what it is.
const PROBE_LEN: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
    Lz4Frame,
}

/// As much as could be decompressed.
pub struct Unwrapped {
    pub content: Vec<u8>,
    stop: Stop,
    has_trailing_bytes: bool,
}

impl Compression {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        [Self::Gzip, Self::Zstd, Self::Lz4Frame]
            .into_iter()
            .find(|kind| bytes.starts_with(kind.magic()))
    }

    fn magic(self) -> &'static [u8] {
        match self {
            Self::Gzip => GZIP_MAGIC,
            Self::Zstd => ZSTD_MAGIC,
            Self::Lz4Frame => lz4_frame::MAGIC,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "ZSTD",
            Self::Lz4Frame => "LZ4 frame",
        }
    }

    /// Decompresses one member or frame after another, to at most `limit` bytes.
    pub fn decompress(self, mut rest: &[u8], limit: usize) -> Unwrapped {
        let (mut content, mut stop) = (Vec::new(), Stop::End);
        while stop == Stop::End && rest.starts_with(self.magic()) {
            let outcome = match self {
                Self::Gzip => gunzip(&mut rest, limit, &mut content),
                Self::Zstd => unzstd(&mut rest, limit, &mut content),
                Self::Lz4Frame => lz4_frame::decompress(&mut rest, limit, &mut content),
            };
            stop = outcome.err().unwrap_or(Stop::End);
        }
        Unwrapped { content, stop, has_trailing_bytes: !rest.is_empty() }
    }

    /// The start of the content. Only gzip can stop in the middle of a block or a frame.
    fn probe(self, bytes: &[u8]) -> Unwrapped {
        let limit = match self {
            Self::Gzip => PROBE_LEN,
            Self::Lz4Frame => 4 << 20,
            // Compressed blocks hardly shrink any further.
            Self::Zstd => bytes.len().saturating_mul(64).max(PROBE_LEN),
        };
        self.decompress(bytes, limit)
    }
}

impl Unwrapped {
    /// What is wrong with the layer itself.
    pub fn fault(&self, compression: Compression) -> Option<Finding> {
        let (code, state) = match self.stop {
            Stop::End if !self.has_trailing_bytes => return None,
            Stop::End => (Code::TrailingBytes, "has bytes after its end"),
            Stop::Cut => (Code::Truncated, "is cut short"),
            Stop::Checksum | Stop::Invalid(_) => (Code::Corrupt, "is damaged"),
            Stop::Limit | Stop::OutOfMemory => (Code::LimitExceeded, "holds more than the limit"),
        };
        Some(Finding::new(code, None, format_args!("The {} layer {state}.", compression.name())))
    }
}

fn gunzip(rest: &mut &[u8], limit: usize, out: &mut Vec<u8>) -> Result<(), Stop> {
    let room = limit - out.len();
    // Memory is taken in proportion to the input, so a small member must not be offered it all.
    let mut offered = room.min(PROBE_LEN);
    let mut member = zlib::inflate(rest, Wrapper::Gzip, offered);
    while member.stop == Stop::Limit && offered < room {
        offered = offered.saturating_mul(16).min(room);
        member = zlib::inflate(rest, Wrapper::Gzip, offered);
    }
    *rest = &rest[member.consumed..];
    if out.is_empty() {
        *out = member.content;
    } else {
        buffer::extend(out, &member.content).map_err(|_| Stop::OutOfMemory)?;
    }
    if member.stop == Stop::End { Ok(()) } else { Err(member.stop) }
}

/// Decodes all the frames in `rest` at once, with more room each time that they overflow.
fn unzstd(rest: &mut &[u8], limit: usize, out: &mut Vec<u8>) -> Result<(), Stop> {
    let frames = core::mem::take(rest);
    let most = zstd::max_decompressed_len(frames).ok_or(Stop::Cut)?.min(limit as u64) as usize;
    let mut room = frames.len().saturating_mul(8).min(most);
    loop {
        let mut fault = None;
        buffer::append(out, room, |room| {
            Ok(zstd::decompress(frames, room)
                .map_err(|cause| fault = Some(cause))
                .unwrap_or_default())
        })
        .map_err(|_| Stop::OutOfMemory)?;
        match fault {
            None => return Ok(()),
            Some(Malformed::Overflow) if room < most => room = room.saturating_mul(4).min(most),
            Some(Malformed::Overflow) => return Err(Stop::Limit),
            Some(Malformed::OutOfMemory) => return Err(Stop::OutOfMemory),
            Some(Malformed::Invalid(_)) => return Err(Stop::Invalid("not valid ZSTD")),
        }
    }
}

pub(super) fn evidence(bytes: &[u8]) -> Evidence {
    let Some(compression) = Compression::of(bytes) else { return Evidence::NONE };
    let start = compression.probe(bytes);
    match formats::evidence(&start.content).grade {
        // Only a magic number speaks for it, and it is not one of our formats.
        Grade::None => Evidence::new(Grade::Hinted, Evidence::MIN_BITS),
        _ if start.fault(compression).is_none() => Evidence::VALID,
        _ => Evidence::new(Grade::Likely, Evidence::CERTAIN_BITS),
    }
}

/// What `bytes` hold, if they are a compressed layer around one of our formats.
pub(super) fn unwrap(
    bytes: &[u8],
    max_output: usize,
    findings: &mut Vec<Finding>,
) -> Option<Vec<u8>> {
    let compression = Compression::of(bytes)?;
    let start = compression.probe(bytes).content;
    let is_dump = venice::is_dump(&start);
    if !is_dump && formats::evidence(&start).grade == Grade::None {
        return None;
    }
    // A dump is only ever a file, so no server is there to refuse it.
    if !is_dump {
        let (code, name) = match compression {
            Compression::Gzip => (Code::GzipWrapped, "gzip"),
            Compression::Zstd => (Code::FrameWrapped, "a ZSTD frame"),
            Compression::Lz4Frame => (Code::FrameWrapped, "an LZ4 frame"),
        };
        findings.push(Finding::new(code, Some(0), format_args!("The body is wrapped in {name}.")));
    }
    let unwrapped = compression.decompress(bytes, max_output);
    findings.extend(unwrapped.fault(compression));
    Some(unwrapped.content)
}
