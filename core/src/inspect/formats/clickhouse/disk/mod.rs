//! Single files from a server's disk: those of a MergeTree part, and a Distributed table's queue.
//!
//! `block_files` examines those that are made of blocks, `pending` a Distributed table's, and
//! `plain_files` those that are not compressed.

mod block_files;
mod pending;
mod plain_files;

pub use block_files::analyse_file_of_blocks;
pub use pending::about_pending_rows;
pub use plain_files::analyse_plain_file;
