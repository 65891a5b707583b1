//! Output that goes into the caller's memory.

use super::*;

#[test]
fn a_stream_appends_valid_blocks_and_keeps_the_input_that_it_cannot_decode() {
    let text = b"Code: 241. DB::Exception: Memory limit exceeded";
    let body = compress(b"one two three", &options(Method::Lz4, 4)).unwrap();
    let mut decompressor = Decompressor::new(&Default::default()).unwrap();
    let mut out = b"> ".to_vec();
    decompressor.feed(&body[..9]).unwrap();
    assert_eq!(decompressor.read_into(&mut out), Ok(0));

    decompressor.feed(&[&body[9..], text].concat()).unwrap();
    assert_eq!(decompressor.read(4).unwrap(), b"one ");
    assert_eq!(decompressor.read_into(&mut out), Ok(9));
    let error = decompressor.read_into(&mut out).unwrap_err();
    assert_eq!(error.code(), ErrorCode::UnsupportedMethod);
    assert_eq!(error.offset(), Some(body.len() as u64));
    assert_eq!(out, b"> two three");
    assert_eq!(decompressor.undecoded(), text);
}

#[test]
fn every_kind_of_buffer_gets_the_same_bytes() {
    let data = rows(50_000);
    for (method, threads) in [(Method::Lz4, 1), (Method::Lz4, 3), (Method::Zstd, 2)] {
        let writing = CompressOptions { threads: Some(threads), ..options(method, 100_000) };
        let reading = DecompressOptions { threads: Some(threads), ..Default::default() };
        let body = compress(&data, &writing).unwrap();

        let mut out = b"kept".to_vec();
        compress_into(&data, &writing, &mut out).unwrap();
        decompress_into(&body, &reading, &mut out).unwrap();
        assert!(out == [b"kept", &body[..], &data].concat());

        let mut out = vec![7; body.len() + data.len() + 2];
        let len = Encoded::new(&data, &writing).unwrap().write_to_slice(&mut out).unwrap();
        let decoded = Verified::new(&body, &reading).unwrap().decode_to_slice(&mut out[len + 1..]);
        assert_eq!(decoded, Ok(data.len()));
        assert!(out == [&body[..], &[7], &data, &[7]].concat());
    }
}

#[test]
fn a_short_buffer_is_an_error_and_is_left_alone() {
    let body = compress(b"rows", &Default::default()).unwrap();
    let mut out = [7; 3];
    let error = Encoded::new(b"rows", &Default::default()).unwrap().write_to_slice(&mut out);
    assert_eq!(error, Err(Error::invalid_argument("expected a buffer of 30 bytes, found 3")));
    let error = Verified::new(&body, &Default::default()).unwrap().decode_to_slice(&mut out);
    assert_eq!(error, Err(Error::invalid_argument("expected a buffer of 4 bytes, found 3")));
    assert_eq!(out, [7; 3]);
}

#[test]
fn a_compressor_says_how_much_it_would_compress() {
    let mut compressor = Compressor::new(&options(Method::None, 10)).unwrap();
    for (chunk_len, work_len, buffered_len) in [(4, 0, 4), (5, 0, 9), (1, 10, 0), (27, 20, 7)] {
        assert_eq!(compressor.work_len(chunk_len), work_len);
        let blocks = compressor.compress(&vec![0; chunk_len]).unwrap();
        assert_eq!(decompress(&blocks, &Default::default()).unwrap().len(), work_len);
        assert_eq!(compressor.buffered_len(), buffered_len);
    }
}
