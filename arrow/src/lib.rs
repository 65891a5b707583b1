//! tightwire's operators over arrow-rs arrays. This crate knows nothing of Python, and has no
//! unsafe code: the C stream interface is in the binding.

pub mod lag;
