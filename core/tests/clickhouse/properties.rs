//! What holds for any data, block size and split.

use proptest::prelude::*;

use super::*;

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn streams_agree_with_one_shot_calls(
        data in prop::collection::vec(prop_oneof![9 => 0..3u8, 1 => any::<u8>()], 0..3000),
        method in prop::sample::select(&METHODS[..]),
        block_size in 40..2000usize,
        chunk_len in 1..2500usize,
    ) {
        let options = options(method, block_size);
        let body = compress(&data, &options).unwrap();
        prop_assert_eq!(&compress_in_chunks(&data, chunk_len, &options), &body);
        prop_assert_eq!(&decompress(&body, &Default::default()).unwrap(), &data);
        prop_assert_eq!(decompress_in_chunks(&body, chunk_len, &Default::default()), (data, Ok(())));
    }

    #[test]
    fn damage_under_a_right_checksum_gives_an_error_or_the_declared_size(
        method in prop::sample::select(&METHODS[..]),
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let data = rows(40);
        let mut body = compress(&data, &options(method, 1 << 20)).unwrap();
        for (index, byte) in changes {
            *index.get_mut(&mut body[25..]) = byte;
        }
        forge_checksum(&mut body);
        match decompress(&body, &Default::default()) {
            Ok(raw) => prop_assert_eq!(raw.len(), data.len()),
            Err(error) => {
                prop_assert!([ErrorCode::Corrupt, ErrorCode::LengthMismatch].contains(&error.code()));
            }
        }
    }
}
