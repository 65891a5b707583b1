//! Cut and changed bodies, limits and bad options.

use super::*;

const BLOCK_SIZE: usize = 200;

/// A body of several blocks, and for each of its bytes the number and start of its block.
fn sample(method: Method) -> (Vec<u8>, Vec<(usize, u64)>) {
    let (mut body, mut places) = (Vec::new(), Vec::new());
    for (number, raw) in rows(25).chunks(BLOCK_SIZE).enumerate() {
        let start = body.len() as u64;
        body.extend(compress(raw, &options(method, BLOCK_SIZE)).unwrap());
        places.resize(body.len(), (number, start));
    }
    (body, places)
}

#[test]
fn every_cut_inside_a_block_is_reported() {
    for (body, places) in METHODS.map(sample) {
        for (cut, &(number, start)) in places.iter().enumerate() {
            let whole = decompress(&body[..cut], &Default::default());
            let (raw, end) = decompress_in_chunks(&body[..cut], 11, &Default::default());
            assert_eq!(raw, rows(25)[..number * BLOCK_SIZE]);
            if cut as u64 == start {
                assert_eq!((whole, end), (Ok(raw), Ok(())));
            } else {
                let error = whole.unwrap_err();
                assert_eq!((error.code(), error.offset()), (ErrorCode::Truncated, Some(start)));
                assert_eq!(end, Err(error));
            }
        }
    }
}

#[test]
fn every_changed_byte_is_reported_at_its_block() {
    for (body, places) in METHODS.map(sample) {
        for (at, &(number, start)) in places.iter().enumerate() {
            for flip in [1, 2, 0x10, 0x12, 0x80, 0xff] {
                let mut damaged = body.clone();
                damaged[at] ^= flip;
                let error = decompress(&damaged, &Default::default()).unwrap_err();
                assert_eq!(error.offset(), Some(start), "{error}");
                if !(16..25).contains(&(at as u64 - start)) {
                    assert_eq!(error.code(), ErrorCode::ChecksumMismatch);
                }
                let (raw, end) = decompress_in_chunks(&damaged, 64, &Default::default());
                assert_eq!(raw, rows(25)[..number * BLOCK_SIZE]);
                assert_eq!(end.unwrap_err().offset(), Some(start));
            }
        }
    }
}

#[test]
fn the_first_fault_wins_at_any_thread_count() {
    let mut body = compress(&rows(120_000), &options(Method::None, 100_000)).unwrap();
    for block in [7, 8, 20] {
        body[block * 100_025 + 30] ^= 1;
    }
    for threads in [1, 2, 7] {
        let options = DecompressOptions { threads: Some(threads), ..Default::default() };
        assert_eq!(decompress(&body, &options).unwrap_err().offset(), Some(7 * 100_025));
    }
}

#[test]
fn a_zstd_call_does_not_depend_on_earlier_calls() {
    let zstd = |level| CompressOptions { level: Some(level), ..options(Method::Zstd, 1 << 20) };
    let first = compress(&rows(500), &zstd(1)).unwrap();
    let mut damaged = compress(&rows(900), &zstd(3)).unwrap();
    *damaged.last_mut().unwrap() = 0;
    forge_checksum(&mut damaged);
    assert_eq!(decompress(&damaged, &Default::default()).unwrap_err().code(), ErrorCode::Corrupt);
    assert_eq!(compress(&rows(500), &zstd(1)).unwrap(), first);
    assert_eq!(decompress(&first, &Default::default()).unwrap(), rows(500));
}

#[test]
fn a_cut_lz4_payload_is_described() {
    for (payload, place) in [
        (&b"\xC0abc"[..], "3 bytes into a run of 12 literals"),
        (b"\x10a\x01\0\xF0\x01a", "1 byte into a run of 16 literals"),
        (b"\xF0\xFF", "inside the length of a literal run"),
        (b"\x10a\x01", "inside the offset of a match"),
        (b"\x1Fa\x01\0\xFF", "inside the length of a match"),
        (b"\x10a\x01\0", "without its closing run of literals"),
    ] {
        let error = decompress(&lz4_block(payload, 400), &Default::default()).unwrap_err();
        assert_eq!(
            error.message(),
            format!("the payload is not valid LZ4: the block ends {place}")
        );
    }
}

#[test]
fn a_failed_stream_stays_failed() {
    let valid = compress(b"rows", &Default::default()).unwrap();
    let mut decompressor = Decompressor::new(&Default::default()).unwrap();
    decompressor.feed(&[b"!", &valid[1..]].concat()).unwrap();
    let error = decompressor.read(10).unwrap_err();
    assert_eq!(error.code(), ErrorCode::ChecksumMismatch);
    assert_eq!(decompressor.feed(&valid), Err(error.clone()));
    assert_eq!(decompressor.read(10), Err(error.clone()));
    assert_eq!(decompressor.finish(), Err(error));
}

#[test]
fn max_output_caps_the_total_of_a_call_and_each_block_of_a_stream() {
    let body = compress(&[7; 250], &options(Method::None, 100)).unwrap();
    let limit = |max_output| DecompressOptions { max_output, ..Default::default() };
    assert_eq!(decompress(&body, &limit(250)).unwrap(), [7; 250]);
    assert_eq!(
        decompress(&body, &limit(249)).unwrap_err().to_string(),
        "LIMIT_EXCEEDED at byte 250: the output needs at least 250 bytes, but max_output is 249"
    );
    assert_eq!(decompress_in_chunks(&body, 999, &limit(100)), (vec![7; 250], Ok(())));
    let (_, end) = decompress_in_chunks(&body[..25], 999, &limit(99));
    assert_eq!(end.unwrap_err().code(), ErrorCode::LimitExceeded);
}

#[test]
fn bad_options_are_named() {
    let zstd = options(Method::Zstd, 1);
    for (options, message) in [
        (options(Method::Lz4, 0), "block_size must be from 1 to 1073741824, found 0"),
        (CompressOptions { level: Some(23), ..zstd }, "level must be from 1 to 22, found 23"),
        (CompressOptions { threads: Some(0), ..zstd }, "threads must be at least 1, found 0"),
        (
            CompressOptions { level: Some(3), ..Default::default() },
            "level applies only to ZSTD, found level 3 with LZ4",
        ),
    ] {
        let error = compress(b"", &options).unwrap_err();
        assert_eq!((error.code(), error.message()), (ErrorCode::InvalidArgument, message));
        assert_eq!(Compressor::new(&options).unwrap_err(), error);
    }
}
