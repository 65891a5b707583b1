//! Small inputs that reach the `unsafe` code of the LZ4 kernels and of `buffer`.
//!
//! `make fuzz` runs this module under Miri, which is thousands of times slower and cannot call C.
//! Each buffer is an exact, uninitialised allocation, so that Miri sees any stray read or write.

use tightwire::{buffer, lz4};

use super::*;

fn noise(seed: usize, length: usize) -> Vec<u8> {
    let mut state = seed as u32;
    let next = |_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8
    };
    (0..length).map(next).collect()
}

fn lz4_compress(raw: &[u8]) -> Box<[u8]> {
    let mut out = Box::new_uninit_slice(lz4::max_compressed_len(raw.len()));
    lz4::compress(&Box::<[u8]>::from(raw), &mut out).into()
}

fn lz4_decompress(payload: &[u8], room: usize) -> Option<Vec<u8>> {
    let mut out = Box::new_uninit_slice(room);
    lz4::decompress(&Box::<[u8]>::from(payload), &mut out).ok().map(|raw| raw.to_vec())
}

#[track_caller]
fn assert_round_trip(raw: &[u8]) {
    assert!(lz4_decompress(&lz4_compress(raw), raw.len()).unwrap() == raw);
}

#[test]
fn blocks_that_end_at_each_distance_from_a_match() {
    for len in 0..70 {
        assert_round_trip(&vec![0; len]);
        assert_round_trip(&[noise(1, 40), noise(1, 30), noise(2, len)].concat());
    }
}

#[test]
fn matches_of_each_copy_width() {
    for period in (1..=9).chain([15, 16, 17, 63, 64, 65]) {
        for match_len in [8, 19, 33, 65, 300] {
            let repeats = noise(period, period).into_iter().cycle().take(period + match_len);
            assert_round_trip(&[noise(0, 9), repeats.collect(), noise(99, 90)].concat());
        }
    }
}

#[test]
fn each_tuning_of_the_encoder() {
    // Rows make the search sparse, noise makes it skip, and the zeros set the size of the block.
    let (rows, noise) = (rows(100), noise(1, 1500));
    for zeros in [0, 8 << 10, 64 << 10] {
        assert_round_trip(&[&rows[..], &noise, &vec![0; zeros], &rows].concat());
    }
}

#[test]
fn a_column_of_numbers_at_each_end_of_a_large_block() {
    let rising = (0..200_u64).map(|at| at * 5 / 6);
    let random = noise(1, 1400);
    let random = random.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair).into());
    let column: Vec<u8> = rising.chain(random).flat_map(u64::to_le_bytes).collect();
    let raw = [&column[..2400], &vec![0; 64 << 10], &column].concat();
    // The encoder takes 256 bytes at a time, so one of these ends close after its last batch.
    for cut in (0..256).step_by(64) {
        assert_round_trip(&raw[..raw.len() - cut]);
    }
}

#[test]
fn damaged_and_cut_payloads_and_short_buffers() {
    let raw = [rows(8), noise(1, 40), vec![0; 90], rows(2), noise(2, 20)].concat();
    let payload = lz4_compress(&raw);
    let by_flex = |payload: &[u8]| lz4_flex::block::decompress(payload, raw.len()).ok();
    for at in 0..payload.len() {
        let mut damaged = payload.clone();
        damaged[at] = [0, 0xFF, 0xF0, 0x0F][at % 4];
        assert_eq!(lz4_decompress(&damaged, raw.len()), by_flex(&damaged));
        assert_eq!(lz4_decompress(&payload[..at], raw.len()), by_flex(&payload[..at]));
    }
    for room in (0..raw.len()).step_by(3) {
        assert_eq!(lz4_decompress(&payload, room), None);
    }
}

#[test]
fn threads_fill_one_buffer() {
    // A block must be large to be a job of its own. This one is two literals and one long match,
    // which takes Miri few steps to build and to decode.
    let raw_len = 2 + 4 + 15 + 255 * 2057;
    let block = lz4_block(&[b"\x2Fab\x02\0", &[255; 2057][..], b"\0\0"].concat(), raw_len);
    let options = DecompressOptions { threads: Some(2), ..Default::default() };
    assert!(decompress(&block.repeat(2), &options).unwrap() == b"ab".repeat(raw_len as usize));
}

#[test]
fn a_slice_is_initialised_after_success_and_after_failure() {
    let data = rows(10);
    let mut body = vec![0; 1000];
    let encoded = Encoded::new(&data, &options(Method::None, 100)).unwrap();
    let len = encoded.write_to_slice(&mut body).unwrap();
    let mut out = vec![1; data.len()];
    Verified::new(&body[..len], &Default::default()).unwrap().decode_to_slice(&mut out).unwrap();
    assert_eq!(out, data);

    let mut damaged = compress(&data, &Default::default()).unwrap();
    damaged[21] -= 1;
    forge_checksum(&mut damaged);
    let failed = Verified::new(&damaged, &Default::default()).unwrap().decode_to_slice(&mut out);
    assert_eq!(failed.unwrap_err().code(), ErrorCode::LengthMismatch);
    assert_eq!(out, [&vec![0; data.len() - 1][..], b"\n"].concat());
}

#[test]
fn a_vector_grows_only_by_what_was_written() {
    let mut vec = b"a".to_vec();
    buffer::append(&mut vec, 9, |out| Ok(buffer::copy(b"bc", out))).unwrap();
    buffer::append(&mut vec, 9, |out| Ok(buffer::zero(&mut out[..1]))).unwrap();
    buffer::append(&mut vec, 9, |_| Err(Error::invalid_argument("no"))).unwrap_err();
    assert_eq!(vec, b"abc\0");
}

#[test]
#[should_panic = "a writer returns a prefix"]
fn a_writer_cannot_pass_off_later_bytes_as_the_prefix() {
    let _ = buffer::append(&mut Vec::new(), 9, |out| Ok(buffer::copy(b"bc", &mut out[1..])));
}
