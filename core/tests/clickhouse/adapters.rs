//! `Reader` and `Writer`.

use std::io::{self, BufRead, Read, Write};

use super::*;

#[test]
fn write_the_one_shot_bytes_and_read_them_back() {
    let data = rows(200_000);
    let mut writer = Writer::new(Vec::new(), &Default::default()).unwrap();
    data.chunks(99_991).try_for_each(|chunk| writer.write_all(chunk)).unwrap();
    let body = writer.finish().unwrap();
    assert!(body == compress(&data, &Default::default()).unwrap());

    let mut raw = Vec::new();
    Reader::new(&body[..], &Default::default()).unwrap().read_to_end(&mut raw).unwrap();
    assert!(raw == data);
}

#[test]
fn lines_span_blocks() {
    let body = compress(b"one\ntwo\nthree", &options(Method::Lz4, 3)).unwrap();
    let lines = Reader::new(&body[..], &Default::default()).unwrap().lines();
    assert_eq!(lines.map(Result::unwrap).collect::<Vec<_>>(), ["one", "two", "three"]);
}

#[test]
fn flushing_never_writes_an_empty_block() {
    let mut writer = Writer::new(Vec::new(), &options(Method::None, 4)).unwrap();
    writer.flush().unwrap();
    writer.write_all(b"rows").unwrap();
    writer.flush().unwrap();
    assert_eq!(writer.finish().unwrap().len(), 25 + 4);
}

#[test]
fn a_read_error_downcasts_to_ours() {
    let body = compress(&rows(3), &Default::default()).unwrap();
    let mut reader = Reader::new(&body[..30], &Default::default()).unwrap();
    let error = reader.read_to_end(&mut Vec::new()).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::InvalidData);
    assert_eq!(error.downcast::<Error>().unwrap().code(), ErrorCode::Truncated);
}

#[test]
fn nothing_follows_a_failed_write() {
    let mut room = [0; 10];
    let mut writer = Writer::new(&mut room[..], &Default::default()).unwrap();
    writer.write_all(b"rows").unwrap();
    assert_eq!(writer.flush().unwrap_err().kind(), io::ErrorKind::WriteZero);
    assert_eq!(writer.write(b"more").unwrap_err().to_string(), "an earlier write failed");
}
