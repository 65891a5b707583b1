//! `tightwire._native.mysql`.

mod positions;

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod mysql {
    use pyo3::prelude::*;
    use pyo3::types::PyBytes;
    use tightwire::mysql::{self as values, DecompressOptions};
    use tightwire::{DEFAULT_MAX_OUTPUT, buffer};

    use crate::arguments::{Bytes, Int, detach_if_large};
    use crate::error::Result;
    use crate::ffi::new_bytes;

    #[pymodule_export]
    use super::positions::{GtidSet, parse_position, parse_vgtid, read_position};

    const LEVEL: Int = Int(values::DEFAULT_LEVEL as i64);
    const MAX_OUTPUT: Int = Int(DEFAULT_MAX_OUTPUT as i64);

    /// Deflating a byte takes this many times as long as the work that `detach_if_large` assumes.
    const DEFLATE_COST: usize = 16;

    /// Content of at least this size is inflated straight into its `bytes`, which saves a copy.
    const IN_PLACE_FROM: usize = 64 << 10;

    /// That allocates the declared length at once, so it is done only up to this many times the
    /// value's own size. Deflate itself can reach 1,032.
    const MAX_TRUSTED_RATIO: usize = 128;

    /// It is also done only if the stream has the header that servers write. Otherwise the first
    /// bytes of any large file would pass for a length.
    const USUAL_ZLIB_HEADER: &[u8] = b"\x78\x9c";

    /// Make a value that UNCOMPRESS() reads. None gives None.
    #[pyfunction]
    #[pyo3(signature = (data, *, level = LEVEL), text_signature = "(data, *, level=6)")]
    fn compress<'py>(
        py: Python<'py>,
        data: Option<Bytes<'_>>,
        level: Int,
    ) -> Result<Option<Bound<'py, PyBytes>>> {
        let Some(data) = data else { return Ok(None) };
        let level = level.named("level")?;
        let work = data.len().saturating_mul(DEFLATE_COST);
        to_bytes(py, &detach_if_large(py, work, || values::compress(&data, level))?).map(Some)
    }

    /// Read a value that COMPRESS() wrote. None gives None.
    #[pyfunction]
    #[pyo3(signature = (blob, *, max_output = MAX_OUTPUT, strict = false))]
    #[pyo3(text_signature = "(blob, *, max_output=1073741824, strict=False)")]
    fn decompress<'py>(
        py: Python<'py>,
        blob: Option<Bytes<'_>>,
        max_output: Int,
        strict: bool,
    ) -> Result<Option<Bound<'py, PyBytes>>> {
        let Some(blob) = blob else { return Ok(None) };
        let options = DecompressOptions { max_output: max_output.named("max_output")?, strict };
        let len = values::uncompressed_length(&blob).unwrap_or(0);
        let trusted = options.max_output.min(blob.len().saturating_mul(MAX_TRUSTED_RATIO));
        if (IN_PLACE_FROM..=trusted).contains(&len)
            && blob.get(4..6) == Some(USUAL_ZLIB_HEADER)
            && let Ok(content) = decompress_in_place(py, &blob, len)
        {
            return Ok(Some(content));
        }
        to_bytes(py, &detach_if_large(py, len, || values::decompress(&blob, &options))?).map(Some)
    }

    /// Fails unless the content is exactly `len` bytes long.
    fn decompress_in_place<'py>(
        py: Python<'py>,
        blob: &[u8],
        len: usize,
    ) -> Result<Bound<'py, PyBytes>> {
        new_bytes(py, len, |out| {
            buffer::advise_huge_pages(out);
            let out = buffer::zero(out);
            values::decompress_into(
                blob,
                out,
                &DecompressOptions { max_output: len, strict: true },
            )?;
            Ok(out)
        })
    }

    /// Return the length that a value declares, without reading its stream. None gives None.
    #[pyfunction]
    fn uncompressed_length(blob: Option<Bytes<'_>>) -> Result<Option<usize>> {
        Ok(blob.map(|blob| values::uncompressed_length(&blob)).transpose()?)
    }

    /// Return the bytes to store for a Vitess position. None gives None.
    #[pyfunction]
    #[pyo3(signature = (text, *, compress = false))]
    fn encode_position<'py>(
        py: Python<'py>,
        text: Option<&str>,
        compress: bool,
    ) -> Result<Option<Bound<'py, PyBytes>>> {
        let Some(text) = text else { return Ok(None) };
        let stored = detach_if_large(py, text.len(), || values::encode_position(text, compress))?;
        to_bytes(py, &stored).map(Some)
    }

    #[pyfunction]
    fn decode_position(py: Python<'_>, stored: Bytes<'_>, max_output: Int) -> Result<String> {
        let max_output = max_output.named("max_output")?;
        Ok(detach_if_large(py, stored.len(), || values::decode_position(&stored, max_output))?)
    }

    /// Unlike `PyBytes::new`, raises when memory runs out.
    fn to_bytes<'py>(py: Python<'py>, bytes: &[u8]) -> Result<Bound<'py, PyBytes>> {
        new_bytes(py, bytes.len(), |out| Ok(buffer::copy(bytes, out)))
    }
}
