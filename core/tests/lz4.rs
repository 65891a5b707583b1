//! The LZ4 kernels, judged by liblz4 and lz4_flex.

#![allow(unsafe_code, reason = "liblz4 is called through C")]

mod common;

use std::mem::MaybeUninit;

use lz4_flex::block::DecompressError;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;
use tightwire::lz4::{self, Malformed};

/// Runs `kernel` on `room` bytes that are prefilled in two ways and lie between two fences. If the
/// result depends on the filling, the kernel has read or leaked memory that it did not write.
fn fenced<T: PartialEq>(room: usize, kernel: impl Fn(&mut [MaybeUninit<u8>]) -> T) -> T {
    const FENCE: usize = 256;
    let [first, second] = [0x00, 0xA5].map(|filling| {
        let mut memory = vec![MaybeUninit::new(filling); FENCE + room + FENCE];
        let result = kernel(&mut memory[FENCE..FENCE + room]);
        let mut fences = memory[..FENCE].iter().chain(&memory[FENCE + room..]);
        // SAFETY: all of the memory was initialised, and the kernels only copy from it or the input.
        assert!(fences.all(|byte| unsafe { byte.assume_init() } == filling), "wrote out of bounds");
        result
    });
    assert!(first == second, "the result depends on what the buffer held");
    first
}

fn compress(raw: &[u8]) -> Vec<u8> {
    fenced(lz4::max_compressed_len(raw.len()), |out| lz4::compress(raw, out).to_vec())
}

fn decompress(payload: &[u8], room: usize) -> Result<Vec<u8>, Malformed> {
    fenced(room, |out| lz4::decompress(payload, out).map(|raw| raw.to_vec()))
}

/// Calls a function of liblz4 that takes the input, the output, and the length of each.
fn liblz4(
    function: unsafe extern "C" fn(*const std::ffi::c_char, *mut std::ffi::c_char, i32, i32) -> i32,
    input: &[u8],
    room: usize,
) -> Vec<u8> {
    let mut out = vec![0; room];
    let (from, to) = (input.as_ptr().cast(), out.as_mut_ptr().cast());
    // SAFETY: each pointer comes with the length of its buffer.
    let len = unsafe { function(from, to, input.len() as i32, room as i32) };
    out.truncate(len.try_into().expect("liblz4 accepts the input"));
    out
}

fn liblz4_compress(raw: &[u8]) -> Vec<u8> {
    liblz4(lz4_sys::LZ4_compress_default, raw, 2 * raw.len() + 16)
}

fn flex_decompress(payload: &[u8], room: usize) -> Result<Vec<u8>, Malformed> {
    lz4_flex::block::decompress(payload, room).map_err(|error| match error {
        DecompressError::OutputTooSmall { .. } => Malformed::Overflow,
        DecompressError::OffsetZero => Malformed::ZeroOffset,
        DecompressError::OffsetOutOfBounds => Malformed::OffsetBeforeStart,
        _ => Malformed::Cut,
    })
}

/// Given no spare room, liblz4 also enforces the rules for the end of a block.
#[track_caller]
fn assert_all_read_each_other(raw: &[u8]) {
    let ours = compress(raw);
    assert!(liblz4(lz4_sys::LZ4_decompress_safe, &ours, raw.len()) == raw);
    assert!(flex_decompress(&ours, raw.len()).unwrap() == raw);
    for payload in [ours, liblz4_compress(raw), lz4_flex::block::compress(raw)] {
        assert!(decompress(&payload, raw.len()).unwrap() == raw);
    }
}

fn noise(seed: usize, length: usize) -> Vec<u8> {
    common::build(&json!({"seed": seed, "length": length}))
}

fn rows(length: usize) -> Vec<u8> {
    let words =
        ["{\"visitor\":", ",\"browser\":\"Mozilla/5.0 (X11; Linux)\"", "}\n", "1", "27", "5"];
    common::build(&json!({"seed": 1, "length": length, "words": words}))
}

/// Numbers of 8 bytes, each made from its index and a random value.
fn column(count: usize, number: impl Fn(u64, u64) -> u64) -> Vec<u8> {
    let random = noise(count, 8 * count);
    let values = (0..).zip(random.as_chunks().0);
    values.flat_map(|(at, &bytes)| number(at, u64::from_le_bytes(bytes)).to_le_bytes()).collect()
}

