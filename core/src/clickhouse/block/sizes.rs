//! The offsets and sizes of a block's header, which `layout` reads and the messages of `fault` quote.

pub(crate) const METHOD_AT: usize = 16;
pub(crate) const COMPRESSED_SIZE_AT: usize = 17;
pub(crate) const RAW_SIZE_AT: usize = 21;
pub(crate) const HEADER_LEN: usize = 25;
/// The part of the header that the compressed size counts.
pub(crate) const SIZED_HEADER_LEN: usize = HEADER_LEN - METHOD_AT;
/// ClickHouse's limit on each of the two sizes.
pub(crate) const MAX_SIZE: usize = 1 << 30;
/// The most codecs in a chain, with those of chains inside it. Each one costs a pass over the data.
pub(crate) const MAX_CHAIN_LEN: usize = 16;
