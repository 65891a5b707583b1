//! All of this binding's unsafe code.

#![allow(unsafe_code)]

pub mod arrow;
mod bytes;
mod gil;
mod objects;

pub use bytes::{copy_buffer, new_bytes};
pub use gil::attach_in_callback;
pub use objects::new_instance;
