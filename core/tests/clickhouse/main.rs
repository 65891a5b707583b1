//! ClickHouse blocks: golden vectors, damage, properties and the I/O adapters.

mod adapters;
#[cfg(feature = "http")]
mod batcher;
mod cancel;
mod column_codecs;
#[path = "../common/mod.rs"]
mod common;
mod damage;
mod flips;
mod memory_safety;
mod outside_data;
mod own_buffer;
#[cfg(feature = "inspect")]
mod parts;
mod properties;
#[cfg(feature = "rows")]
mod rows;
mod vectors;

use common::{assert_bytes, assert_error, build, cases, conformance, seeded, size};
use serde_json::Value;
use tightwire::clickhouse::{
    CompressOptions, Compressor, DecompressOptions, Decompressor, Encoded, Method, Reader,
    Verified, Writer, checksum, compress, compress_into, decompress, decompress_into,
};
use tightwire::{Error, ErrorCode};

const METHODS: [Method; 3] = [Method::Lz4, Method::Zstd, Method::None];

fn options(method: Method, block_size: usize) -> CompressOptions {
    CompressOptions { method, block_size, ..Default::default() }
}

fn rows(count: usize) -> Vec<u8> {
    (0..count)
        .flat_map(|id| format!("{{\"id\":{id},\"page\":\"/{}\"}}\n", id % 7).into_bytes())
        .collect()
}

fn compress_in_chunks(data: &[u8], chunk_len: usize, options: &CompressOptions) -> Vec<u8> {
    let mut compressor = Compressor::new(options).unwrap();
    let mut body = Vec::new();
    for chunk in data.chunks(chunk_len) {
        body.extend(compressor.compress(chunk).unwrap());
    }
    body.extend(compressor.flush().unwrap());
    body
}

/// Gives a changed block the checksum that matches it.
fn forge_checksum(block: &mut [u8]) {
    let forged = checksum(&block[16..]);
    block[..16].copy_from_slice(&forged);
}

/// A block with a right checksum around any payload.
fn lz4_block(payload: &[u8], raw_len: u32) -> Vec<u8> {
    let sizes = [payload.len() as u32 + 9, raw_len].map(u32::to_le_bytes).concat();
    let mut block = [&[0; 16][..], &[Method::Lz4 as u8], &sizes, payload].concat();
    forge_checksum(&mut block);
    block
}

/// What a stream delivered, and how it ended.
fn decompress_in_chunks(
    body: &[u8],
    chunk_len: usize,
    options: &DecompressOptions,
) -> (Vec<u8>, Result<(), Error>) {
    let mut decompressor = Decompressor::new(options).unwrap();
    let mut raw = Vec::new();
    let fed = body.chunks(chunk_len).try_for_each(|chunk| {
        decompressor.feed(chunk)?;
        while !decompressor.needs_input() {
            raw.extend(decompressor.read(usize::MAX)?);
        }
        Ok(())
    });
    (raw, fed.and_then(|()| decompressor.finish()))
}
