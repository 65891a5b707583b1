//! Prints a value as bytes, hex digits or an SQL literal.

use std::io::Write;

use crate::failure::{Failure, Result};
use crate::output::Output;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// The bytes themselves
    Raw,
    /// A line of hex digits, as HEX() gives
    Hex,
    /// A literal such as X'00FF', which means the same in every SQL mode and character set
    Sql,
}

pub fn refuse_binary_on_terminal(format: Format, output: &Output) -> Result {
    if format == Format::Raw && output.is_terminal() {
        let message = "the value is binary: use --format hex, --format sql, -o FILE or a pipe";
        return Err(Failure::UsageOrIo(message.to_owned()));
    }
    Ok(())
}

pub fn print(bytes: &[u8], format: Format, mut output: Output) -> Result {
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
