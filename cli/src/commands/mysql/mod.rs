//! `tightwire mysql`.

mod comparison;
mod position;
mod print;
mod report;
mod rows;
mod source;

use tightwire::mysql::{self, DecompressOptions};

use super::Files;
use crate::failure::Result;
use print::{Format, print, refuse_binary_on_terminal};
use source::{MAX_INPUT, Source, decode_paste};

/// The longest content: a value has 30 bits for its length.
const MAX_CONTENT: u64 = (1 << 30) - 1;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Turn data into a value that UNCOMPRESS() reads
    Compress {
        #[command(flatten)]
        files: Files,
        /// The zlib level, from 0 to 9
        #[arg(long, default_value_t = mysql::DEFAULT_LEVEL, value_parser = clap::value_parser!(i32).range(0..=9))]
        level: i32,
        /// How to print the value
        #[arg(long, default_value = "raw")]
        format: Format,
    },
    /// Turn a value from COMPRESS(), raw or pasted, back into data
    Decompress {
        #[command(flatten)]
        source: Source,
        /// Refuse what Vitess refuses, such as a declared length that is too large
        #[arg(long)]
        strict: bool,
        /// How to print the data
        #[arg(long, default_value = "raw")]
        format: Format,
    },
    /// Check, print and compare Vitess positions that are clear or compressed, raw or pasted
    Position(position::Args),
}

pub fn run(Args { action }: Args) -> Result {
    match action {
        Action::Compress { files, level, format } => {
            let (input, output) = files.open()?;
            refuse_binary_on_terminal(format, &output)?;
            print(&mysql::compress(&input.read_all(MAX_CONTENT)?, level)?, format, output)
        }
        Action::Decompress { source, strict, format } => {
            let (input, output) = source.files.open()?;
            let options = DecompressOptions { max_output: source.max_output, strict };
            let decompress = |blob: &[u8]| mysql::decompress(blob, &options);
            let data = decode_paste(&input.read_all(MAX_INPUT)?, source.spelling, decompress)?;
            print(&data, format, output)
        }
        Action::Position(args) => position::run(&args),
    }
}
