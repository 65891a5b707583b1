//! ClickHouse bodies and files, the mistakes that their writers make, and the damage that disks do.
//!
//! `header` recognises a block and `walk` goes from one to the next. On a block whose checksum is
//! wrong, `explain` tries known mistakes, `flips` a flipped bit and `zeros` a zeroed page.
//! `payloads` decodes each block to judge it. Only a small `Segment` is kept of each, from which
//! `nodes`, `content` and `repair` work later. `advice` fits the hints to the source.

mod advice;
mod body;
mod content;
mod disk;
mod exception;
mod explain;
mod flips;
mod gap;
mod header;
mod message;
mod nodes;
mod payloads;
mod preamble;
mod repair;
mod segment;
mod session;
mod stretch;
mod walk;
mod zeros;

pub use super::statement::Statement;
pub use body::{analyse, analyse_damaged, analyse_session};
pub use content::read_content;
pub use disk::{about_pending_rows, analyse_file_of_blocks, analyse_plain_file};
pub use exception::{analyse_plain_exception, has_plain_exception};
pub use header::{MAX_PREFIX, evidence, first_block, has_traces_of_header, starts_like_block};
pub use message::{analyse_plain_message, check_blocks};
pub use nodes::bars;
pub use repair::repair;
pub use segment::Segment;
pub use stretch::{Diagnosis, Stretch, cancelled, diagnose};
pub use zeros::zero_fill;
