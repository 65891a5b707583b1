//! Checks one file of any size, a piece at a time.
//!
//! # Theory of operation
//!
//! The caller reads the piece that [`Scan::wanted`] names, and feeds it. The scan hashes the file, and
//! looks as far into its blocks as its [`Depth`] says. A block that is cut by the end of a piece
//! starts the next piece, so the scan keeps no input.
//!
//! At a bad block the scan opens a [`Span`], and tries each later byte as the start of a block
//! until a checksum matches. It does not ask why the block is bad: that needs the whole span.
//!
//! A damaged header may claim a gigabyte. So before the scan asks for a very long block, it looks
//! whether another header, or the end of the file, follows that block.

use alloc::vec::Vec;
use core::ops::Range;

use super::hash::{Digest, FileHasher};
use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::layout::{Block, HEADER_LEN, Header, METHOD_AT};
use crate::{ErrorCode, buffer};

const PIECE_LEN: usize = 1 << 20;
/// The longest block that is read on its header's word alone. The server's default is 1 MiB.
const MAX_USUAL_BLOCK: usize = 4 << 20;
/// Later damage is added to the last span, along with the valid blocks before it.
const MAX_SPANS: usize = 4096;
const MAX_BLOCK_STARTS: usize = 1 << 18;
/// How many bytes a search may hash in vain for each byte that it passes.
const SEARCH_EFFORT: u64 = 16;

/// Bytes that hold no valid block: from a bad block to the next valid one, or to the end.
#[derive(Clone)]
pub struct Span {
    pub bytes: Range<u64>,
    pub valid_blocks_before: u64,
    /// Its longest run of zeros.
    pub zeros: Range<u64>,
}

/// How far a scan looks into a file.
#[derive(Clone, Copy)]
pub enum Depth {
    /// It only hashes the file, which need not consist of blocks.
    Bytes,
    /// It verifies each block's checksum too.
    Blocks,
    /// It also decodes each block of up to `max_output` bytes, and hashes the content.
    Content { max_output: usize },
}

pub struct Scan {
    size: u64,
    depth: Depth,
    /// Where the next block should start.
    at: u64,
    /// The length of the block at `at`, if the last piece ended inside it.
    block_len: usize,
    /// Whether the next piece is the header after that block.
    looks_ahead: bool,
    is_searching: bool,
    search_budget: u64,
    /// Where the run of zeros starts that ends at `at`.
    zeros_start: u64,
    stored: FileHasher,
    content: FileHasher,
    decoded: Vec<u8>,
    pub blocks: u64,
    /// Where the first valid blocks start.
    pub block_starts: Vec<u64>,
    pub spans: Vec<Span>,
    /// Whether a block with a right checksum was too large to decode, or of a codec that we only name.
    pub has_undecoded_block: bool,
}

/// What starts at some byte.
enum Found {
    Block(usize),
    /// A header whose block is this long, which is more than the piece has left.
    Cut(usize),
    Damage,
}

impl Scan {
    pub fn new(size: u64, depth: Depth) -> Self {
        Self {
            size,
            depth,
            at: 0,
            block_len: 0,
            looks_ahead: false,
            is_searching: false,
            search_budget: SEARCH_EFFORT * MAX_USUAL_BLOCK as u64,
            zeros_start: 0,
            stored: FileHasher::new(),
            content: FileHasher::new(),
            decoded: Vec::new(),
            blocks: 0,
            block_starts: Vec::new(),
            spans: Vec::new(),
            has_undecoded_block: false,
        }
    }

    /// How many bytes are done.
    pub fn position(&self) -> u64 {
        self.at
    }

    /// The digests of the file and of its content. They count only if no span was found.
    pub fn digests(&self) -> (Digest, Digest) {
        (self.stored.digest(), self.content.digest())
    }

    /// The offset and the length of the next piece.
    pub fn wanted(&self) -> Option<(u64, usize)> {
        let (offset, len) = match self.block_len {
            len if self.looks_ahead => (self.at + len as u64, HEADER_LEN),
            // Reading far past a long block would only read much of the next one twice.
            len if len >= PIECE_LEN / 4 && !self.is_searching => (self.at, len + HEADER_LEN),
            len => (self.at, PIECE_LEN.max(len)),
        };
        (offset < self.size).then(|| (offset, (self.size - offset).min(len as u64) as usize))
    }

    /// Takes the piece that was wanted.
    pub fn feed(&mut self, piece: &[u8]) {
        if core::mem::take(&mut self.looks_ahead) {
            if !Header::parse(piece).is_ok_and(is_plausible) {
                self.block_len = 0;
                self.open_span();
                self.skip(&[0xFF]);
            }
            return;
        }
        if self.spans.is_empty() {
            let hashed = (self.stored.size() - self.at) as usize;
            self.stored.update(piece.get(hashed..).unwrap_or_default());
        }
        match self.depth {
            Depth::Bytes => self.at += piece.len() as u64,
            _ => self.walk(piece),
        }
        if self.at == self.size {
            self.decoded = Vec::new();
        }
    }

