//! MySQL values and Vitess positions, judged by the golden vectors and by flate2.

#[path = "../common/mod.rs"]
mod common;
mod gtid_sets;

use std::io::{Read, Write};

use common::{assert_bytes, assert_error, build, cases, size};
use flate2::{Compression, read::ZlibDecoder, write::ZlibEncoder};
use proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};
use tightwire::mysql::{self, DecompressOptions};
use tightwire::{DEFAULT_MAX_OUTPUT, ErrorCode, Result};

const POSITION: &str = "MySQL56/3e11fa47-71ca-11e1-9e33-c80aa9429562:1-2:abc:5:7-9,\n\
                        59d307db-0025-11f2-97cf-02fc00000001:1-15";

fn framed(length_field: u32, content: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(length_field.to_le_bytes().to_vec(), Compression::default());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn decompress(blob: &[u8]) -> Result<Vec<u8>> {
    mysql::decompress(blob, &Default::default())
}

#[test]
fn value_vectors() {
    let strict = DecompressOptions { strict: true, ..Default::default() };
    for mut case in cases("mysql", "decode") {
        let blob = build(&case["blob"]);
        assert_bytes(&decompress(&blob).unwrap(), &case, "raw");
        assert_eq!(mysql::uncompressed_length(&blob).ok(), size(&case["length"]));
        case["error"] = case["strict_error"].take();
        match mysql::decompress(&blob, &strict) {
            Ok(raw) if case["error"].is_null() => assert_bytes(&raw, &case, "raw"),
            refused => assert_error(&refused.unwrap_err(), &case),
        }
    }
    for case in cases("mysql", "encode") {
        let level = size(&case["level"]).unwrap() as i32;
        assert_bytes(&mysql::compress(&build(&case["raw"]), level).unwrap(), &case, "blob");
    }
    for case in cases("mysql", "invalid") {
        let blob = build(&case["blob"]);
        let max_output = size(&case["options"]["max_output"]).unwrap();
        let options = DecompressOptions { max_output, strict: false };
        assert_error(&mysql::decompress(&blob, &options).unwrap_err(), &case);
        assert_eq!(mysql::uncompressed_length(&blob).ok(), size(&case["length"]));
    }
}

#[test]
fn decompressing_into_a_buffer_gives_the_same_verdicts() {
    for case in [cases("mysql", "decode"), cases("mysql", "invalid")].concat() {
        let blob = build(&case["blob"]);
        let mut out = vec![0; 1 << 20];
        let fits = mysql::uncompressed_length(&blob).is_ok_and(|len| len <= out.len());
        for strict in [false, true] {
            let options = DecompressOptions { strict, ..Default::default() };
            let written = mysql::decompress_into(&blob, &mut out, &options);
            if fits {
                let content = written.map(|len| out[..len].to_vec());
                assert_eq!(content, mysql::decompress(&blob, &options), "{}", case["id"]);
            } else {
                assert!(written.is_err());
            }
        }
    }
}

#[test]
fn position_vectors() {
    let decode = |stored: &[u8]| mysql::decode_position(stored, DEFAULT_MAX_OUTPUT);
    for case in cases("positions", "stored") {
        let text = case["text"].as_str().unwrap();
        assert_eq!(decode(&build(&case["stored"])).unwrap(), text);
        assert_eq!(mysql::encode_position(text, false).unwrap(), text.as_bytes());
        assert_eq!(
            decompress(&mysql::encode_position(text, true).unwrap()).unwrap(),
            text.as_bytes()
        );
    }
    for case in cases("positions", "damaged") {
        assert_error(&decode(&build(&case["stored"])).unwrap_err(), &case);
    }
    for case in cases("positions", "parse") {
        let json = mysql::parse_position(case["text"].as_str().unwrap()).unwrap().to_json();
        assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap(), case["position"]);
    }
    for case in cases("positions", "unparsable") {
        assert_error(&mysql::parse_position(case["text"].as_str().unwrap()).unwrap_err(), &case);
    }
}

/// Bytes from an alphabet of any size, so from long runs to noise.
fn content() -> impl Strategy<Value = Vec<u8>> {
    (0..=255u8, 0..17u32)
        .prop_flat_map(|(top, bits)| prop::collection::vec(0..=top, 1..=1usize << bits))
}

/// Noise between copies of every length and distance.
fn repetitive() -> impl Strategy<Value = Vec<u8>> {
    let piece =
        (prop::collection::vec(any::<u8>(), 1..9), any::<prop::sample::Index>(), 0..300usize);
    prop::collection::vec(piece, 1..130).prop_map(|pieces| {
        let mut data = Vec::new();
        for (noise, from, len) in pieces {
            data.extend(noise);
            let from = from.index(data.len());
            for at in from..from + len {
                data.push(data[at]);
            }
        }
        data
    })
}

