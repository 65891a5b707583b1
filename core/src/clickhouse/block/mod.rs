//! The compressed framing: one block's layout, and bodies of blocks in one call or as a stream.

mod cancel;
mod checksum;
pub(crate) mod codec;
pub(crate) mod fault;
mod flip;
pub(crate) mod layout;
pub(crate) mod method;
mod one_shot;
mod options;
mod payload;
mod sizes;
mod stream;

pub use cancel::ShouldCancel;
pub use checksum::checksum;
pub use flip::{Flip, FlipSearch};
pub use method::Method;
pub use one_shot::{Encoded, Verified, compress, compress_into, decompress, decompress_into};
pub use options::{CompressOptions, DEFAULT_BLOCK_SIZE, DecompressOptions};
pub use stream::{Compressor, Decompressor};
#[cfg(feature = "std")]
pub use stream::{Reader, Writer};

/// The least raw data that is worth handing to a thread.
const JOB_SIZE: usize = 512 << 10;
