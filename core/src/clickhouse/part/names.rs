//! What a part's files are called, and which column each belongs to.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::columns::Column;
use super::hash::sip_hash_128;

pub const CHECKSUMS: &str = "checksums.txt";
pub const COLUMNS: &str = "columns.txt";
pub const SUBSTREAMS: &str = "columns_substreams.txt";
pub const COUNT: &str = "count.txt";
pub const DEFAULT_CODEC: &str = "default_compression_codec.txt";
pub const METADATA_VERSION: &str = "metadata_version.txt";
/// All the columns of a compact part.
pub const COMPACT_DATA: &str = "data.bin";
/// All the files of a part in packed storage.
pub const PACKED: &str = "data.packed";

/// The files that belong in a part although `checksums.txt` does not list them.
pub const UNLISTED: [&str; 8] = [
    CHECKSUMS,
    COLUMNS,
    SUBSTREAMS,
    DEFAULT_CODEC,
    METADATA_VERSION,
    "delete-on-destroy.txt",
    "invalidated_system_columns.txt",
    "txn_version.txt",
];

/// A name before and after its last dot.
pub fn split(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or((name, ""))
}

pub fn is_marks(name: &str) -> bool {
    split(name).1.trim_start_matches('c').starts_with("mrk")
}

/// Whether only a part would have a file of this name.
pub fn shows_part(name: &str) -> bool {
    // A Log table has a file `__marks.mrk`.
    [CHECKSUMS, COLUMNS, PACKED].contains(&name) || is_marks(name) && name != "__marks.mrk"
}

/// Whether the server can read no row of a part in which this file is damaged or missing.
pub fn is_vital(name: &str) -> bool {
    let others = ["primary.idx", "primary.cidx", "partition.dat", "serialization.json"];
    [COLUMNS, SUBSTREAMS, COUNT].contains(&name)
        || others.contains(&name)
        || name.starts_with("minmax_") && name.ends_with(".idx")
}

/// Whether a file of this name always consists of blocks.
pub fn holds_blocks(name: &str) -> bool {
    let extension = split(name).1;
    matches!(extension, "bin" | "cidx" | "idx2") || extension.starts_with("cmrk")
}

/// Whether `checksums.txt` has only a placeholder for the file, as for the first full-text index.
pub fn has_no_checksum(name: &str) -> bool {
    split(name).1.starts_with("gin_")
}

/// What stands for the name of a stream that is too long for a file.
pub fn hashed(stream: &str) -> String {
    format!("{:032x}", u128::from_le_bytes(sip_hash_128(stream.as_bytes())))
}

pub fn is_hashed(stem: &str) -> bool {
    stem.len() == 32 && stem.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn escaped(name: &[u8]) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_');
    percent_encode(name, ESCAPED).collect()
}

/// The streams that a column may have, for a part that does not list them.
///
/// Those that start with the column's name can be found without this, unless they are hashed.
pub fn likely_streams(column: &Column) -> Vec<String> {
    let name = escaped(&column.name);
    let suffixes = ["", ".null", ".size", ".size0", ".size1", ".size2", ".dict", ".sparse.idx"];
    let mut streams: Vec<String> = suffixes.iter().map(|it| format!("{name}{it}")).collect();
    // The columns `n.a` and `n.b` of a Nested share their array sizes.
    if let Some((nested, _)) = name.split_once("%2E")
        && column.type_name.starts_with("Array(")
    {
        streams.push(format!("{nested}.size0"));
    }
    streams
}