/// Ids, times, amounts of each width, repeats, nulls, a cycle, rare negatives and whole floats.
const NUMBERS: [fn(u64, u64) -> u64; 11] = [
    |at, _| at,
    |at, _| at * 5 / 6,
    |at, random| 1_790_000_000_000_000_000 + at * 1_000_000 + random % 1_000_000,
    |_, random| random % 200,
    |_, random| random % 1000,
    |_, random| random % 10_000_000,
    |_, random| random >> 32,
    |_, random| (random % 1_000_000) * (random >> 63),
    |at, _| at % 5000,
    |_, random| (random % 100_000).wrapping_sub(1000),
    |_, random| ((random % 100_000) as f64).to_bits(),
];

/// A block built sequence by sequence, so that it can hold what no encoder would write.
#[derive(Clone, Debug, Default)]
struct Script {
    payload: Vec<u8>,
    raw: Vec<u8>,
}

impl Script {
    /// The offset is cut down to what has been written.
    fn sequence(mut self, literal_len: usize, offset: usize, match_len: usize) -> Self {
        self.literals(literal_len.max(usize::from(self.raw.is_empty())), match_len - 4);
        let offset = offset.min(self.raw.len());
        self.payload.extend((offset as u16).to_le_bytes());
        self.length(match_len - 4);
        (0..match_len).for_each(|_| self.raw.push(self.raw[self.raw.len() - offset]));
        self
    }

    fn end(mut self, literal_len: usize) -> Self {
        self.literals(literal_len, 0);
        self
    }

    fn literals(&mut self, len: usize, match_field: usize) {
        let literals = noise(self.raw.len(), len);
        self.payload.push((len.min(15) << 4 | match_field.min(15)) as u8);
        self.length(len);
        self.payload.extend(&literals);
        self.raw.extend(&literals);
    }

    fn length(&mut self, field: usize) {
        if let Some(rest) = field.checked_sub(15) {
            self.payload.extend(vec![255; rest / 255]);
            self.payload.push((rest % 255) as u8);
        }
    }
}

/// Mostly short, and often at a width of a copy or where the format adds a byte.
fn length() -> impl Strategy<Value = usize> {
    prop_oneof![8 => 0..20usize, 4 => 0..140usize, 1 => 260..280usize, 1 => 0..1200usize]
}

fn script(most_sequences: usize) -> impl Strategy<Value = Script> {
    let offset = prop_oneof![1..20usize, 1..140usize, 1..=65_535usize];
    (vec((length(), offset, length()), 0..most_sequences), length()).prop_map(
        |(sequences, last)| {
            let add = |script: Script, (literals, offset, len)| {
                script.sequence(literals, offset, len + 4)
            };
            sequences.into_iter().fold(Script::default(), add).end(last)
        },
    )
}

proptest! {
    #![proptest_config(common::seeded(2000))]

    #[test]
    fn small_blocks_are_read_by_all(script in script(40)) {
        assert_all_read_each_other(&script.raw);
    }

    #[test]
    fn any_sequences_decode_with_any_spare_room(script in script(40), spare in 0..100usize) {
        prop_assert_eq!(decompress(&script.payload, script.raw.len() + spare), Ok(script.raw));
    }

    #[test]
    fn damaged_payloads_get_the_verdict_of_lz4_flex(
        script in script(40),
        changes in vec((any::<Index>(), prop_oneof![Just(0), Just(255), any::<u8>()]), 1..20),
        spare in length(),
    ) {
        let (mut payload, room) = (script.payload, script.raw.len() + spare);
        for (at, byte) in changes {
            *at.get_mut(&mut payload) = byte;
            prop_assert_eq!(decompress(&payload, room), flex_decompress(&payload, room));
        }
    }
}

