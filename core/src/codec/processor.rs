//! Runs a hot loop with the best instructions that the processor has.
//!
//! Only inlined code is compiled again for those, which is why such loops are `inline(always)`.

#![cfg_attr(feature = "tuned", allow(unsafe_code))]

/// Runs a copy of `kernel` that is compiled for AVX2 if the processor has it, and the plain copy
/// otherwise.
#[inline(always)]
pub(crate) fn for_this_processor<T>(kernel: impl FnOnce() -> T) -> T {
    #[cfg(all(
        target_arch = "x86_64",
        feature = "std",
        feature = "tuned",
        not(feature = "force-portable")
    ))]
    {
        use std::is_x86_feature_detected as has;

        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt")]
        fn with_avx2<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }

        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") {
            // SAFETY: the processor has every feature that the function enables.
            return unsafe { with_avx2(kernel) };
        }
    }
    kernel()
}
