//! The golden vectors.

use super::*;

#[test]
fn decode_whole_and_byte_by_byte() {
    for case in cases("clickhouse", "decode") {
        let body = build(&case["body"]);
        assert_bytes(&decompress(&body, &Default::default()).unwrap(), &case, "raw");
        let (raw, end) = decompress_in_chunks(&body, 1, &Default::default());
        assert_eq!(end, Ok(()), "{}", case["id"]);
        assert_bytes(&raw, &case, "raw");
    }
}

#[test]
fn encode_to_the_same_bytes_however_it_is_done() {
    for case in cases("clickhouse", "encode") {
        let (raw, options) = (build(&case["raw"]), compress_options(&case["options"]));
        let body = compress(&raw, &CompressOptions { threads: Some(1), ..options }).unwrap();
        assert!(decompress(&body, &Default::default()).unwrap() == raw, "{}", case["id"]);
        // lz4_flex chooses other matches, which are just as valid.
        if cfg!(feature = "tuned") || options.method != Method::Lz4 {
            assert_bytes(&body, &case, "body");
        }
        let threaded = CompressOptions { threads: Some(3), ..options };
        assert!(compress(&raw, &threaded).unwrap() == body, "{}", case["id"]);
        assert!(compress_in_chunks(&raw, 7, &options) == body, "{}", case["id"]);
    }
}

#[test]
fn invalid_bodies_give_their_error() {
    for case in cases("clickhouse", "invalid") {
        let body = build(&case["body"]);
        let mut options = DecompressOptions::default();
        options.max_output = size(&case["options"]["max_output"]).unwrap_or(options.max_output);
        assert_error(&decompress(&body, &options).unwrap_err(), &case);
        for chunk_len in [1, body.len()] {
            assert_error(&decompress_in_chunks(&body, chunk_len, &options).1.unwrap_err(), &case);
        }
    }
}

fn compress_options(given: &Value) -> CompressOptions {
    let default = CompressOptions::default();
    options(
        given["method"].as_str().map_or(default.method, |name| name.parse().unwrap()),
        size(&given["block_size"]).unwrap_or(default.block_size),
    )
}
