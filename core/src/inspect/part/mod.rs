//! Checks the folder of a MergeTree part.
//!
//! # Theory of operation
//!
//! [`PartCheck`] does no I/O: it names the next piece of a file that it needs, and is fed. It takes
//! the part's own folder first and then that of each projection, which is a part of its own.
//!
//! A folder goes through a queue of steps, each of which needs at most one piece:
//!
//! 1. `metadata` parses `checksums.txt` and the lists of columns, and matches them with the files.
//! 2. Every file is scanned. The scans are independent, so `on_disk` runs them on all cores.
//! 3. `judge` compares each scan with `checksums.txt`, and reads damaged bytes again for their cause.
//! 4. `loss` reads the marks of each damaged data file, to turn its bytes into rows.
//!
//! So a healthy part is read once, and its marks are never parsed. As in `CHECK TABLE`, a wide
//! part's blocks are decoded too: one may have been wrong before the server computed its checksum.

mod check;
mod folder;
mod judge;
mod loss;
mod metadata;
#[cfg(feature = "std")]
mod on_disk;
mod steps;
mod summary;
mod verdict;

pub use check::{PartCheck, PartFile, Piece};
#[cfg(feature = "std")]
pub use on_disk::{PartProgress, inspect_part, list_part};
