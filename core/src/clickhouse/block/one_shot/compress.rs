//! Compresses a whole body.

use alloc::vec::Vec;

use crate::buffer::{self, Uninit};
use crate::clickhouse::block::cancel::{self, ShouldCancel};
use crate::clickhouse::block::{CompressOptions, layout};
use crate::codec::lz4;
use crate::{Result, parallel};

/// Compresses `data` into a body of blocks. Empty data gives an empty body.
///
/// # Errors
///
/// `INVALID_ARGUMENT` if an option is out of range. `LIMIT_EXCEEDED` if memory runs out, or if a
/// block grows past the format's 1 GiB.
pub fn compress(data: &[u8], options: &CompressOptions) -> Result<Vec<u8>> {
    let mut body = Encoded::new(data, options)?.into_vec()?;
    // Shrink only for a real saving. glibc maps fresh pages for any large request that exceeds the
    // last size freed, so shrinking makes the next call's allocation slow.
    if body.len() < body.capacity() / 8 * 7 {
        body.shrink_to_fit();
    }
    Ok(body)
}

/// As [`compress`], but appends the body to `out`. On one thread, the blocks are written in place,
/// so a vector that is reused needs no new memory.
///
/// # Errors
///
/// Those of [`compress`]. A call that fails leaves the content of `out` as it was.
pub fn compress_into(data: &[u8], options: &CompressOptions, out: &mut Vec<u8>) -> Result<()> {
    options.validate()?;
    if data.len() > part_size(options) {
        return Encoded::new(data, options)?.append_to(out);
    }
    let len_before = out.len();
    append_blocks(data, options, cancel::NEVER, out).inspect_err(|_| out.truncate(len_before))
}

/// A compressed body that has not been joined yet.
///
/// Each thread produces its own parts. Ask for the [length](Self::wire_len), allocate, and have the
/// parts joined once, in the memory where the body will stay. Or send the [parts](Self::parts) one
/// by one, with no copy at all.
#[derive(Debug, Default)]
pub struct Encoded {
    parts: Vec<Vec<u8>>,
}

impl Encoded {
    /// Compresses `data`.
    ///
    /// # Errors
    ///
    /// Those of [`compress`].
    pub fn new(data: &[u8], options: &CompressOptions) -> Result<Self> {
        Self::new_cancellable(data, options, cancel::NEVER)
    }

    /// As [`Self::new`], but asks `should_cancel` before each block.
    ///
    /// # Errors
    ///
    /// `CANCELLED`, and those of [`compress`].
    pub fn new_cancellable(
        data: &[u8],
        options: &CompressOptions,
        should_cancel: ShouldCancel<'_>,
    ) -> Result<Self> {
        options.validate()?;
        let threads = parallel::thread_count(options.threads);
        let parts = parallel::try_map(data.chunks(part_size(options)), threads, |raw| {
            let mut part = Vec::new();
            append_blocks(raw, options, should_cancel, &mut part).map(|()| part)
        })?;
        Ok(Self { parts })
    }

    /// The length of the body.
    pub fn wire_len(&self) -> usize {
        self.parts.iter().map(Vec::len).sum()
    }

    /// The parts of the body, in order. Each is a run of whole blocks.
    pub fn parts(&self) -> impl Iterator<Item = &[u8]> + Send {
        self.parts.iter().map(Vec::as_slice)
    }

    /// Copies the body to the start of uninitialised memory, and returns the bytes that it wrote.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if `out` is shorter than [`Self::wire_len`].
    pub fn write_to<'a>(&self, out: &'a mut Uninit) -> Result<&'a mut [u8]> {
        let out = buffer::prefix(out, self.wire_len())?;
        buffer::advise_huge_pages(out);
        let parts = self.parts().map(|part| (part.len(), part));
        buffer::fill_pieces(out, parts, 1, |part, piece| Ok(buffer::copy(part, piece)))
    }

    /// Copies the body to the start of `out`, and returns its length.
    ///
    /// # Errors
    ///
    /// Those of [`Self::write_to`].
    pub fn write_to_slice(&self, out: &mut [u8]) -> Result<usize> {
        buffer::overwrite(buffer::prefix(out, self.wire_len())?, |out| self.write_to(out))
    }

    /// Returns the body in one piece.
    ///
    /// # Errors
    ///
    /// `LIMIT_EXCEEDED` if memory runs out.
    pub fn into_vec(mut self) -> Result<Vec<u8>> {
        if self.parts.len() <= 1 {
            return Ok(self.parts.pop().unwrap_or_default());
        }
        let mut body = Vec::new();
        self.append_to(&mut body).map(|()| body)
    }

    /// Adds the blocks of `more` after these.
    pub(crate) fn append(&mut self, more: Self) {
        self.parts.extend(more.parts);
    }

    fn append_to(&self, body: &mut Vec<u8>) -> Result<()> {
        buffer::append(body, self.wire_len(), |out| self.write_to(out))
    }
}

/// The raw bytes that go into one part. A single thread makes a single part.
fn part_size(options: &CompressOptions) -> usize {
    if parallel::thread_count(options.threads) == 1 { usize::MAX } else { options.job_size() }
}

fn append_blocks(
    raw: &[u8],
    options: &CompressOptions,
    should_cancel: ShouldCancel<'_>,
    out: &mut Vec<u8>,
) -> Result<()> {
    // Reserve for the worst case, so that the vector never moves. Untouched pages cost nothing.
    let worst_case = |raw: &[u8]| layout::HEADER_LEN + lz4::max_compressed_len(raw.len());
    let room = raw.chunks(options.block_size).map(worst_case).fold(0, usize::saturating_add);
    buffer::reserve(out, room)?;
    buffer::advise_huge_pages(&mut out.spare_capacity_mut()[..room]);
    for raw in raw.chunks(options.block_size) {
        cancel::check(should_cancel)?;
        layout::write(raw, options.method, options.zstd_level(), out)?;
    }
    Ok(())
}
