//! `tightwire clickhouse`.

use std::io::{self, BufRead, BufReader, Read, Write};

use tightwire::clickhouse::http::SavedReply;
use tightwire::clickhouse::{CompressOptions, DecompressOptions, Method, Reader, Writer};

use super::Files;
use crate::failure::{Failure, Result};
use crate::{size, terminal};

const READ_SIZE: usize = 256 << 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// The most threads to use [default: one per core, up to 8]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<usize>,
    /// Print raw bytes, wire bytes and their ratio on standard error
    #[arg(long, global = true)]
    stats: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Turn data into blocks, for an INSERT with decompress=1
    Compress {
        #[command(flatten)]
        files: Files,
        /// lz4, zstd or none
        #[arg(long, default_value = "lz4")]
        method: Method,
        /// The ZSTD level, from 1 to 22 [default: 1]
        #[arg(long, allow_negative_numbers = true)]
        level: Option<i32>,
        /// The raw size of a block
        #[arg(long, default_value = "1M", value_name = "SIZE", value_parser = size::parse)]
        block_size: usize,
    },
    /// Turn blocks back into data, such as a compress=1 reply
    Decompress {
        #[command(flatten)]
        files: Files,
        /// Refuse a block that holds more than this
        #[arg(long, default_value = "1G", value_name = "SIZE", value_parser = size::parse)]
        max_output: usize,
        /// Fail if the input is a server's reply that ends in an exception
        #[arg(long)]
        reply: bool,
    },
}

struct Sizes {
    raw: u64,
    wire: u64,
}

pub fn run(Args { action, threads, stats }: Args) -> Result {
    let Sizes { raw, wire } = match action {
        Action::Compress { files, method, level, block_size } => {
            compress(&files, &CompressOptions { method, level, block_size, threads })
        }
        Action::Decompress { files, max_output, reply: true } => {
            decompress_reply(&files, max_output)
        }
        Action::Decompress { files, max_output, reply: false } => {
            decompress(&files, &DecompressOptions { max_output, threads })
        }
    }?;
    if stats {
        let ratio = if wire == 0 { 1.0 } else { raw as f64 / wire as f64 };
        terminal::note(&format!("{raw} raw bytes, {wire} wire bytes, ratio {ratio:.2}"));
    }
    Ok(())
}

fn compress(files: &Files, options: &CompressOptions) -> Result<Sizes> {
    let (input, output) = files.open()?;
    if output.is_terminal() {
        return Err(Failure::UsageOrIo("blocks are binary: use -o FILE or a pipe".to_owned()));
    }
    let mut writer = Writer::new(output, options)?;
    let raw = copy(BufReader::with_capacity(READ_SIZE, input), &mut writer)?;
    Ok(Sizes { raw, wire: writer.finish()?.commit()? })
}

fn decompress(files: &Files, options: &DecompressOptions) -> Result<Sizes> {
    let (mut input, mut output) = files.open()?;
    copy(Reader::new(&mut input, options)?, &mut output)?;
    Ok(Sizes { raw: output.commit()?, wire: input.bytes_read() })
}

fn decompress_reply(files: &Files, max_output: usize) -> Result<Sizes> {
    let (mut input, mut output) = files.open()?;
    let mut reply = SavedReply::new(max_output)?;
    let mut chunk = vec![0; READ_SIZE];
    loop {
        let len = input.read(&mut chunk)?;
        match len {
            0 => reply.end(),
            _ => reply.feed(&chunk[..len])?,
        }
        while let rows @ [_, ..] = reply.read()? {
            output.write_all(rows)?;
        }
        if len == 0 {
            return Ok(Sizes { raw: output.commit()?, wire: input.bytes_read() });
        }
    }
}

/// `io::copy` would pass everything through a buffer of its own.
fn copy(mut from: impl BufRead, to: &mut impl Write) -> io::Result<u64> {
    let mut total = 0;
    while let ready @ [_, ..] = from.fill_buf()? {
        to.write_all(ready)?;
        let len = ready.len();
        from.consume(len);
        total += len as u64;
    }
    Ok(total)
}
