//! The length field at the start of a compressed value.

/// The field's size: it is a little-endian `u32`.
pub(crate) const LENGTH_LEN: usize = 4;

/// The longest content. It is also the mask of the bits that MySQL reads.
pub(crate) const MAX_LENGTH: usize = 0x3FFF_FFFF;
