//! `tightwire._native.clickhouse`.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod clickhouse {
    use pyo3::prelude::*;
    use pyo3::types::PyBytes;
    use tightwire::clickhouse::{
        self as blocks, CompressOptions, DecompressOptions, Encoded, Verified,
    };
    use tightwire::{DEFAULT_MAX_OUTPUT, buffer};

    use crate::arguments::{Bytes, Int, detach_if_large};
    use crate::error::Result;
    use crate::ffi::new_bytes;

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
        let body = detach_if_large(py, data.len(), || Encoded::new(&data, &options))?;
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
        // Checksums run at memory speed, so it takes a far larger body to be worth the GIL.
        let verified = detach_if_large(py, body.len() / 16, || Verified::new(&body, &options))?;
        new_bytes(py, verified.raw_len(), |out| verified.decode_to(out))
    }

    /// Compresses data that comes in chunks. Use one from one thread at a time.
    #[pyclass(module = "tightwire.clickhouse")]
    struct Compressor {
        stream: blocks::Compressor,
        block_size: usize,
        held_back: usize,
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
            Ok(Self { stream, block_size: options.block_size, held_back: 0 })
        }

        /// Take a chunk and return the blocks that it completes, which may be none.
        fn compress<'py>(
            &mut self,
            py: Python<'py>,
            chunk: Bytes<'_>,
        ) -> Result<Bound<'py, PyBytes>> {
            let available = self.held_back + chunk.len();
            self.held_back = available % self.block_size;
            let work = available - self.held_back;
            let body = detach_if_large(py, work, || self.stream.compress_parts(&chunk))?;
            new_bytes(py, body.wire_len(), |out| body.write_to(out))
        }

        /// Return what is held back as a short block. More data may follow.
        fn flush<'py>(&mut self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
            let work = std::mem::take(&mut self.held_back);
            Ok(PyBytes::new(py, &detach_if_large(py, work, || self.stream.flush())?))
        }

        /// The chunk size that keeps every thread busy.
        #[getter]
        fn batch_size(&self) -> usize {
            self.stream.batch_size()
        }
    }

    /// Decompresses a body that comes in chunks. Use one from one thread at a time.
    #[pyclass(module = "tightwire.clickhouse")]
    struct Decompressor {
        stream: blocks::Decompressor,
    }

    #[pymethods]
    impl Decompressor {
        #[new]
        #[pyo3(signature = (*, max_output = MAX_OUTPUT, threads = None))]
        #[pyo3(text_signature = "(*, max_output=1073741824, threads=None)")]
        fn new(max_output: Int, threads: Option<Int>) -> Result<Self> {
            Ok(Self {
                stream: blocks::Decompressor::new(&decompress_options(max_output, threads)?)?,
            })
        }

        /// Take a chunk and return the data that is ready, at most max_length bytes if that is
        /// not negative. While needs_input is false, call again with b"" for more.
        #[pyo3(signature = (chunk, max_length = -1))]
        fn decompress<'py>(
            &mut self,
            py: Python<'py>,
            chunk: Bytes<'_>,
            max_length: isize,
        ) -> Result<Bound<'py, PyBytes>> {
            self.stream.feed(&chunk)?;
            if self.stream.needs_input() {
                return Ok(PyBytes::new(py, b""));
            }
            let limit = usize::try_from(max_length).ok();
            Ok(PyBytes::new(py, &py.detach(|| self.read(limit))?))
        }

        /// Whether nothing more can be returned until another chunk is given.
        #[getter]
        fn needs_input(&self) -> bool {
            self.stream.needs_input()
        }

        /// Return any data that is left, and raise if the body ended inside a block.
        fn finish<'py>(&mut self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
            let rest = self.decompress(py, Bytes::Borrowed(b""), -1)?;
            self.stream.finish()?;
            Ok(rest)
        }

        /// The chunk size that keeps every thread busy.
        #[getter]
        fn batch_size(&self) -> usize {
            self.stream.batch_size()
        }
    }

    impl Decompressor {
        fn read(&mut self, limit: Option<usize>) -> tightwire::Result<Vec<u8>> {
            let mut data = Vec::new();
            loop {
                match self.stream.read(limit.unwrap_or(usize::MAX) - data.len()) {
                    Ok([]) => return Ok(data),
                    Ok(more) => buffer::extend(&mut data, more)?,
                    // A caller with a limit calls again, so it can have the sound data first.
                    Err(_) if limit.is_some() && !data.is_empty() => return Ok(data),
                    Err(error) => return Err(error),
                }
            }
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
