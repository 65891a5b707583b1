//! ZSTD through the reference C library.

use alloc::vec::Vec;

use ::zstd::zstd_safe::{self, CCtx, DCtx, zstd_sys::ZSTD_ErrorCode};

use super::Malformed;
use crate::buffer::{self, Uninit, ZstdOutput};
use crate::{Error, ErrorCode, Result};

/// The library returns an error as its negated code.
const OUTPUT_TOO_SMALL: usize =
    (ZSTD_ErrorCode::ZSTD_error_dstSize_tooSmall as usize).wrapping_neg();

/// A larger context is not kept for reuse: at high levels one takes hundreds of megabytes.
const MAX_SPARE_SIZE: usize = 2 << 20;

/// The contexts that a thread used last. Creating one takes longer than coding a small block.
#[derive(Default)]
struct Spare {
    encoder: Option<CCtx<'static>>,
    decoder: Option<DCtx<'static>>,
}

#[cfg(feature = "std")]
fn with_spare<T>(swap: impl FnOnce(&mut Spare) -> Option<T>) -> Option<T> {
    std::thread_local!(static SPARE: core::cell::RefCell<Spare> = Default::default());
    SPARE.try_with(|spare| swap(&mut spare.borrow_mut())).ok()?
}

#[cfg(not(feature = "std"))]
fn with_spare<T>(swap: impl FnOnce(&mut Spare) -> Option<T>) -> Option<T> {
    swap(&mut Spare::default())
}

/// Appends one frame that holds `raw`.
pub(crate) fn compress(raw: &[u8], level: i32, out: &mut Vec<u8>) -> Result<()> {
    buffer::append(out, zstd_safe::compress_bound(raw.len()), |out| {
        let mut out = ZstdOutput::new(out);
        // With room for the worst case, only a lack of memory can fail.
        let no_memory = || Error::new(ErrorCode::LimitExceeded, "out of memory for ZSTD's tables");
        let mut context = with_spare(|spare| spare.encoder.take())
            .or_else(CCtx::try_create)
            .ok_or_else(no_memory)?;
        context.compress(&mut out, raw, level).map_err(|_| no_memory())?;
        if context.sizeof() <= MAX_SPARE_SIZE {
            with_spare(|spare| spare.encoder.replace(context));
        }
        Ok(out.into_written())
    })
}

/// Decodes every frame of `payload` into the start of `out` and returns that part.
pub(crate) fn decompress<'a>(
    payload: &[u8],
    out: &'a mut Uninit,
) -> core::result::Result<&'a mut [u8], Malformed> {
    let mut out = ZstdOutput::new(out);
    let spare = with_spare(|spare| spare.decoder.take());
    let mut context = spare.or_else(DCtx::try_create).ok_or(Malformed::OutOfMemory)?;
    let outcome = context.decompress(&mut out, payload);
    with_spare(|spare| spare.decoder.replace(context));
    match outcome {
        Ok(_) => Ok(out.into_written()),
        Err(OUTPUT_TOO_SMALL) => Err(Malformed::Overflow),
        Err(code) => Err(Malformed::Invalid(zstd_safe::get_error_name(code).into())),
    }
}
