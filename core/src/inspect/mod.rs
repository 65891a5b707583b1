//! Says what an input holds and what is wrong with it.
//!
//! ```
//! use tightwire::inspect::{Code, Format, inspect};
//!
//! let paste = b"0x05000000789CCB48CDC9C90700062C0215";
//! let report = inspect(paste, &Default::default())?;
//! assert_eq!((report.format, report.spelling, report.ok), (Format::Mysql, "hex", true));
//! assert_eq!(report.content.unwrap().preview, "hello");
//!
//! let report = inspect(&paste[10..], &Default::default())?;
//! assert_eq!(report.findings[0].code, Code::MissingLength);
//! # Ok::<(), tightwire::Error>(())
//! ```

// The inspector is a one-way pipeline. Each module uses only those above it in this list:
//
// - `report` has the types that callers see, and the wording of numbers.
// - `formats` recognises and judges the bytes of one value.
// - `input` undoes text encodings and containers, and cuts an input into labelled values.
// - `examined` takes one value through its layers, its format and its rows.
// - `inspection` does that for each value and assembles the report.
// - `part` checks the folder of a MergeTree part, with `formats` to diagnose its damaged blocks.

mod examined;
mod formats;
mod input;
mod inspection;
mod options;
mod part;
mod report;

pub use formats::{FileOptions, Interface, SearchProgress};
pub use input::{PastedValue, Spelling, read_paste, read_position_rows, read_values};
pub use inspection::{Inspection, inspect};
pub use options::{DEFAULT_MAX_NODES, MAX_INPUT, Options, RowOptions};
pub use part::{PartCheck, PartFile, Piece};
#[cfg(feature = "std")]
pub use part::{PartProgress, inspect_part, list_part};
pub use report::{
    BadRow, Bar, Capture, Code, Content, FileFlip, FileReport, FileState, Finding, FlippedBit,
    Format, Hole, HoleKind, Loss, Node, PartReport, Repair, Report, RowColumn, Rows, Severity,
    Unexamined, ValueReport,
};
