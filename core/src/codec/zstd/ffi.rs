//! Safe calls into the reference ZSTD library.
//!
//! The crate `zstd-safe` has the same, but it links `std` into every wasm build, and with it every
//! panic's message: a tenth of the wasm file.

#![allow(unsafe_code)]

use alloc::borrow::Cow;
use core::ffi::CStr;
use core::ptr::NonNull;

use zstd_sys as sys;

use crate::buffer::{Uninit, assume_init};

/// A result of the library that is an error.
pub(super) struct Failure(usize);

impl Failure {
    pub fn is_output_too_small(&self) -> bool {
        // The library returns an error as its negated code.
        self.0.wrapping_neg() == sys::ZSTD_ErrorCode::ZSTD_error_dstSize_tooSmall as usize
    }

    pub fn message(&self) -> Cow<'static, str> {
        // SAFETY: for any number, the library returns a static C string.
        unsafe { CStr::from_ptr(sys::ZSTD_getErrorName(self.0)) }.to_string_lossy()
    }
}

/// The most that a frame of `len` bytes of content can take.
pub(super) fn compress_bound(len: usize) -> usize {
    // SAFETY: the function only does arithmetic.
    unsafe { sys::ZSTD_compressBound(len) }
}

/// The tables of a compression.
pub(super) struct Encoder(NonNull<sys::ZSTD_CCtx>);

impl Encoder {
    /// Gives `None` if memory runs out.
    pub fn new() -> Option<Self> {
        // SAFETY: the function returns a new context or null.
        NonNull::new(unsafe { sys::ZSTD_createCCtx() }).map(Self)
    }

    /// Writes one frame to the start of `out` and returns that part.
    pub fn compress<'a>(
        &mut self,
        raw: &[u8],
        level: i32,
        out: &'a mut Uninit,
    ) -> Result<&'a mut [u8], Failure> {
        let (context, target, source) = (self.0.as_ptr(), out.as_mut_ptr(), raw.as_ptr());
        // SAFETY: the context is ours alone, and each pointer goes with its slice's length.
        unsafe {
            let (target, source) = (target.cast(), source.cast());
            let result =
                sys::ZSTD_compressCCtx(context, target, out.len(), source, raw.len(), level);
            written(result, out)
        }
    }

    /// How much memory it holds.
    pub fn size(&self) -> usize {
        // SAFETY: the context is alive.
        unsafe { sys::ZSTD_sizeof_CCtx(self.0.as_ptr()) }
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        // SAFETY: the context is alive, and nothing uses it after this.
        unsafe { sys::ZSTD_freeCCtx(self.0.as_ptr()) };
    }
}

/// The tables of a decompression.
pub(super) struct Decoder(NonNull<sys::ZSTD_DCtx>);

impl Decoder {
    /// Gives `None` if memory runs out.
    pub fn new() -> Option<Self> {
        // SAFETY: the function returns a new context or null.
        NonNull::new(unsafe { sys::ZSTD_createDCtx() }).map(Self)
    }

    /// Decodes every frame of `frames` into the start of `out` and returns that part.
    pub fn decompress<'a>(
        &mut self,
        frames: &[u8],
        out: &'a mut Uninit,
    ) -> Result<&'a mut [u8], Failure> {
        let (context, target, source) = (self.0.as_ptr(), out.as_mut_ptr(), frames.as_ptr());
        // SAFETY: the context is ours alone, and each pointer goes with its slice's length.
        unsafe {
            let (target, source) = (target.cast(), source.cast());
            written(sys::ZSTD_decompressDCtx(context, target, out.len(), source, frames.len()), out)
        }
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // SAFETY: the context is alive, and nothing uses it after this.
        unsafe { sys::ZSTD_freeDCtx(self.0.as_ptr()) };
    }
}

/// The part of `out` that a call wrote.
///
/// # Safety
///
/// `result` must be what the library returned from a call that wrote to `out`.
unsafe fn written(result: usize, out: &mut Uninit) -> Result<&mut [u8], Failure> {
    // SAFETY: a result is either an error or the number of bytes that the call wrote.
    unsafe {
        match sys::ZSTD_isError(result) {
            0 => Ok(assume_init(&mut out[..result])),
            _ => Err(Failure(result)),
        }
    }
}
