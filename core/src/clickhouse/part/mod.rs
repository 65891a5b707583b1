//! The files of a MergeTree part. Nothing here reads a file or words a report.
//!
//! A part is a folder. `checksums.txt` lists its files, and `columns.txt` its columns. A column is
//! stored as one or more streams: its values, and its null map, array sizes or dictionary. A wide
//! part has a `.bin` file of blocks for each stream, and a compact part has all in `data.bin`.
//! Rows are grouped into granules, and a marks file says where each granule starts.

pub(crate) mod checksums;
pub(crate) mod columns;
pub(crate) mod cursor;
pub(crate) mod distributed;
pub(crate) mod hash;
pub(crate) mod marks;
pub(crate) mod names;
pub(crate) mod packed;
pub(crate) mod scan;
pub(crate) mod whole;
