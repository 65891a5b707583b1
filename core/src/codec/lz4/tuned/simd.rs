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

#[cfg(any(
    feature = "force-portable",
    not(any(
        all(target_arch = "x86_64", target_feature = "sse2"),
        all(target_arch = "wasm32", target_feature = "simd128"),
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
