//! The ways to write and read a body. tightwire goes through its public calls, which allocate
//! their results. The others get a buffer that they can reuse, and never have to zero.

#![allow(unsafe_code, reason = "liblz4 is called through C")]

use std::mem;

use lz4_flex::block;
use lz4_sys::{LZ4_compress_default, LZ4_decompress_safe};
use tightwire::clickhouse::{self, CompressOptions, DecompressOptions, Method, checksum};

const CHECKSUM_LEN: usize = 16;
const COMPRESSED_SIZE_AT: usize = 17;
const RAW_SIZE_AT: usize = 21;
const HEADER_LEN: usize = 25;

/// Each function writes to the start of its last argument, and returns that part.
pub struct Contender {
    pub name: &'static str,
    pub compress: for<'a> fn(raw: &[u8], block_size: usize, out: &'a mut Vec<u8>) -> &'a [u8],
    pub decompress: for<'a> fn(body: &[u8], out: &'a mut Vec<u8>) -> &'a [u8],
    pub reads_lz4: bool,
}

/// The first is the reference.
pub const CONTENDERS: [Contender; 5] = [
    Contender {
        name: "liblz4",
        compress: |raw, block_size, out| write_blocks(raw, block_size, out, liblz4_compress),
        decompress: |body, out| read_blocks(body, out, liblz4_decompress),
        reads_lz4: true,
    },
    Contender {
        name: "tightwire",
        compress: |raw, block_size, out| our_compress(Method::Lz4, raw, block_size, out),
        decompress: our_decompress,
        reads_lz4: true,
    },
    Contender {
        name: "lz4_flex",
        compress: |raw, block_size, out| write_blocks(raw, block_size, out, flex_compress),
        decompress: |body, out| read_blocks(body, out, flex_decompress),
        reads_lz4: true,
    },
    Contender {
        name: "tightwire ZSTD 1",
        compress: |raw, block_size, out| our_compress(Method::Zstd, raw, block_size, out),
        decompress: our_decompress,
        reads_lz4: false,
    },
    Contender {
        name: "memcpy",
        compress: |raw, _, out| copy(raw, out),
        decompress: copy,
        reads_lz4: false,
    },
];

fn our_compress<'a>(
    method: Method,
    raw: &[u8],
    block_size: usize,
    out: &'a mut Vec<u8>,
) -> &'a [u8] {
    let options = CompressOptions { method, block_size, threads: Some(1), ..Default::default() };
    drop(mem::take(out));
    *out = clickhouse::compress(raw, &options).unwrap();
    out
}

fn our_decompress<'a>(body: &[u8], out: &'a mut Vec<u8>) -> &'a [u8] {
    let options = DecompressOptions { threads: Some(1), ..Default::default() };
    drop(mem::take(out));
    *out = clickhouse::decompress(body, &options).unwrap();
    out
}

fn copy<'a>(bytes: &[u8], out: &'a mut Vec<u8>) -> &'a [u8] {
    bytes.clone_into(out);
    out
}

/// Writes to the start of its second argument, and returns how much.
type Kernel = fn(&[u8], &mut [u8]) -> usize;

fn write_blocks<'a>(
    raw: &[u8],
    block_size: usize,
    out: &'a mut Vec<u8>,
    kernel: Kernel,
) -> &'a [u8] {
    let mut written = 0;
    for raw in raw.chunks(block_size) {
        let block = room(out, written, HEADER_LEN + block::get_maximum_output_size(raw.len()));
        let len = HEADER_LEN + kernel(raw, &mut block[HEADER_LEN..]);
        block[CHECKSUM_LEN] = Method::Lz4 as u8;
        for (at, size) in [(COMPRESSED_SIZE_AT, len - CHECKSUM_LEN), (RAW_SIZE_AT, raw.len())] {
            block[at..at + 4].copy_from_slice(&(size as u32).to_le_bytes());
        }
        let sum = checksum(&block[CHECKSUM_LEN..len]);
        block[..CHECKSUM_LEN].copy_from_slice(&sum);
        written += len;
    }
    &out[..written]
}

fn read_blocks<'a>(mut body: &[u8], out: &'a mut Vec<u8>, kernel: Kernel) -> &'a [u8] {
    let mut written = 0;
    while !body.is_empty() {
        let [compressed_size, raw_size] = [COMPRESSED_SIZE_AT, RAW_SIZE_AT]
            .map(|at| u32::from_le_bytes(*body[at..].first_chunk().unwrap()) as usize);
        let block = body.split_off(..CHECKSUM_LEN + compressed_size).unwrap();
        assert_eq!(block[..CHECKSUM_LEN], checksum(&block[CHECKSUM_LEN..]));
        written += kernel(&block[HEADER_LEN..], room(out, written, raw_size));
    }
    &out[..written]
}

fn room(out: &mut Vec<u8>, start: usize, len: usize) -> &mut [u8] {
    out.resize(out.len().max(start + len), 0);
    &mut out[start..start + len]
}

fn liblz4_compress(raw: &[u8], out: &mut [u8]) -> usize {
    let (from, to) = (raw.as_ptr().cast(), out.as_mut_ptr().cast());
    // SAFETY: each pointer comes with the length of its buffer.
    let len = unsafe { LZ4_compress_default(from, to, raw.len() as i32, out.len() as i32) };
    len.try_into().unwrap()
}

fn liblz4_decompress(payload: &[u8], out: &mut [u8]) -> usize {
    let (from, to) = (payload.as_ptr().cast(), out.as_mut_ptr().cast());
    // SAFETY: each pointer comes with the length of its buffer.
    let len = unsafe { LZ4_decompress_safe(from, to, payload.len() as i32, out.len() as i32) };
    len.try_into().unwrap()
}

fn flex_compress(raw: &[u8], out: &mut [u8]) -> usize {
    block::compress_into(raw, out).unwrap()
}

fn flex_decompress(payload: &[u8], out: &mut [u8]) -> usize {
    block::decompress_into(payload, out).unwrap()
}
