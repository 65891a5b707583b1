//! The constants of deflate (RFC 1951) that our encoder and our decoder share.

/// Literals, then the end of the block, then match lengths.
pub(super) const LITERAL_SYMBOLS: usize = 288;
pub(super) const END_OF_BLOCK: usize = 256;
pub(super) const DISTANCE_SYMBOLS: usize = 32;
pub(super) const MAX_CODE_LEN: u8 = 15;

/// The order in which a dynamic block's header sends the lengths of its own code.
pub(super) const HEADER_ORDER: [usize; 19] =
    [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// The symbols of the header's code that stand for a run of lengths.
pub(super) const REPEAT_LAST: u16 = 16;
pub(super) const FEW_ZEROS: u16 = 17;
pub(super) const MANY_ZEROS: u16 = 18;

/// The code lengths of a fixed block.
pub(super) const FIXED_DISTANCES: [u8; DISTANCE_SYMBOLS] = [5; DISTANCE_SYMBOLS];
pub(super) const FIXED_LITERALS: [u8; LITERAL_SYMBOLS] = {
    let mut lengths = [8; LITERAL_SYMBOLS];
    let mut symbol = 144;
    while symbol < 280 {
        lengths[symbol] = if symbol < END_OF_BLOCK { 9 } else { 7 };
        symbol += 1;
    }
    lengths
};
