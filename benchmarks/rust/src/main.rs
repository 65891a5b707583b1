//! The Rust benchmark.

fn main() {}
