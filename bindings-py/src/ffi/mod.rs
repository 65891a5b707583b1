//! All of this binding's unsafe code.

#![allow(unsafe_code)]

pub mod arrow;
mod bytes;

pub use bytes::{copy_buffer, new_bytes};
