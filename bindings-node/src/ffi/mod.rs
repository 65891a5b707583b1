//! Turns JavaScript values into [`Value`](tightwire_js::Value)s and back.
//!
//! A call borrows its bytes from JavaScript, and any JavaScript code could resize or detach them.
//! Such code can hide wherever a property is read or set, as a getter or setter on a prototype. So
//! a call has three phases, and only the first and the last touch a property:
//!
//! 1. [`Tree::gather`] collects the handles of the arguments.
//! 2. [`read`] borrows the bytes, the operation runs, and [`write`] makes the leaves of the result.
//! 3. [`Tree::assemble`] builds the result's objects, once nothing is borrowed any more.

#![allow(unsafe_code)]

mod convert;
mod memory;
mod tree;

pub use convert::{Vectors, read, to_limit_error, write};
pub use tree::Tree;
