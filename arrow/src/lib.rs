//! tightwire's operators over arrow-rs arrays. This crate knows nothing of Python, and has no
//! unsafe code: the C stream interface is in the binding.

mod checked;
pub mod lag;
pub mod rows;
