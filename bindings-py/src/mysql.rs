//! `tightwire._native.mysql`.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod mysql {
    use pyo3::prelude::*;
    use pyo3::types::{PyBytes, PyTuple};
    use tightwire::mysql::{self as values, DecompressOptions, Entry, Flavour, Presized};
    use tightwire::{DEFAULT_MAX_OUTPUT, buffer};

    use crate::arguments::{Bytes, Int, detach_if_large};
    use crate::error::Result;
    use crate::ffi::new_bytes;

    const LEVEL: Int = Int(values::DEFAULT_LEVEL as i64);
    const MAX_OUTPUT: Int = Int(DEFAULT_MAX_OUTPUT as i64);

    /// How much longer deflating a byte takes than the work that `detach_if_large` is gauged for.
    const DEFLATE_COST: usize = 16;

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
        if let Some(value) = Presized::new(&blob, &options)
            && let Ok(content) = new_bytes(py, value.raw_len(), |out| value.decode_to(out))
        {
            return Ok(Some(content));
        }
        let work = values::uncompressed_length(&blob)?;
        to_bytes(py, &detach_if_large(py, work, || values::decompress(&blob, &options))?).map(Some)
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

    /// The flavour's name, and the fields of each entry.
    #[pyfunction]
    fn parse_position<'py>(
        py: Python<'py>,
        text: &str,
    ) -> Result<(Option<&'static str>, Vec<Bound<'py, PyTuple>>)> {
        let position = detach_if_large(py, text.len(), || values::parse_position(text))?;
        let entries = position.entries.into_iter().map(|entry| match entry {
            Entry::MySql56 { uuid, tag, intervals } => {
                let intervals = intervals.into_iter().map(|interval| interval.into_inner());
                (uuid, tag, PyTuple::new(py, intervals)?).into_pyobject(py)
            }
            Entry::MariaDb { domain, server, sequence } => {
                (domain, server, sequence).into_pyobject(py)
            }
            Entry::FilePos { file, offset } => (file, offset).into_pyobject(py),
        });
        Ok((position.flavour.map(Flavour::as_str), entries.collect::<PyResult<_>>()?))
    }

    /// Unlike `PyBytes::new`, raises when memory runs out.
    fn to_bytes<'py>(py: Python<'py>, bytes: &[u8]) -> Result<Bound<'py, PyBytes>> {
        new_bytes(py, bytes.len(), |out| Ok(buffer::copy(bytes, out)))
    }
}
