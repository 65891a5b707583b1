use tightwire::Result;
use tightwire::clickhouse::{self, Flip, FlipSearch};

#[test]
fn a_flipped_bit_is_found_and_mended() -> Result<()> {
    let mut block = clickhouse::compress(b"rows", &Default::default())?;
    block[27] ^= 4;
    assert!(block.len() <= FlipSearch::MAX_BLOCK_LEN);
    assert_eq!(Flip::in_header(&block, &mut 1_000_000u64), None);

    let search = FlipSearch::new(&block);
    assert!(search.covers_payload() && search.cost() > 0u64);
    let found: Option<Flip> = search.find(Some(2), &mut |done: usize, all: usize| done <= all)?;
    assert_eq!(search.run(0..search.steps()), found);

    let flip = found.unwrap();
    assert_eq!((flip.byte, flip.bit, flip.block_len), (27usize, 2u8, block.len()));
    flip.apply(&mut block);
    assert_eq!(clickhouse::decompress(&block, &Default::default())?, b"rows");
    Ok(())
}