proptest! {
    #![proptest_config(common::seeded(40))]

    #[test]
    fn blocks_beyond_the_window_are_read_by_all(script in script(4000)) {
        assert_all_read_each_other(&script.raw);
    }

    #[test]
    fn columns_at_any_alignment_are_read_by_all(
        columns in vec((0..NUMBERS.len(), 1000..5000usize, length()), 9..12),
    ) {
        let with_gap = |(kind, count, gap)| [column(count, NUMBERS[kind]), noise(gap, gap)].concat();
        assert_all_read_each_other(&columns.into_iter().flat_map(with_gap).collect::<Vec<_>>());
    }

    #[test]
    fn every_cut_and_every_lack_of_room_is_noticed(script in script(20)) {
        let Script { payload, raw } = script;
        for len in 0..payload.len() {
            let cut = &payload[..len];
            prop_assert_eq!(decompress(cut, raw.len()), flex_decompress(cut, raw.len()));
        }
        for room in 0..raw.len() {
            prop_assert!(decompress(&payload, room).unwrap_err().is_overflow());
        }
    }
}

#[test]
fn every_short_length_obeys_the_rules_for_the_end() {
    for len in (0..700).chain(65_520..65_560) {
        assert_all_read_each_other(&vec![0; len]);
        assert_all_read_each_other(&rows(len));
        assert_all_read_each_other(&noise(len, len));
        // One match, at each distance from the end.
        assert_all_read_each_other(
            &[noise(1, 60), noise(1, 4 + len % 40), noise(2, len / 40)].concat(),
        );
    }
}

#[test]
fn a_column_obeys_the_rules_for_the_end() {
    for number in [NUMBERS[1], NUMBERS[6]] {
        let raw = column(8300, number);
        for cut in 0..280 {
            let raw = &raw[..raw.len() - cut];
            assert!(liblz4(lz4_sys::LZ4_decompress_safe, &compress(raw), raw.len()) == raw);
        }
    }
}

#[test]
fn numbers_that_repeat_at_the_edge_of_the_window_are_read_by_all() {
    for period in 8191..=8193 {
        assert_all_read_each_other(&column(30_000, |at, _| at % period));
    }
}

#[test]
fn columns_come_out_about_as_small_as_with_liblz4() {
    for (kind, number) in NUMBERS.into_iter().enumerate() {
        let raw = [noise(1, 50_000), column(50_000, number)].concat();
        let (ours, theirs) = (compress(&raw).len(), liblz4_compress(&raw).len());
        assert!(ours <= theirs + theirs / 20, "column {kind}: {ours} bytes, against {theirs}");
    }
}

#[test]
fn every_near_offset_decodes_at_every_length() {
    for offset in 1..=70 {
        for match_len in 4..=280 {
            let script = Script::default().sequence(offset, offset, match_len).end(100);
            assert_eq!(decompress(&script.payload, script.raw.len()), Ok(script.raw));
        }
    }
}

#[test]
fn repeats_at_the_edge_of_the_window_are_read_by_all() {
    for distance in 65_534..=65_537 {
        let mut period = noise(distance, 100);
        period.resize(distance, 0);
        assert_all_read_each_other(&period.repeat(3));
    }
}

#[test]
fn each_fault_is_named() {
    assert_eq!(decompress(b"", 9), Err(Malformed::Cut));
    assert_eq!(decompress(b"\x10a\x01\0", 9), Err(Malformed::Cut));
    assert_eq!(decompress(b"\x10a\0\0\0", 9), Err(Malformed::ZeroOffset));
    assert_eq!(decompress(b"\x10a\x02\0\0", 9), Err(Malformed::OffsetBeforeStart));
    assert_eq!(decompress(b"\x15a\x01\0\0", 9), Err(Malformed::Overflow));
}

/// The sum of the length bytes passes 2^32.
#[test]
fn a_huge_claimed_length_is_refused() {
    let length = vec![255; 17 << 20];
    assert_eq!(decompress(&[b"\xF0", &length[..], b"\0"].concat(), 999), Err(Malformed::Cut));
    let long_match = [b"\x1Fa\x01\0", &length[..], b"\0\0"].concat();
    assert_eq!(decompress(&long_match, 999), Err(Malformed::Overflow));
}

#[test]
fn the_search_recovers_after_noise() {
    let noise_len = 500_000;
    let raw = [noise(1, noise_len), rows(500_000)].concat();
    let (ours, theirs) = (compress(&raw).len(), liblz4_compress(&raw).len());
    assert!(ours <= theirs + theirs / 100, "{ours} bytes, against {theirs}");
}

#[test]
#[should_panic = "room for the worst case"]
fn compressing_without_room_panics() {
    lz4::compress(&noise(1, 100), &mut [MaybeUninit::uninit(); 100]);
}
