//! The two operations that need a processor's own instructions. Neither affects the output.

pub type Chunk = [u8; 32];

/// The index of the first byte in which `a` and `b` differ.
#[inline(always)]
pub fn first_difference(a: &Chunk, b: &Chunk) -> Option<usize> {
    platform::first_difference(a, b)
}

/// Starts to load the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse", not(feature = "force-portable")))]
    {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: there is SSE, and a prefetch never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
    }
    let _ = address;
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(feature = "force-portable")))]
mod platform {
    use core::arch::x86_64::{__m128i, _mm_cmpeq_epi8, _mm_movemask_epi8};
    use core::mem::transmute;

    use super::Chunk;

    #[inline(always)]
    pub fn first_difference(a: &Chunk, b: &Chunk) -> Option<usize> {
        // SAFETY: any 16 bytes are a vector, and this module is only built where there is SSE2.
        let [low, high] = unsafe {
            let [a, b] = transmute::<[Chunk; 2], [[__m128i; 2]; 2]>([*a, *b]);
            [
                _mm_movemask_epi8(_mm_cmpeq_epi8(a[0], b[0])),
                _mm_movemask_epi8(_mm_cmpeq_epi8(a[1], b[1])),
            ]
        };
        let different = !(low | high << 16);
        (different != 0).then_some(different.trailing_zeros() as usize)
    }
}

#[cfg(all(target_arch = "wasm32", target_feature = "simd128", not(feature = "force-portable")))]
mod platform {
    use core::arch::wasm32::{u8x16_bitmask, u8x16_ne, v128};
    use core::mem::transmute;

    use super::Chunk;

    #[inline(always)]
    pub fn first_difference(a: &Chunk, b: &Chunk) -> Option<usize> {
        // SAFETY: any 16 bytes are a vector.
        let [a, b] = unsafe { transmute::<[Chunk; 2], [[v128; 2]; 2]>([*a, *b]) };
        let half = |at: usize| u32::from(u8x16_bitmask(u8x16_ne(a[at], b[at])));
        let different = half(0) | half(1) << 16;
        (different != 0).then_some(different.trailing_zeros() as usize)
    }
}

#[cfg(all(
    target_arch = "aarch64",
    target_endian = "little",
    target_feature = "neon",
    not(feature = "force-portable")
))]
mod platform {
    use core::arch::aarch64::{
        uint8x16_t, vbicq_u8, vceqq_u8, vpaddq_u8, vreinterpretq_u16_u8, vshrn_n_u16,
    };
    use core::mem::transmute;

    use super::Chunk;

    /// NEON has no instruction that gathers one bit from each byte, so this gathers two. Each byte
    /// that differs keeps the bits below. Adding neighbours packs four bytes into 16 bits, with
    /// their flags in order in the middle 8, and a narrowing shift keeps those.
    const FLAGS: [[u8; 4]; 4] = [[0x30, 0xC0, 0x03, 0x0C]; 4];

    #[inline(always)]
    pub fn first_difference(a: &Chunk, b: &Chunk) -> Option<usize> {
        // SAFETY: any 16 bytes are a vector, and this module is only built where there is NEON.
        let different: u64 = unsafe {
            let [a, b] = transmute::<[Chunk; 2], [[uint8x16_t; 2]; 2]>([*a, *b]);
            let flags = transmute::<[[u8; 4]; 4], uint8x16_t>(FLAGS);
            let low = vbicq_u8(flags, vceqq_u8(a[0], b[0]));
            let high = vbicq_u8(flags, vceqq_u8(a[1], b[1]));
            transmute(vshrn_n_u16::<4>(vreinterpretq_u16_u8(vpaddq_u8(low, high))))
        };
        (different != 0).then_some(different.trailing_zeros() as usize / 2)
    }
}

#[cfg(any(
    feature = "force-portable",
    not(any(
        all(target_arch = "x86_64", target_feature = "sse2"),
        all(target_arch = "wasm32", target_feature = "simd128"),
        all(target_arch = "aarch64", target_endian = "little", target_feature = "neon"),
    )),
))]
mod platform {
    use super::Chunk;

    #[inline(always)]
    pub fn first_difference(a: &Chunk, b: &Chunk) -> Option<usize> {
        let (a, b) = (a.as_chunks::<16>().0, b.as_chunks::<16>().0);
        (0..2).find_map(|half| {
            let different = u128::from_le_bytes(a[half]) ^ u128::from_le_bytes(b[half]);
            (different != 0).then_some(16 * half + different.trailing_zeros() as usize / 8)
        })
    }
}
