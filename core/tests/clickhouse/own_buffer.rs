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
