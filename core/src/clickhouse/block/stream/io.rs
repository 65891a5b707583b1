//! `Read` and `Write` adapters.

use alloc::vec::Vec;
use std::io::{self, BufRead, Read, Write};

use crate::clickhouse::block::{CompressOptions, Compressor, DecompressOptions, Decompressor};
use crate::{Result, buffer};

/// Compresses what is written to it, in memory bounded by the block size times the threads.
///
/// Call [`finish`](Self::finish) at the end. Dropping the writer writes nothing more, so that an
/// early return does not make half of the data look like a complete body.
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    compressor: Compressor,
    batch: Vec<u8>,
    /// Set once the sink has failed. It may have taken part of a block, so nothing can follow.
    sink_failure: Option<io::ErrorKind>,
}

impl<W: Write> Writer<W> {
    /// A writer that sends its blocks to `sink`.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if an option is out of range.
    pub fn new(sink: W, options: &CompressOptions) -> Result<Self> {
        let compressor = Compressor::new(options)?;
        Ok(Self { sink, compressor, batch: Vec::new(), sink_failure: None })
    }

    /// Writes the last block and returns the sink.
    ///
    /// # Errors
    ///
    /// Those of the sink and of [`Compressor::flush`], or the error of an earlier write.
    pub fn finish(mut self) -> io::Result<W> {
        self.flush()?;
        Ok(self.sink)
    }

    fn write_batch(&mut self) -> io::Result<()> {
        let blocks = self.compressor.compress_parts(&self.batch)?;
        self.batch.clear();
        blocks.parts().try_for_each(|part| self.send(part))
    }

    fn send(&mut self, blocks: &[u8]) -> io::Result<()> {
        match self.sink_failure {
            Some(kind) => Err(io::Error::new(kind, "an earlier write failed")),
            None => self.sink.write_all(blocks).inspect_err(|e| self.sink_failure = Some(e.kind())),
        }
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.send(&[])?; // Fails if an earlier write did.
        if self.batch.len() == self.compressor.batch_size() {
            self.write_batch()?;
        }
        let taken = data.len().min(self.compressor.batch_size() - self.batch.len());
        buffer::extend(&mut self.batch, &data[..taken])?;
        Ok(taken)
    }

    /// Ends the current block early and flushes the sink.
    fn flush(&mut self) -> io::Result<()> {
        self.write_batch()?;
        let last_block = self.compressor.flush()?;
        self.send(&last_block)?;
        self.sink.flush()
    }
}

/// Decompresses what it reads, in memory bounded by the block size times the threads.
///
/// Bad data gives an `io::Error` that downcasts to [`Error`](crate::Error).
#[derive(Debug)]
pub struct Reader<R> {
    source: R,
    decompressor: Decompressor,
    chunk: Vec<u8>,
}

impl<R: Read> Reader<R> {
    /// A reader that takes its blocks from `source`.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if an option is out of range.
    pub fn new(source: R, options: &DecompressOptions) -> Result<Self> {
        let decompressor = Decompressor::new(options)?;
        let chunk = alloc::vec![0; decompressor.batch_size()];
        Ok(Self { source, decompressor, chunk })
    }

    /// Returns the source. The reader may have taken more from it than it has decoded.
    pub fn into_inner(self) -> R {
        self.source
    }
}

impl<R: Read> BufRead for Reader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.decompressor.needs_input() {
            match self.source.read(&mut self.chunk)? {
                0 => return Ok(self.decompressor.finish().map(|()| &[][..])?),
                len => self.decompressor.feed(&self.chunk[..len])?,
            }
        }
        Ok(self.decompressor.peek()?)
    }

    fn consume(&mut self, len: usize) {
        self.decompressor.take(len);
    }
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(out)?;
        self.consume(len);
        Ok(len)
    }
}
