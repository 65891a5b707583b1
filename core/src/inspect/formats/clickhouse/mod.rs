//! ClickHouse bodies, and the mistakes that their writers make.
//!
//! `header` recognises a block and `walk` goes from one to the next. `explain` tries known
//! mistakes on a block whose checksum is wrong, and `payloads` decodes each block to judge it.
//! Only a small `Segment` is kept of each, from which `nodes` and `content` work later.

mod body;
mod content;
mod exception;
mod explain;
mod header;
mod message;
mod nodes;
mod payloads;
mod segment;
mod session;
mod statement;
mod walk;

pub use body::{analyse, analyse_damaged, analyse_session};
pub use content::read_content;
pub use exception::{analyse_plain_exception, has_plain_exception};
pub use header::{MAX_PREFIX, evidence, first_block, has_traces_of_header, starts_like_block};
pub use message::{analyse_plain_message, check_blocks};
pub use nodes::bars;
pub use segment::Segment;
pub use statement::Statement;
