//! Calls that are stopped between two blocks.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::*;

/// Lets `blocks` blocks through, and cancels from then on.
fn after(blocks: usize) -> impl Fn() -> bool + Sync {
    let asked = AtomicUsize::new(0);
    move || asked.fetch_add(1, Relaxed) >= blocks
}

#[test]
fn each_block_is_a_chance_to_stop_at_any_thread_count() {
    let data = vec![7; 2_000_000];
    for threads in [Some(1), Some(3)] {
        let writing = CompressOptions { threads, ..options(Method::Lz4, 100_000) };
        let stopped = Encoded::new_cancellable(&data, &writing, &after(19));
        assert_eq!(stopped.unwrap_err().code(), ErrorCode::Cancelled);
        let body = Encoded::new_cancellable(&data, &writing, &after(20)).unwrap();
        let body = body.into_vec().unwrap();

        let reading = DecompressOptions { threads, ..Default::default() };
        let verified = Verified::new(&body, &reading).unwrap();
        let mut out = Box::new_uninit_slice(data.len());
        let stopped = verified.decode_cancellable(&mut out, &after(19));
        assert_eq!(stopped.unwrap_err().code(), ErrorCode::Cancelled);
        assert!(verified.decode_cancellable(&mut out, &after(20)).unwrap() == data);
    }
}

#[test]
fn a_cancelled_compressor_takes_none_of_the_chunk() {
    let options = options(Method::Lz4, 4);
    for blocks in 0..3 {
        let mut compressor = Compressor::new(&options).unwrap();
        assert_eq!(compressor.compress(b"ab").unwrap(), b"");
        let stopped = compressor.compress_cancellable(b"0123456789x", &after(blocks));
        assert_eq!(stopped.unwrap_err().code(), ErrorCode::Cancelled);
        let body = [compressor.compress(b"cde").unwrap(), compressor.flush().unwrap()].concat();
        assert_eq!(body, compress(b"abcde", &options).unwrap());
    }
}
