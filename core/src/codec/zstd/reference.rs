//! ZSTD through the reference C library.

use alloc::vec::Vec;

use super::Malformed;
use super::ffi::{self, Decoder, Encoder};
use crate::buffer::{self, Uninit};
use crate::{Error, ErrorCode, Result};

/// A larger context is not kept for reuse: at high levels one takes hundreds of megabytes.
const MAX_SPARE_SIZE: usize = 2 << 20;

/// The contexts that a thread used last. Creating one takes longer than coding a small block.
#[derive(Default)]
struct Spare {
    encoder: Option<Encoder>,
    decoder: Option<Decoder>,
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
    buffer::append(out, ffi::compress_bound(raw.len()), |out| {
        // With room for the worst case, only a lack of memory can fail.
        let no_memory = || Error::new(ErrorCode::LimitExceeded, "out of memory for ZSTD's tables");
        let mut context =
            with_spare(|spare| spare.encoder.take()).or_else(Encoder::new).ok_or_else(no_memory)?;
        let frame = context.compress(raw, level, out).map_err(|_| no_memory())?;
        if context.size() <= MAX_SPARE_SIZE {
            with_spare(|spare| spare.encoder.replace(context));
        }
        Ok(frame)
    })
}

/// Decodes every frame of `payload` into the start of `out` and returns that part.
pub(crate) fn decompress<'a>(
    payload: &[u8],
    out: &'a mut Uninit,
) -> core::result::Result<&'a mut [u8], Malformed> {
    let spare = with_spare(|spare| spare.decoder.take());
    let mut context = spare.or_else(Decoder::new).ok_or(Malformed::OutOfMemory)?;
    let outcome = context.decompress(payload, out);
    with_spare(|spare| spare.decoder.replace(context));
    outcome.map_err(|failure| {
        if failure.is_output_too_small() {
            Malformed::Overflow
        } else {
            Malformed::Invalid(failure.message().into())
        }
    })
}
