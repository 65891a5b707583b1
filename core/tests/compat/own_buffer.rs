use std::mem::MaybeUninit;

use tightwire::buffer::{self, Uninit};
use tightwire::clickhouse::{
    self, CompressOptions, Compressor, DecompressOptions, Decompressor, Encoded, ShouldCancel,
    Verified,
};
use tightwire::{ErrorCode, Result, lz4};

#[test]
fn one_shot_calls() -> Result<()> {
    let (writing, reading) = (CompressOptions::default(), DecompressOptions::default());
    let (mut body, mut rows) = (Vec::new(), Vec::new());
    clickhouse::compress_into(b"rows", &writing, &mut body)?;
    clickhouse::decompress_into(&body, &reading, &mut rows)?;
    assert_eq!(rows, b"rows");

    let memory: &mut Uninit = &mut [MaybeUninit::uninit(); 99];
    let encoded = Encoded::new(b"rows", &writing)?;
    assert_eq!(encoded.write_to_slice(&mut [0; 99])?, encoded.wire_len());
    assert_eq!(encoded.write_to(memory)?, body);
    assert_eq!(encoded.parts().collect::<Vec<&[u8]>>().concat(), body);
    assert_eq!(encoded.into_vec()?, body);

    let verified = Verified::new(&body, &reading)?;
    assert_eq!(verified.decode_to_slice(&mut [0; 99])?, verified.raw_len());
    assert_eq!(verified.decode_to(memory)?, b"rows");

    let stop: ShouldCancel<'_> = &|| true;
    assert_eq!(verified.decode_cancellable(memory, stop).unwrap_err().code(), ErrorCode::Cancelled);
    let cancelled = Encoded::new_cancellable(b"rows", &writing, stop).unwrap_err();
    assert_eq!(cancelled.code().as_str(), "CANCELLED");
    Ok(())
}

#[test]
fn streams() -> Result<()> {
    let mut compressor = Compressor::new(&CompressOptions { block_size: 4, ..Default::default() })?;
    assert_eq!(compressor.compress_cancellable(b"ro", &|| false)?.wire_len(), 0);
    assert_eq!((compressor.buffered_len(), compressor.work_len(3)), (2, 4));
    let body = compressor.compress_parts(b"ws")?.into_vec()?;

    let mut decompressor = Decompressor::new(&Default::default())?;
    decompressor.feed(&body)?;
    assert_eq!(decompressor.undecoded(), body);
    assert_eq!(decompressor.read_into(&mut Vec::new())?, 4);
    Ok(())
}

#[test]
fn buffers_and_raw_lz4() -> Result<()> {
    let mut block = Vec::new();
    buffer::reserve(&mut block, 9)?;
    buffer::append(&mut block, lz4::max_compressed_len(4), |out| Ok(lz4::compress(b"rows", out)))?;
    buffer::extend(&mut block, b"")?;

    let memory = &mut [MaybeUninit::uninit(); 4];
    buffer::advise_huge_pages(memory);
    assert_eq!(buffer::zero(memory), [0; 4]);
    assert_eq!(buffer::write_prefix(memory, |out| Ok(buffer::copy(b"ro", out)))?, 2);
    assert_eq!(lz4::decompress(&block, memory).unwrap(), b"rows");
    assert!(lz4::decompress(&block, &mut memory[..3]).unwrap_err().is_overflow());
    assert_eq!(lz4::decompress(&block[..3], memory), Err(lz4::Malformed::Cut));
    Ok(())
}
