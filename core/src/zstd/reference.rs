//! ZSTD through the reference C library.

use alloc::vec::Vec;

use ::zstd::zstd_safe::{self, zstd_sys::ZSTD_ErrorCode};

use super::Malformed;
use crate::buffer::{self, Uninit, ZstdOutput};
use crate::{Error, ErrorCode, Result};

/// The library returns an error as its negated code.
const OUTPUT_TOO_SMALL: usize =
    (ZSTD_ErrorCode::ZSTD_error_dstSize_tooSmall as usize).wrapping_neg();

/// Appends one frame that holds `raw`.
pub(crate) fn compress(raw: &[u8], level: i32, out: &mut Vec<u8>) -> Result<()> {
    buffer::append(out, zstd_safe::compress_bound(raw.len()), |out| {
        let mut out = ZstdOutput::new(out);
        // With room for the worst case, only a lack of memory can fail.
        zstd_safe::compress(&mut out, raw, level).map_err(|code| {
            Error::new(ErrorCode::LimitExceeded, zstd_safe::get_error_name(code))
        })?;
        Ok(out.into_written())
    })
}

/// Decodes every frame of `payload` into the start of `out` and returns that part.
pub(crate) fn decompress<'a>(
    payload: &[u8],
    out: &'a mut Uninit,
) -> core::result::Result<&'a mut [u8], Malformed> {
    let mut out = ZstdOutput::new(out);
    match zstd_safe::decompress(&mut out, payload) {
        Ok(_) => Ok(out.into_written()),
        Err(OUTPUT_TOO_SMALL) => Err(Malformed::Overflow),
        Err(code) => Err(Malformed::Invalid(zstd_safe::get_error_name(code).into())),
    }
}
