//! Names what a body is and what is wrong with it.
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

mod analysis;
mod charset;
mod clickhouse;
mod detect;
mod finding;
mod gzip;
mod inspection;
mod mysql;
mod paste;
mod position;
mod recognise;
mod report;
mod unknown;
mod venice;
mod words;

#[doc(hidden)]
pub use clickhouse::Bar;
pub use finding::{Code, Finding, Severity};
pub use inspection::Inspection;
pub use paste::{Spelling, read_paste};
pub use report::{Content, Format, Node, Report};

use crate::{DEFAULT_MAX_OUTPUT, Result};

/// The longest input: 1 GiB.
pub const MAX_INPUT: usize = 1 << 30;

/// The default for [`Options::max_nodes`].
pub const DEFAULT_MAX_NODES: usize = 10_000;

/// A fuzzer gets smaller searches, or it would spend its time in them.
#[allow(unexpected_cfgs)]
const FUZZING: bool = cfg!(fuzzing);

/// How to inspect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// How the input writes its bytes. The default is to detect that.
    pub spelling: Option<Spelling>,
    /// The most content to decode from one block, value or gzip layer.
    pub max_output: usize,
    /// The most blocks or records to list in the report. All of them are examined.
    pub max_nodes: usize,
    /// The reader that a dump is audited for. The default is one version behind the dump.
    pub reader_version: Option<u8>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            spelling: None,
            max_output: DEFAULT_MAX_OUTPUT,
            max_nodes: DEFAULT_MAX_NODES,
            reader_version: None,
        }
    }
}

/// Reports on `input`. Bad data gives findings: only a bad option or too long an input fails.
pub fn inspect(input: &[u8], options: &Options) -> Result<Report> {
    Ok(Inspection::new(input.into(), options)?.report(options.max_nodes))
}
