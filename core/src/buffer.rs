//! Safe ways to write into uninitialised memory, and to grow a vector without aborting.
//!
//! Zeroing a buffer costs a pass over it, and commits memory for a size that bad input may only
//! have claimed. So a function that writes output takes `&mut Uninit` and returns the prefix that
//! it wrote as `&mut [u8]`. That return value is the proof that those bytes are initialised.
//! [`Verified::decode_to`](crate::clickhouse::Verified::decode_to) is such a function, and
//! [`append`] and [`write_prefix`] run one.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::mem::{self, MaybeUninit};

use crate::{Error, ErrorCode, Result, parallel};

/// Memory that nothing has written yet.
pub type Uninit = [MaybeUninit<u8>];

/// Makes room for `room` more bytes in `vec`.
///
/// # Errors
///
/// `LIMIT_EXCEEDED` if memory runs out, where `Vec::reserve` would abort.
pub fn reserve(vec: &mut Vec<u8>, room: usize) -> Result<()> {
    vec.try_reserve(room).map_err(|_| {
        Error::new(ErrorCode::LimitExceeded, format_args!("out of memory for {room} more bytes"))
    })
}

/// Appends `bytes` to `vec`.
///
/// # Errors
///
/// Those of [`reserve`].
pub fn extend(vec: &mut Vec<u8>, bytes: &[u8]) -> Result<()> {
    reserve(vec, bytes.len())?;
    vec.extend_from_slice(bytes);
    Ok(())
}

/// `len` zeros, or `None` if memory runs out, where `vec!` would abort. The pages of a large vector
/// are not committed until they are written.
#[cfg(feature = "fast-deflate")]
pub(crate) fn zeroed(len: usize) -> Option<Vec<u8>> {
    if len == 0 {
        return Some(Vec::new());
    }
    let layout = core::alloc::Layout::array::<u8>(len).ok()?;
    // SAFETY: the layout's size is not zero.
    let start = core::ptr::NonNull::new(unsafe { alloc::alloc::alloc_zeroed(layout) })?;
    // SAFETY: the global allocator gave exactly `len` bytes, and all of them are initialised.
    Some(unsafe { Vec::from_raw_parts(start.as_ptr(), len, len) })
}

/// Lets `write` append up to `room` bytes to `vec`.
///
/// # Errors
///
/// Those of [`reserve`] and of `write`. A call that fails appends nothing.
///
/// # Panics
///
/// As [`write_prefix`] does.
pub fn append(
    vec: &mut Vec<u8>,
    room: usize,
    write: impl FnOnce(&mut Uninit) -> Result<&mut [u8]>,
) -> Result<()> {
    reserve(vec, room)?;
    let written = write_prefix(&mut vec.spare_capacity_mut()[..room], write)?;
    // SAFETY: `write_prefix` proved that the first `written` spare bytes are initialised.
    unsafe { vec.set_len(vec.len() + written) };
    Ok(())
}

/// Runs `write` on `out` and returns how many leading bytes are now known to be initialised.
///
/// # Errors
///
/// Those of `write`.
///
/// # Panics
///
/// If `write` returns anything but a prefix of the memory that it was given.
pub fn write_prefix(
    out: &mut Uninit,
    write: impl FnOnce(&mut Uninit) -> Result<&mut [u8]>,
) -> Result<usize> {
    let (start, room) = (out.as_ptr().cast::<u8>(), out.len());
    let written = write(out)?;
    // Check the length too, because other memory can have the same address as an empty `out`.
    let is_prefix = written.is_empty() || (written.as_ptr() == start && written.len() <= room);
    assert!(is_prefix, "a writer returns a prefix");
    Ok(written.len())
}

