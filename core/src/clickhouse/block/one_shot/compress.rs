//! Writes a whole body.

use alloc::vec::Vec;

use crate::buffer::{self, Uninit};
use crate::clickhouse::block::{CompressOptions, layout};
use crate::codec::lz4;
use crate::{Result, parallel};

/// Compresses `data` into a body of blocks. Empty data gives an empty body.
pub fn compress(data: &[u8], options: &CompressOptions) -> Result<Vec<u8>> {
    let mut body = Encoded::new(data, options)?.into_vec()?;
    // Not for a trifle: glibc maps fresh pages for any large request above the last size freed.
    if body.len() < body.capacity() / 8 * 7 {
        body.shrink_to_fit();
    }
    Ok(body)
}

/// A body in the parts that the threads made, so that it is joined only once, where it will stay.
#[derive(Debug, Default)]
pub struct Encoded {
    parts: Vec<Vec<u8>>,
}

impl Encoded {
    /// Compresses `data`.
    pub fn new(data: &[u8], options: &CompressOptions) -> Result<Self> {
        options.validate()?;
        let threads = parallel::thread_count(options.threads);
        let part_size = if threads == 1 { usize::MAX } else { options.job_size() };
        let parts = parallel::try_map(data.chunks(part_size), threads, |raw| encode(raw, options))?;
        Ok(Self { parts })
    }

    /// The length of the body.
    pub fn wire_len(&self) -> usize {
        self.parts.iter().map(Vec::len).sum()
    }

    /// The body, in order.
    pub fn parts(&self) -> impl Iterator<Item = &[u8]> + Send {
        self.parts.iter().map(Vec::as_slice)
    }

    /// Fills `out`, which is [`Self::wire_len`] long.
    pub fn write_to<'a>(&self, out: &'a mut Uninit) -> Result<&'a mut [u8]> {
        buffer::advise_huge_pages(out);
        let parts = self.parts().map(|part| (part.len(), part));
        buffer::fill_pieces(out, parts, 1, |part, piece| Ok(buffer::copy(part, piece)))
    }

    /// The body in one piece.
    pub fn into_vec(mut self) -> Result<Vec<u8>> {
        if self.parts.len() <= 1 {
            return Ok(self.parts.pop().unwrap_or_default());
        }
        let mut body = Vec::new();
        buffer::append(&mut body, self.wire_len(), |out| self.write_to(out))?;
        Ok(body)
    }

    pub(crate) fn append(&mut self, more: Self) {
        self.parts.extend(more.parts);
    }
}

fn encode(raw: &[u8], options: &CompressOptions) -> Result<Vec<u8>> {
    // Room for the worst case spares the copies of a growing vector. Unused pages cost nothing.
    let mut blocks = Vec::new();
    let worst_case = |raw: &[u8]| layout::HEADER_LEN + lz4::max_compressed_len(raw.len());
    let room = raw.chunks(options.block_size).map(worst_case).fold(0, usize::saturating_add);
    buffer::reserve(&mut blocks, room)?;
    buffer::advise_huge_pages(blocks.spare_capacity_mut());
    for raw in raw.chunks(options.block_size) {
        layout::write(raw, options.method, options.zstd_level(), &mut blocks)?;
    }
    Ok(blocks)
}
