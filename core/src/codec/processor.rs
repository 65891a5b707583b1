//! Runs a hot loop with the best instructions that the processor has.
//!
//! A `kernel` is compiled once for each set of instructions. That covers only inlined code, which is
//! why kernels are `inline(always)`. Without the features `tuned` and `std` there is only the plain
//! copy, and no `unsafe`.

pub(crate) use dispatch::{for_this_processor, with_widest_vectors};

#[cfg(all(
    target_arch = "x86_64",
    feature = "std",
    feature = "tuned",
    not(feature = "force-portable")
))]
#[allow(unsafe_code)]
mod dispatch {
    use std::is_x86_feature_detected as has;

    /// Runs `kernel` with AVX2 if the processor has it.
    #[inline(always)]
    pub fn for_this_processor<T>(kernel: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt")]
        fn with_avx2<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }

        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") {
            // SAFETY: the processor has every feature that the function enables.
            return unsafe { with_avx2(kernel) };
        }
        kernel()
    }

    /// Prefers AVX-512, which can multiply and rotate 64-bit words. Some processors slow their clock
    /// for it, so it suits only long work.
    #[rustversion::since(1.89)]
    #[inline(always)]
    pub fn with_widest_vectors<T>(kernel: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512dq")]
        fn with_avx512<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }

        if has!("avx512f") && has!("avx512dq") {
            // SAFETY: the processor has every feature that the function enables.
            return unsafe { with_avx512(kernel) };
        }
        for_this_processor(kernel)
    }

    // An older compiler cannot enable AVX-512.
    #[rustversion::before(1.89)]
    pub use for_this_processor as with_widest_vectors;
}

#[cfg(not(all(
    target_arch = "x86_64",
    feature = "std",
    feature = "tuned",
    not(feature = "force-portable")
)))]
mod dispatch {
    #[inline(always)]
    pub fn for_this_processor<T>(kernel: impl FnOnce() -> T) -> T {
        kernel()
    }

    pub use for_this_processor as with_widest_vectors;
}