/// Runs `write` on initialised memory and returns how much it wrote. The rest of `out` is zeroed.
pub(crate) fn overwrite(
    out: &mut [u8],
    write: impl FnOnce(&mut Uninit) -> Result<&mut [u8]>,
) -> Result<usize> {
    /// Zeroes the memory that is not proved to be initialised, even during a panic.
    struct Unproved<'a>(&'a mut Uninit);

    impl Drop for Unproved<'_> {
        fn drop(&mut self) {
            zero(self.0);
        }
    }

    // SAFETY: the layouts are the same. `write` may store uninitialised bytes, but the caller sees
    // `out` again only after each byte was either proved to be initialised or zeroed.
    let mut unproved = Unproved(unsafe { &mut *(core::ptr::from_mut(out) as *mut Uninit) });
    let written = write_prefix(unproved.0, write)?;
    unproved.0 = &mut mem::take(&mut unproved.0)[written..];
    Ok(written)
}

/// The first `len` bytes of a caller's buffer, or an error if it is too short.
pub(crate) fn prefix<Byte>(out: &mut [Byte], len: usize) -> Result<&mut [Byte]> {
    let found = out.len();
    out.get_mut(..len).ok_or_else(|| {
        Error::invalid_argument(format_args!("expected a buffer of {len} bytes, found {found}"))
    })
}

/// Fills consecutive pieces of `out`, one for each `(length, job)`, on up to `threads` threads.
pub(crate) fn fill_pieces<Job: Send>(
    out: &mut Uninit,
    jobs: impl Iterator<Item = (usize, Job)> + Send,
    threads: usize,
    fill: impl Fn(Job, &mut Uninit) -> Result<&mut [u8]> + Sync,
) -> Result<&mut [u8]> {
    let mut rest = &mut *out;
    let pieces = jobs.map(|(len, job)| {
        let (piece, after) = mem::take(&mut rest).split_at_mut(len);
        rest = after;
        (piece, job)
    });
    parallel::try_map(pieces, threads, |(piece, job)| {
        let written = write_prefix(piece, |piece| fill(job, piece))?;
        assert_eq!(written, piece.len(), "a job fills its piece");
        Ok(())
    })?;
    let unfilled = rest.len();
    let filled = out.len() - unfilled;
    // SAFETY: the pieces tile `out[..filled]`, and each was proved to be written in full.
    Ok(unsafe { assume_init(&mut out[..filled]) })
}

/// Copies `bytes` to the start of `out`, and returns the copy.
///
/// # Panics
///
/// If `out` is shorter than `bytes`.
pub fn copy<'a>(bytes: &[u8], out: &'a mut Uninit) -> &'a mut [u8] {
    let out = &mut out[..bytes.len()];
    // SAFETY: the two slices are equally long, and `out` is exclusive, so they cannot overlap.
    // The copy initialises all of `out`.
    unsafe {
        out.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        assume_init(out)
    }
}

/// Zeroes `out`, for a library that only writes to initialised memory.
pub fn zero(out: &mut Uninit) -> &mut [u8] {
    out.fill(MaybeUninit::new(0));
    // SAFETY: every byte was just written.
    unsafe { assume_init(out) }
}

/// # Safety
///
/// Every byte of `bytes` must be initialised.
pub(crate) unsafe fn assume_init(bytes: &mut Uninit) -> &mut [u8] {
    // SAFETY: the layouts are the same, and the caller guarantees the contents.
    unsafe { core::slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), bytes.len()) }
}

/// Asks Linux to back a large, new buffer with huge pages, because page faults for every 4 KiB cost
/// more than decoding does. On other systems, and for less than 4 MiB, it does nothing.
pub fn advise_huge_pages(out: &mut Uninit) {
    #[cfg(all(feature = "std", target_os = "linux", not(miri)))]
    {
        const HUGE_PAGE: usize = 2 << 20;
        if out.len() >= 2 * HUGE_PAGE {
            let unaligned = out.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
            let pages = &mut out[unaligned..];
            let len = pages.len() / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the range is aligned and inside `out`, and the advice changes no contents.
            // If the kernel declines it, we lose only speed.
            unsafe { libc::madvise(pages.as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE) };
        }
    }
    let _ = out;
}
