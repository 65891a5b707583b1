//! `tightwire._native.clickhouse`.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod clickhouse {
    use pyo3::prelude::*;
    use pyo3::types::{PyBytes, PyList};
    use tightwire::clickhouse::{
        self as blocks, CompressOptions, DecompressOptions, Encoded, ShouldCancel, Verified,
    };
    use tightwire::{DEFAULT_MAX_OUTPUT, Error, buffer};

    use crate::arguments::{Bytes, Int, detach_if_large};
    use crate::error::Result;
    use crate::ffi::new_bytes;
    use crate::shared::Shared;
    use crate::signals::interruptible;

    const BLOCK_SIZE: Int = Int(blocks::DEFAULT_BLOCK_SIZE as i64);
    const MAX_OUTPUT: Int = Int(DEFAULT_MAX_OUTPUT as i64);

    /// Compress data into a body of blocks, for an INSERT with decompress=1.
    #[pyfunction]
    #[pyo3(signature = (data, *, method = "lz4", level = None, block_size = BLOCK_SIZE, threads = None))]
    #[pyo3(
        text_signature = "(data, *, method='lz4', level=None, block_size=1048576, threads=None)"
    )]
    fn compress<'py>(
        py: Python<'py>,
        data: Bytes<'_>,
        method: &str,
        level: Option<Int>,
        block_size: Int,
        threads: Option<Int>,
    ) -> Result<Bound<'py, PyBytes>> {
        let options = compress_options(method, level, block_size, threads)?;
        let body = interruptible(data.len(), |signals| {
            let compress = || Encoded::new_cancellable(&data, &options, signals);
            Ok(detach_if_large(py, data.len(), compress)?)
        })?;
        new_bytes(py, body.wire_len(), |out| body.write_to(out))
    }

    /// Decompress a body of blocks, such as a compress=1 reply.
    #[pyfunction]
    #[pyo3(signature = (body, *, max_output = MAX_OUTPUT, threads = None))]
    #[pyo3(text_signature = "(body, *, max_output=1073741824, threads=None)")]
    fn decompress<'py>(
        py: Python<'py>,
        body: Bytes<'_>,
        max_output: Int,
        threads: Option<Int>,
    ) -> Result<Bound<'py, PyBytes>> {
        let options = decompress_options(max_output, threads)?;
        // Checksums run at memory speed, so releasing the GIL pays only for a far larger body.
        let verified = detach_if_large(py, body.len() / 16, || Verified::new(&body, &options))?;
        let len = verified.raw_len();
        interruptible(len, |signals| {
            new_bytes(py, len, |out| verified.decode_cancellable(out, signals))
        })
    }

    /// Compresses data that comes in chunks. Calls from several threads take turns.
    #[pyclass(frozen, module = "tightwire.clickhouse")]
    struct Compressor {
        stream: Shared<blocks::Compressor>,
        /// The chunk size that keeps every thread busy.
        #[pyo3(get)]
        batch_size: usize,
    }

    #[pymethods]
    impl Compressor {
        #[new]
        #[pyo3(signature = (*, method = "lz4", level = None, block_size = BLOCK_SIZE, threads = None))]
        #[pyo3(text_signature = "(*, method='lz4', level=None, block_size=1048576, threads=None)")]
        fn new(
            method: &str,
            level: Option<Int>,
            block_size: Int,
            threads: Option<Int>,
        ) -> Result<Self> {
            let options = compress_options(method, level, block_size, threads)?;
            let stream = blocks::Compressor::new(&options)?;
            Ok(Self { batch_size: stream.batch_size(), stream: Shared::new(stream) })
        }

        /// Take a chunk and return the blocks that it completes, which may be none.
        fn compress<'py>(&self, py: Python<'py>, chunk: Bytes<'_>) -> Result<Bound<'py, PyBytes>> {
            let body = self.stream.with(py, |stream| {
                let len = stream.work_len(chunk.len());
                interruptible(len, |signals| {
                    Ok(detach_if_large(py, len, || stream.compress_cancellable(&chunk, signals))?)
                })
            })?;
            new_bytes(py, body.wire_len(), |out| body.write_to(out))
        }

        /// Return the buffered data as a short block. More data may follow.
        fn flush<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
            self.stream.with(py, |stream| {
                let block = detach_if_large(py, stream.buffered_len(), || stream.flush())?;
                Ok(PyBytes::new(py, &block))
            })
        }

        /// As compress, but append the blocks to a list, where a KeyboardInterrupt cannot drop them.
        fn _compress_onto(&self, unsent: &Bound<'_, PyList>, chunk: Bytes<'_>) -> Result<()> {
            append_unless_empty(unsent, self.compress(unsent.py(), chunk)?)
        }

        /// As flush, but append the block to a list.
        fn _flush_onto(&self, unsent: &Bound<'_, PyList>) -> Result<()> {
            append_unless_empty(unsent, self.flush(unsent.py())?)
        }
    }

    fn append_unless_empty(list: &Bound<'_, PyList>, blocks: Bound<'_, PyBytes>) -> Result<()> {
        if !blocks.as_bytes().is_empty() {
            list.append(blocks)?;
        }
        Ok(())
    }

    /// Decompresses a body that comes in chunks. Calls from several threads take turns.
    #[pyclass(frozen, module = "tightwire.clickhouse")]
    struct Decompressor {
        state: Shared<Decoding>,
        /// The chunk size that keeps every thread busy.
        #[pyo3(get)]
        batch_size: usize,
    }

    #[pymethods]
    impl Decompressor {
        #[new]
        #[pyo3(signature = (*, max_output = MAX_OUTPUT, threads = None))]
        #[pyo3(text_signature = "(*, max_output=1073741824, threads=None)")]
        fn new(max_output: Int, threads: Option<Int>) -> Result<Self> {
            let stream = blocks::Decompressor::new(&decompress_options(max_output, threads)?)?;
            let batch_size = stream.batch_size();
            Ok(Self { state: Shared::new(Decoding { stream, was_interrupted: false }), batch_size })
        }

        /// Take a chunk and return the data that is ready, at most max_length bytes if that is
        /// not negative. While needs_input is false, call again with b"" for more.
        #[pyo3(signature = (chunk, max_length = -1))]
        fn decompress<'py>(
            &self,
            py: Python<'py>,
            chunk: Bytes<'_>,
            max_length: isize,
        ) -> Result<Bound<'py, PyBytes>> {
            let limit = usize::try_from(max_length).ok();
            let data = self.state.with(py, |state| state.decompress(py, &chunk, limit))?;
            Ok(PyBytes::new(py, &data))
        }

        /// Whether nothing more can be returned until another chunk is given.
        #[getter]
        fn needs_input(&self, py: Python<'_>) -> Result<bool> {
            self.state.with(py, |state| Ok(!state.was_interrupted && state.stream.needs_input()))
        }

        /// Return any data that is left, and raise if the body ended inside a block.
        fn finish<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
            self.state.with(py, |state| {
                let rest = state.decompress(py, b"", None)?;
                state.stream.finish()?;
                Ok(PyBytes::new(py, &rest))
            })
        }
    }

    struct Decoding {
        stream: blocks::Decompressor,
        /// An interrupted call drops the data that it had decoded, so the rest would have a gap.
        was_interrupted: bool,
    }

    impl Decoding {
        fn decompress(
            &mut self,
            py: Python<'_>,
            chunk: &[u8],
            limit: Option<usize>,
        ) -> Result<Vec<u8>> {
            if self.was_interrupted {
                let cause = "an earlier call was interrupted, and its output is lost";
                return Err(Error::invalid_argument(cause).into());
            }
            self.stream.feed(chunk)?;
            if self.stream.needs_input() {
                return Ok(Vec::new());
            }
            // The length of the output is not known yet, and a short chunk can hold a lot.
            interruptible(usize::MAX, |signals| Ok(py.detach(|| self.read(limit, signals))?))
        }

        fn read(
            &mut self,
            limit: Option<usize>,
            should_cancel: ShouldCancel<'_>,
        ) -> tightwire::Result<Vec<u8>> {
            let mut data = Vec::new();
            while !should_cancel() {
                let added = match limit {
                    None => self.stream.read_into(&mut data)?,
                    Some(limit) => match self.stream.read(limit - data.len()) {
                        Ok(more) => buffer::extend(&mut data, more).map(|()| more.len())?,
                        // A caller with a limit calls again, so it can have the valid data first.
                        Err(_) if !data.is_empty() => 0,
                        Err(error) => return Err(error),
                    },
                };
                if added == 0 {
                    return Ok(data);
                }
            }
            // `interruptible` raises the signal handler's exception in place of this result.
            self.was_interrupted = true;
            Ok(data)
        }
    }

    fn compress_options(
        method: &str,
        level: Option<Int>,
        block_size: Int,
        threads: Option<Int>,
    ) -> Result<CompressOptions> {
        Ok(CompressOptions {
            method: method.parse()?,
            level: level.map(|level| level.named("level")).transpose()?,
            block_size: block_size.named("block_size")?,
            threads: threads.map(|threads| threads.named("threads")).transpose()?,
        })
    }

    fn decompress_options(max_output: Int, threads: Option<Int>) -> Result<DecompressOptions> {
        Ok(DecompressOptions {
            max_output: max_output.named("max_output")?,
            threads: threads.map(|threads| threads.named("threads")).transpose()?,
        })
    }
}
