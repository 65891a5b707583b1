//! The search for a flipped bit.

use tightwire::clickhouse::{Flip, FlipSearch};

use super::*;

fn noise(len: usize) -> Vec<u8> {
    build(&serde_json::json!({ "seed": len, "length": len }))
}

fn one_block(raw: &[u8], method: Method) -> Vec<u8> {
    compress(raw, &options(method, raw.len())).unwrap()
}

fn flipped(block: &[u8], bit: usize) -> Vec<u8> {
    let mut damaged = block.to_vec();
    damaged[bit / 8] ^= 1 << (bit % 8);
    damaged
}

fn find(rest: &[u8], threads: usize) -> Option<Flip> {
    FlipSearch::new(rest).find(Some(threads), &mut |_, _| true).unwrap()
}

#[track_caller]
fn assert_found(block: &[u8], bit: usize) {
    let mut damaged = flipped(&[block, b"and what follows"].concat(), bit);
    let flip = find(&damaged, 1).unwrap_or_else(|| panic!("bit {bit} of {} bytes", block.len()));
    assert_eq!((flip.byte * 8 + usize::from(flip.bit), flip.block_len), (bit, block.len()));
    flip.apply(&mut damaged);
    assert!(damaged.starts_with(block));
}

/// The step that finds the bit, if it is among the first `limit` of many.
fn steps_to_find(block: &[u8], bit: usize, limit: usize) -> Option<usize> {
    let damaged = flipped(block, bit);
    let search = FlipSearch::new(&damaged);
    assert!(search.steps() > 10 * limit, "{}", search.steps());
    (0..limit).find(|&step| search.run(step..step + 1).is_some_and(|flip| flip.byte == bit / 8))
}

#[test]
fn a_flip_is_found_in_every_byte_with_every_method() {
    for method in METHODS {
        let block = one_block(&[noise(400), rows(6)].concat(), method);
        (0..25 * 8).for_each(|bit| assert_found(&block, bit));
        (25..block.len()).for_each(|byte| assert_found(&block, byte * 8 + byte % 7));
    }
}

#[test]
fn a_flip_is_found_whatever_is_left_after_the_last_stride() {
    for len in (1..10).chain(130..140).chain(390..520) {
        let block = one_block(&noise(len), Method::None);
        for byte in [25, 159, 160, 287, 288, block.len() - 1] {
            assert_found(&block, byte.min(block.len() - 1) * 8 + len % 8);
        }
    }
}

#[test]
fn no_flip_is_found_in_a_valid_block_or_among_two() {
    let block = one_block(&rows(300), Method::Lz4);
    assert_eq!((find(&block, 2), FlipSearch::new(&block).cost()), (None, 0));
    for (first, second) in [(3, 90), (3, 2000), (170, 2000), (2000, 2001)] {
        assert_eq!(find(&flipped(&flipped(&block, first), second), 2), None);
    }
    for len in [0, 1, 24, 25, block.len() - 1] {
        assert!(
            find(&block[..len], 2).is_none() && !FlipSearch::new(&block[..len]).covers_payload()
        );
    }
}

#[test]
fn exactly_one_step_finds_the_flip_on_any_number_of_threads() {
    let damaged = flipped(&one_block(&noise(12_000), Method::None), 8 * 1000);
    let search = FlipSearch::new(&damaged);
    let found: Vec<_> = (0..search.steps()).filter_map(|step| search.run(step..step + 1)).collect();
    assert!(search.steps() > 4 && search.covers_payload());
    assert_eq!(found, [find(&damaged, 3).unwrap()]);
    assert_eq!(search.run(search.steps()..usize::MAX), None);
}

#[test]
fn a_search_reports_progress_and_can_be_cancelled() {
    let damaged = flipped(&one_block(&noise(1 << 20), Method::None), 8 * 1000);
    let (search, mut reports) = (FlipSearch::new(&damaged), Vec::new());
    let outcome = search.find(Some(2), &mut |done, steps| {
        reports.push((done, steps));
        reports.len() < 3
    });
    assert_eq!(outcome.unwrap_err().code(), ErrorCode::Cancelled);
    assert_eq!(reports, [0, 1, 3].map(|done| (done, search.steps())));
}

#[test]
fn only_the_header_of_a_long_block_is_searched() {
    let block = one_block(&vec![7; FlipSearch::MAX_BLOCK_LEN], Method::None);
    assert!(!FlipSearch::new(&flipped(&block, 8000)).covers_payload());
    assert_eq!(find(&flipped(&block, 8000), 1), None);
    assert_found(&block, 18 * 8);
    assert_eq!(Flip::in_header(&flipped(&block, 18 * 8), &mut 1_000_000), None);
}

#[test]
fn a_flip_in_the_structure_of_lz4_is_tried_early() {
    let block = one_block(&[rows(9), noise(20_000), rows(10_000)].concat(), Method::Lz4);
    // The first token, the length of its literals, and the high byte of the first offset.
    let (token, literal_len) = (25, 15 + usize::from(block[26]));
    assert_eq!(block[token] >> 4, 15);
    for bit in [token * 8, token * 8 + 6, 26 * 8 + 1, (27 + literal_len + 1) * 8 + 5] {
        assert!(steps_to_find(&block, bit, 6).is_some(), "bit {bit}");
    }
}

// The flipped byte is chosen by how the reference library lays out its frame.
#[cfg(feature = "zstd-c")]
#[test]
fn the_faulty_block_of_a_zstd_frame_is_tried_first() {
    let raw = [&b"0123456789".repeat(13_200), &noise(100_000)[..]].concat();
    let block = one_block(&raw, Method::Zstd);
    // The frame's header has 9 bytes and its first block's has 3. Then comes the literals' size.
    assert!(steps_to_find(&block, (25 + 9 + 3) * 8 + 4, 4).is_some());
}
