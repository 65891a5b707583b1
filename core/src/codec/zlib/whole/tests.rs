//! Compares verdicts with zlib-rs, on streams from three encoders and on their mutations.

use alloc::vec;
use alloc::vec::Vec;
use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::codec::zlib::format::HEADER_ORDER;
use crate::codec::zlib::inflate::{Stop, Wrapper, inflate};
use crate::codec::zlib::{adler32, append_compressed};

fn ours(stream: &[u8], room: usize) -> Option<Vec<u8>> {
    let mut out = vec![0xAA; room];
    super::inflate(stream, &mut out).map(|(len, _)| out[..len].to_vec())
}

fn zlibs(stream: &[u8], room: usize) -> Option<Vec<u8>> {
    let inflated = inflate(stream, Wrapper::Zlib, room);
    (inflated.stop == Stop::End).then_some(inflated.content)
}

/// Skewed bytes, whose rarest get long code words, between copies of every length and distance.
fn content() -> impl Strategy<Value = Vec<u8>> {
    let byte = (any::<u8>(), any::<u16>())
        .prop_map(|(low, skew)| low % 8 + 8 * skew.leading_zeros() as u8);
    let piece = (prop::collection::vec(byte, 1..40), any::<u16>(), 0..16u32, 0..300usize, 0..7u32);
    (0..9u32)
        .prop_flat_map(move |bits| prop::collection::vec(piece.clone(), 1..=1usize << bits))
        .prop_map(|pieces| {
            let mut data = Vec::new();
            for (literals, distance, nearness, len, shortness) in pieces {
                data.extend(literals);
                let distance = 1 + usize::from(distance >> nearness) % data.len();
                for _ in 0..len >> shortness {
                    data.push(data[data.len() - distance]);
                }
            }
            data
        })
}

/// A flush ends a block and adds an empty stored one, so this stream has blocks of several types.
fn in_blocks(data: &[u8], level: u8, blocks: usize) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(level.into()));
    for block in data.chunks(data.len().div_ceil(blocks)) {
        encoder.write_all(block).unwrap();
        encoder.flush().unwrap();
    }
    encoder.finish().unwrap()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn verdicts_are_zlibs(
        data in content(),
        level in 0..=9u8,
        blocks in 0..4usize,
        flips in prop::collection::vec((any::<u32>(), 0..24u32), 100),
    ) {
        let mut stream = Vec::new();
        match blocks {
            0 => append_compressed(&data, level, &mut stream).unwrap(),
            _ => stream = in_blocks(&data, level, blocks),
        }
        prop_assert_eq!(ours(&stream, data.len() - 1), None);
        prop_assert_eq!(ours(&stream, data.len()), Some(data.clone()));
        let room = data.len() + 300;
        prop_assert_eq!(ours(&stream, room), Some(data));

        for (place, earliness) in flips {
            let bit = (place >> earliness) as usize % (8 * stream.len());
            prop_assert_eq!(ours(&stream[..stream.len() - 1 - bit / 8], room), None);
            let mut damaged = stream.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            prop_assert_eq!(ours(&damaged, room), zlibs(&damaged, room));

            // A wrong checksum would hide most differences, so also compare the blocks alone.
            let mut out = vec![0; room];
            let ours = super::decode_blocks(&damaged[2..], &mut out).map(|(len, _)| &out[..len]);
            let raw = inflate(&damaged[2..], Wrapper::Raw, room);
            prop_assert_eq!(ours, (raw.stop == Stop::End).then_some(&raw.content[..]));
        }
    }
}

/// A zlib stream of `content`, from fields given as a value and its width in bits.
fn stream_of(fields: &[(u32, u32)], content: &[u8]) -> Vec<u8> {
    let bits =
        fields.iter().flat_map(|&(value, width)| (0..width).map(move |bit| value >> bit & 1));
    let bits: Vec<u32> = bits.collect();
    let bytes = bits.chunks(8).map(|bits| bits.iter().rfold(0, |byte, &bit| byte << 1 | bit as u8));
    [0x78, 0x9C].into_iter().chain(bytes).chain(adler32(content).to_be_bytes()).collect()
}

/// The field for a code word, which is sent from its highest bit.
fn word(value: u32, width: u32) -> (u32, u32) {
    (value.reverse_bits() >> (32 - width), width)
}

/// A fixed block of 259 zeros: a literal and one match.
fn fixed(length_symbol: u32) -> Vec<u8> {
    let length = word(0xC0 + length_symbol - 280, 8);
    stream_of(&[(0b011, 3), word(0x30, 8), length, word(0, 5), word(0, 7)], &[0; 259])
}

/// A dynamic block of 4 zeros: a literal, and a match whose distance code has one word or none.
fn dynamic(literal_count: u32, distance_lens: &[u32], distance_word: u32) -> Vec<u8> {
    let mut fields =
        vec![(0b101, 3), (literal_count - 257, 5), (distance_lens.len() as u32 - 1, 5), (15, 4)];
    fields.extend(HEADER_ORDER.map(|symbol| (if symbol < 4 { 2 } else { 0 }, 3)));
    let literal_lens = (0..literal_count).map(|symbol| match symbol {
        0 => 1,
        256 | 257 => 2,
        _ => 0,
    });
    fields.extend(literal_lens.chain(distance_lens.iter().copied()).map(|len| word(len, 2)));
    fields.extend([word(0, 1), word(0b11, 2), word(distance_word, 1), word(0b10, 2)]);
    stream_of(&fields, &[0; 4])
}

/// A fixed block of zeros, whose last match is far enough in to use any distance symbol.
fn far(distance_symbol: u32) -> Vec<u8> {
    let longest = word(0xC5, 8);
    let mut fields = vec![(0b011, 3), word(0x30, 8)];
    fields.extend([longest, word(0, 5)].repeat(100));
    fields.extend([longest, word(distance_symbol, 5), (0, 13), word(0, 7)]);
    stream_of(&fields, &vec![0; 1 + 101 * 258])
}

#[test]
fn what_only_libdeflate_accepts_is_refused() {
    let one_of = |count: usize| [vec![1], vec![0; count - 1]].concat();
    let valid = [fixed(285), far(29), dynamic(258, &[1], 0), dynamic(286, &one_of(30), 0)];
    let invalid = [
        fixed(286),
        fixed(287),
        far(30),
        far(31),
        dynamic(287, &[1], 0),
        dynamic(258, &one_of(31), 0),
        dynamic(258, &[1], 1),
        dynamic(258, &[0], 0),
    ];
    const ROOM: usize = 1 << 15;
    for (streams, is_valid) in [(&valid[..], true), (&invalid[..], false)] {
        for stream in streams {
            // With bytes after the stream, the fast loop reaches the fault before the careful step.
            for stream in [stream.clone(), [stream, &[0; 600][..]].concat()] {
                assert_eq!(zlibs(&stream, ROOM).is_some(), is_valid);
                assert_eq!(ours(&stream, ROOM), zlibs(&stream, ROOM));
                let mut libdeflate = libdeflater::Decompressor::new();
                assert!(libdeflate.zlib_decompress(&stream, &mut vec![0; ROOM]).is_ok());
            }
        }
    }
}