proptest! {
    #![proptest_config(common::seeded(500))]

    #[test]
    fn flate2_reads_what_we_write(data in prop_oneof![content(), repetitive()], level in 0..=9) {
        let blob = mysql::compress(&data, level).unwrap();
        prop_assert_eq!(&blob[..4], (data.len() as u32).to_le_bytes());
        let mut decoder = ZlibDecoder::new(&blob[4..]);
        let mut read = Vec::new();
        decoder.read_to_end(&mut read).unwrap();
        prop_assert_eq!(read, data);
        let (stream, rest) = blob[4..].split_at(decoder.total_in() as usize);
        prop_assert_eq!(rest, if stream.ends_with(b" ") { &b"."[..] } else { b"" });
    }

    #[test]
    fn we_read_what_flate2_writes(data in content(), excess in 0..3u32) {
        let blob = framed(data.len() as u32 + excess, &data);
        let strict = DecompressOptions { strict: true, ..Default::default() };
        prop_assert_eq!(mysql::decompress(&blob, &strict).is_ok(), excess == 0);
        prop_assert_eq!(decompress(&blob).unwrap(), data);
    }
}

#[test]
fn repetitive_values_are_at_most_5_percent_larger_than_flate2s() {
    let mut runner = TestRunner::deterministic();
    let (mut ours, mut theirs) = (0, 0);
    for _ in 0..100 {
        let data = repetitive().new_tree(&mut runner).unwrap().current();
        ours += mysql::compress(&data, 6).unwrap().len();
        theirs += framed(0, &data).len();
    }
    assert!(ours <= theirs + theirs / 20, "{ours} bytes against {theirs}");
}

#[test]
fn every_cut_is_reported_as_one() {
    let blob = framed(POSITION.len() as u32, POSITION.as_bytes());
    for len in 1..blob.len() {
        let error = decompress(&blob[..len]).unwrap_err();
        assert_eq!((error.code(), error.offset()), (ErrorCode::Truncated, Some(len as u64)));
        assert_eq!(mysql::decode_position(&blob[..len], DEFAULT_MAX_OUTPUT), Err(error));
    }
}

#[test]
fn no_flipped_bit_changes_a_position_in_silence() {
    let blob = framed(POSITION.len() as u32, POSITION.as_bytes());
    for bit in 0..blob.len() * 8 {
        let mut damaged = blob.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        match mysql::decode_position(&damaged, DEFAULT_MAX_OUTPUT) {
            Ok(text) => assert_eq!(text, POSITION),
            Err(error) => assert!(!error.message().contains("position"), "{error}"),
        }
    }
}

#[test]
fn a_checksum_error_gives_both_sums() {
    let mut blob = framed(5, b"hello");
    *blob.last_mut().unwrap() ^= 1;
    blob.extend(b"and more bytes after the stream");
    assert_eq!(
        decompress(&blob).unwrap_err().to_string(),
        "CHECKSUM_MISMATCH at byte 13: \
         the value carries Adler-32 062c0214, but its content gives 062c0215"
    );
}

#[test]
fn a_claimed_gibibyte_is_not_allocated() {
    let content = decompress(&framed(0x3FFF_FFFF, b"hello")).unwrap();
    assert_eq!(content, b"hello");
    assert!(content.capacity() < 1024);
}

#[test]
fn a_bomb_stops_at_max_output_or_at_its_own_length() {
    let zeros = vec![0; 4 << 20];
    let read = |declared, max_output| {
        mysql::decompress(
            &framed(declared, &zeros),
            &DecompressOptions { max_output, strict: false },
        )
    };
    assert!(read(4 << 20, 4 << 20).unwrap() == zeros);
    assert_eq!(read(4 << 20, (4 << 20) - 1).unwrap_err().code(), ErrorCode::LimitExceeded);
    assert_eq!(read(1000, 1000).unwrap_err().code(), ErrorCode::LengthMismatch);
}

#[test]
fn input_too_long_for_30_bits_is_refused() {
    // Never touched, so never backed by memory.
    let error = mysql::compress(&vec![0; 1 << 30], 6).unwrap_err();
    assert_eq!(
        error.to_string(),
        "LIMIT_EXCEEDED: a value holds at most 1073741823 bytes, found 1073741824"
    );
}

#[test]
fn a_cut_position_is_a_shorter_one_or_truncated() {
    for text in [POSITION, "MariaDB/0-1-1083,7-22-5", "FilePos/binlog.000001:4294967296"] {
        assert!(mysql::parse_position(text).is_ok());
        for len in 0..text.len() {
            if let Err(error) = mysql::parse_position(&text[..len]) {
                assert_eq!(error.code(), ErrorCode::Truncated, "{error}");
            }
        }
    }
}
