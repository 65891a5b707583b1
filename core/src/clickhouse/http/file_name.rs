//! What the name of a file of rows says about its compression.

use crate::{Error, Result};

const GZIP: [&str; 2] = ["gz", "gzip"];
const OTHER_COMPRESSIONS: [&str; 16] = [
    "7z", "br", "bz2", "deflate", "lz", "lz4", "lzma", "snappy", "sz", "tgz", "xz", "z", "zip",
    "zlib", "zst", "zstd",
];

/// Whether a host must read the file through gzip before it inserts the rows.
///
/// The server can skip compressed bytes as a header or as bad rows, and then report success.
///
/// # Errors
///
/// `INVALID_ARGUMENT` if the name ends in the suffix of another compression.
pub fn is_gzip_file(name: &str) -> Result<bool> {
    let (_, suffix) = name.rsplit_once('.').unwrap_or_default();
    let is_suffix = |known: &&str| known.eq_ignore_ascii_case(suffix);
    if OTHER_COMPRESSIONS.iter().any(is_suffix) {
        return Err(Error::invalid_argument(format_args!(
            "cannot insert a .{suffix} file, since only .gz is decompressed: \
            pass its decompressed content"
        )));
    }
    Ok(GZIP.iter().any(is_suffix))
}
