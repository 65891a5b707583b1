//! The versions and flags of Native, which the reader and the writer share.

pub(super) const DICTIONARY_VERSION: u64 = 1;
/// The low byte of a dictionary's flags is the base-2 logarithm of an index's width.
pub(super) const DICTIONARY_WIDTH: u64 = 0xff;
pub(super) const DICTIONARY_HAS_KEYS: u64 = 0x200;
pub(super) const DICTIONARY_IS_NEW: u64 = 0x400;

/// One byte for each row says which member of a Variant holds it.
pub(super) const VARIANT_BASIC: u64 = 0;
pub(super) const VARIANT_NULL: u8 = 255;

pub(super) const DYNAMIC_V1: u64 = 1;
pub(super) const DYNAMIC_V2: u64 = 2;
pub(super) const JSON_V1: u64 = 0;
pub(super) const JSON_AS_TEXT: u64 = 1;
pub(super) const JSON_V2: u64 = 2;
/// Of Dynamic and JSON: every type or path has a column of its own, and none is shared.
pub(super) const FLATTENED: u64 = 3;

/// The bytes of an index that is less than `count`.
pub(super) fn index_width(count: usize) -> usize {
    match count {
        ..=0x100 => 1,
        0x101..=0x1_0000 => 2,
        _ => 4,
    }
}
