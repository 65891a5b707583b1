//! `tightwire vtp`.

mod table;

use std::io::{self, BufRead, BufReader, BufWriter, Write};

use tightwire::vtp::{AuditOptions, DEFAULT_MAX_LISTED, DumpAudit, Mode, Report};

use super::Files;
use crate::failure::{Failure, Result};
use crate::gzip;
use crate::input::Input;

const READ_SIZE: usize = 256 << 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Say what each emission mode costs in a `kcat -J` dump, and which readers it breaks
    #[command(
        after_help = "Example: kcat -C -b BROKER -t TOPIC -e -J | tightwire vtp audit --reader-version 13"
    )]
    Audit {
        #[command(flatten)]
        files: Files,
        /// The last protocol version that the reader has built in
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
        reader_version: u8,
        /// Exit with 1 if under MODE a reader from the start fails, or a start that works as written
        #[arg(long, value_name = "MODE")]
        require: Option<Mode>,
        /// Print the whole report as JSON
        #[arg(long)]
        json: bool,
        /// The most entries in a list of failing starts or of problems
        #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_LISTED)]
        max_listed: usize,
    },
}

pub fn run(Args { action }: Args) -> Result {
    let Action::Audit { files, reader_version, require, json, max_listed } = action;
    let (input, mut output) = files.open()?;
    let report = audit(input, &AuditOptions { reader_version, max_listed })?;
    print(&report, json, &mut BufWriter::new(&mut output))?;
    output.commit()?;
    check_data(&report)?;
    require.map_or(Ok(()), |mode| check_mode(&report, mode))
}

fn print(report: &Report, as_json: bool, out: &mut impl Write) -> io::Result<()> {
    if as_json {
        serde_json::to_writer(&mut *out, report)?;
        writeln!(out)?;
    } else {
        table::write(report, out)?;
    }
    out.flush()
}

fn audit(input: Input, options: &AuditOptions) -> Result<Report> {
    let mut audit = DumpAudit::new(options)?;
    let mut input = BufReader::with_capacity(READ_SIZE, gzip::decompressed(input)?);
    loop {
        let chunk = input.fill_buf()?;
        if chunk.is_empty() {
            return Ok(audit.finish()?);
        }
        audit.feed(chunk)?;
        let len = chunk.len();
        input.consume(len);
    }
}

fn check_mode(report: &Report, mode: Mode) -> Result {
    match report.verdicts.under(mode) {
        verdict if verdict.is_safe => Ok(()),
        verdict => Err(Failure::BadData(format!("--require is not met. {}", verdict.summary))),
    }
}

/// A reader that would fail is the audit's answer, not bad data.
fn check_data(report: &Report) -> Result {
    let kinds = report.problems.named().into_iter();
    let found: Vec<_> = kinds
        .filter(|&(_, tally, is_bad_data)| is_bad_data && tally.count > 0)
        .map(|(name, tally, _)| format!("{}: {}", name.replace('_', " "), tally.count))
        .collect();
    if found.is_empty() {
        return Ok(());
    }
    Err(Failure::BadData(format!("the dump has bad data ({})", found.join(", "))))
}