    fn walk(&mut self, mut rest: &[u8]) {
        let ends_file = self.at + rest.len() as u64 == self.size;
        let mut is_paid_for = core::mem::take(&mut self.block_len) > 0;
        while rest.len() >= if ends_file { 1 } else { HEADER_LEN } {
            let len = match self.examine(rest, core::mem::take(&mut is_paid_for)) {
                Found::Block(len) => {
                    if self.block_starts.len() < MAX_BLOCK_STARTS {
                        self.block_starts.push(self.at);
                    }
                    self.at += len as u64;
                    (self.zeros_start, self.is_searching) = (self.at, false);
                    self.blocks += 1;
                    len
                }
                Found::Cut(len) => {
                    let has_room_for_header = self.size - self.at >= (len + HEADER_LEN) as u64;
                    self.looks_ahead = len > MAX_USUAL_BLOCK && has_room_for_header;
                    self.block_len = len;
                    return;
                }
                Found::Damage => {
                    self.open_span();
                    let methods = rest.get(METHOD_AT + 1..).unwrap_or_default();
                    let next = methods.iter().position(|&byte| Codec::from_byte(byte).is_some());
                    let len = 1 + next.unwrap_or(methods.len());
                    self.skip(&rest[..len]);
                    len
                }
            };
            rest = &rest[len..];
        }
    }

    fn examine(&mut self, rest: &[u8], is_paid_for: bool) -> Found {
        let Ok(header) = Header::parse(rest) else { return Found::Damage };
        let len = header.block_len();
        if len as u64 > self.size - self.at {
            return Found::Damage;
        }
        if self.is_searching && !is_paid_for {
            let budget = self.search_budget.checked_sub(len as u64);
            match budget.filter(|_| is_plausible(header)) {
                Some(budget) => self.search_budget = budget,
                None => return Found::Damage,
            }
        }
        let Some(bytes) = rest.get(..len) else { return Found::Cut(len) };
        let block = Block { header, bytes };
        if block.verify_checksum().is_err() {
            return Found::Damage;
        }
        if self.is_searching {
            self.search_budget += len as u64;
        }
        let Depth::Content { max_output } = self.depth else { return Found::Block(len) };
        if self.decode(&block, max_output) { Found::Block(len) } else { Found::Damage }
    }

    /// Hashes the block's content. Returns false if its payload is malformed.
    fn decode(&mut self, block: &Block<'_>, max_output: usize) -> bool {
        let mut outcome = block.verify_raw_len();
        if outcome.is_ok() {
            self.decoded.clear();
            let is_decoded = block.header.raw_len <= max_output
                && buffer::append(&mut self.decoded, block.header.raw_len, |room| {
                    Ok(block.decode(room).map_err(|fault| outcome = Err(fault)).unwrap_or_default())
                })
                .is_ok();
            self.has_undecoded_block |= !is_decoded;
            self.content.update(&self.decoded);
        }
        let Err(fault) = outcome else { return true };
        let is_our_limit =
            matches!(fault.code(), ErrorCode::UnsupportedMethod | ErrorCode::LimitExceeded);
        self.has_undecoded_block |= is_our_limit;
        is_our_limit
    }

    fn open_span(&mut self) {
        if !self.is_searching && self.spans.len() < MAX_SPANS {
            let bytes = self.at..self.at;
            self.spans.push(Span { zeros: bytes.clone(), bytes, valid_blocks_before: self.blocks });
        }
        self.is_searching = true;
    }

    /// Adds the next bytes of the file to the open span.
    fn skip(&mut self, bytes: &[u8]) {
        let Some(span) = self.spans.last_mut() else { return };
        for &byte in bytes {
            self.at += 1;
            if byte != 0 {
                self.zeros_start = self.at;
            } else if self.at - self.zeros_start > span.zeros.end - span.zeros.start {
                span.zeros = self.zeros_start..self.at;
            }
        }
        self.search_budget += SEARCH_EFFORT * bytes.len() as u64;
        span.bytes.end = self.at;
    }
}

/// Whether the sizes are such as a server writes. Few runs of other bytes pass this.
fn is_plausible(Header { method, payload_len, raw_len }: Header) -> bool {
    const MAX_RAW_LEN: usize = 256 << 20;
    (1..=MAX_RAW_LEN).contains(&raw_len)
        && payload_len as u64 <= method.max_payload_len(raw_len as u64)
        && (method != Codec::None || payload_len == raw_len)
}
