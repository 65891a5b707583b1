//! `tightwire mysql`.

use std::io::Write;

use tightwire::inspect::{Spelling, read_paste};
use tightwire::mysql::{self, DecompressOptions, Position};

use super::Files;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::output::Output;
use crate::size;

/// All that the 30 bits of a length can count.
const MAX_CONTENT: u64 = (1 << 30) - 1;

/// Room for the longest content, however badly it compressed.
const MAX_VALUE: u64 = 2 << 30;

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
    /// Check and print a Vitess position that is clear or compressed, raw or pasted
    Position {
        #[command(flatten)]
        source: Source,
        /// Print its flavour and entries as JSON
        #[arg(long, conflicts_with_all = ["compress", "format"])]
        json: bool,
        /// Print the compressed value to store
        #[arg(long)]
        compress: bool,
        /// Print the value to store, in this form
        #[arg(long)]
        format: Option<Format>,
    },
}

/// Where a stored value comes from, and how to read it.
#[derive(clap::Args)]
struct Source {
    #[command(flatten)]
    files: Files,
    /// How the input writes its bytes: raw, hex, base64, decimal, escaped, sql, hexdump or
    /// hexdump-swapped [default: detected]
    #[arg(long)]
    spelling: Option<Spelling>,
    /// Refuse a value that declares more than this
    #[arg(long, default_value = "1G", value_name = "SIZE", value_parser = size::parse)]
    max_output: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The bytes themselves
    Raw,
    /// A line of hex digits, as HEX() gives
    Hex,
    /// A literal such as X'00FF', which means the same in every SQL mode and character set
    Sql,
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
            print(&source.read(input, |blob| mysql::decompress(blob, &options))?, format, output)
        }
        Action::Position { source, json, compress, format } => {
            let (input, output) = source.files.open()?;
            let (text, position) =
                source.read(input, |stored| position(stored, source.max_output))?;
            if !compress && format.is_none() {
                let line = if json { position.to_json() } else { text } + "\n";
                return print(line.as_bytes(), Format::Raw, output);
            }
            let format = format.unwrap_or(Format::Raw);
            if compress {
                refuse_binary_on_terminal(format, &output)?;
            }
            print(&mysql::encode_position(&text, compress)?, format, output)
        }
    }
}

impl Source {
    /// Decodes what `input` spells. Input that is sound as it stands is never taken for a paste.
    fn read<T>(&self, input: Input, decode: impl Fn(&[u8]) -> tightwire::Result<T>) -> Result<T> {
        let input = input.read_all(MAX_VALUE)?;
        // How `echo` and `--format hex` print the empty value.
        if self.spelling.is_none() && matches!(&input[..], b"\n" | b"\r\n") {
            return Ok(decode(b"")?);
        }
        if self.spelling.is_none() && input.trim_ascii() == b"NULL" {
            let message = "CORRUPT: expected a value, found the word NULL: the query gave no value";
            return Err(Failure::BadData(message.to_owned()));
        }
        let as_it_stands = match self.spelling.is_none().then(|| decode(&input)) {
            Some(Ok(decoded)) => return Ok(decoded),
            refused => refused,
        };
        let spelled = read_paste(&input, self.spelling)
            .map_err(|finding| Failure::BadData(finding.to_string()))?;
        Ok(as_it_stands.filter(|_| *spelled == *input).unwrap_or_else(|| decode(&spelled))?)
    }
}

/// The text, without what an editor or `echo` added, and what it says.
fn position(stored: &[u8], max_output: usize) -> tightwire::Result<(String, Position)> {
    let text = mysql::decode_position(stored, max_output)?;
    let position = mysql::parse_position(&text)?;
    Ok((text.trim_start_matches('\u{FEFF}').trim().replace("\r\n", "\n"), position))
}

fn refuse_binary_on_terminal(format: Format, output: &Output) -> Result {
    if format == Format::Raw && output.is_terminal() {
        let message = "the value is binary: use --format hex, --format sql, -o FILE or a pipe";
        return Err(Failure::UsageOrIo(message.to_owned()));
    }
    Ok(())
}

fn print(bytes: &[u8], format: Format, mut output: Output) -> Result {
    match format {
        Format::Raw => output.write_all(bytes)?,
        Format::Hex => print_hex("", bytes, "\n", &mut output)?,
        Format::Sql => print_hex("X'", bytes, "'\n", &mut output)?,
    }
    output.commit()?;
    Ok(())
}

fn print_hex(before: &str, bytes: &[u8], after: &str, output: &mut Output) -> Result {
    let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
    output.write_all(before.as_bytes())?;
    for chunk in bytes.chunks(64 << 10) {
        let digits = chunk.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 0xF)]);
        output.write_all(&digits.collect::<Vec<_>>())?;
    }
    Ok(output.write_all(after.as_bytes())?)
}
