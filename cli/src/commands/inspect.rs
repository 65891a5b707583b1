//! `tightwire inspect`.

mod text;

use std::io::Write;

use tightwire::inspect::{
    DEFAULT_MAX_NODES, Inspection, MAX_INPUT, Options, Report, RowOptions, Spelling,
};

use super::Files;
use crate::failure::{Failure, Result};
use crate::output::Output;
use crate::{size, terminal};

/// Few enough that the verdict stays near the screen.
const MAX_NODES_IN_TEXT: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Print the report as JSON
    #[arg(long, conflicts_with = "extract")]
    json: bool,
    /// Write the decompressed content, or as much of it as can be recovered
    #[arg(long)]
    extract: bool,
    /// Of several values, the one to describe or extract, from 1 [default: the first faulty one]
    #[arg(long, value_name = "N")]
    value: Option<usize>,
    /// The table's columns, such as "id UInt32, name String", to read and check the rows with
    #[arg(long, value_name = "COLUMNS")]
    structure: Option<String>,
    /// The row to start showing at, from 1, as in the server's "at row N" [default: the bad row]
    #[arg(long, value_name = "N")]
    row: Option<u64>,
    /// raw, hex, base64, decimal, escaped, sql, hexdump or hexdump-swapped [default: detect]
    #[arg(long)]
    spelling: Option<Spelling>,
    /// The most content to decode from one block, value or compressed layer
    #[arg(long, default_value = "1G", value_name = "SIZE", value_parser = size::parse)]
    max_output: usize,
    /// The most blocks or records to list [default: 10, or 10000 with --json]
    #[arg(long, value_name = "N")]
    max_nodes: Option<usize>,
    /// The reader that a kcat dump is audited for [default: one version behind the dump]
    #[arg(long, value_name = "N")]
    reader_version: Option<u8>,
}

pub fn run(args: Args) -> Result {
    let Args {
        files,
        json,
        extract,
        value,
        structure,
        row,
        spelling,
        max_output,
        max_nodes,
        reader_version,
    } = args;
    let max_nodes = max_nodes.unwrap_or(if json { DEFAULT_MAX_NODES } else { MAX_NODES_IN_TEXT });
    if let Some(metadata) = files.file.as_ref().and_then(|path| path.metadata().ok()) {
        Inspection::check_len(metadata.len())?;
    }
    let (input, mut output) = files.open()?;
    let bytes = input.read_all(MAX_INPUT as u64)?;
    let options = Options { spelling, max_output, max_nodes, reader_version };
    let rows = RowOptions { structure: structure.as_deref(), row };
    let mut inspection = Inspection::with_rows(bytes.into(), &options, &rows)?;
    if let Some(value) = value {
        inspection.select(value)?;
    }
    let mut report = inspection.report(if extract { 0 } else { max_nodes });
    let bad_row = report.rows.as_ref().and_then(|rows| rows.bad.as_ref()).map(|bad| bad.row);
    if let Some(bad_row) = bad_row.filter(|_| row.is_none() && !json && !extract) {
        // The rows just before a bad one often show what went wrong.
        report.rows = inspection.rows_from(bad_row.saturating_sub(3).max(1))?;
    }

    if extract {
        if let (None, count @ 2..) = (value, report.values.len()) {
            terminal::note(&format!(
                "Writing value {} of {count}. Choose with --value N.",
                report.value
            ));
        }
        write_content(&inspection, &report, output)?;
        // A value that was asked for by number is judged on its own.
        return outcome(value.map_or(report.ok, |number| report.values[number - 1].ok));
    }
    let text =
        if json { inert_json(&report) } else { terminal::escape(text::render(&report).as_bytes()) };
    output.write_all(text.as_bytes())?;
    output.commit()?;
    outcome(report.ok)
}

fn write_content(inspection: &Inspection<'_>, report: &Report, mut output: Output) -> Result {
    report.findings.iter().for_each(|finding| terminal::note(&finding.to_string()));
    let Some(content) = &report.content else {
        if report.size == 0 && report.ok {
            return Ok(output.commit().map(drop)?);
        }
        return Err(Failure::BadData("there is no content that can be decoded".to_owned()));
    };
    content.holes.iter().for_each(|hole| terminal::note(&hole.message));
    let (mut cursor, mut batch) = (Some(0), Vec::new());
    while let Some(from) = cursor {
        batch.clear();
        cursor = inspection.read_content(from, &mut batch)?;
        output.write_all(&batch)?;
    }
    output.commit()?;
    if !content.complete {
        return Err(Failure::BadData(format!("only {} bytes could be decoded", content.size)));
    }
    Ok(())
}

/// JSON lets some characters through that steer a terminal, and a pipe may well end in one.
fn inert_json(report: &Report) -> String {
    let mut json = String::new();
    for character in report.to_json().chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                json.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => json.push(character),
        }
    }
    json + "\n"
}

fn outcome(is_ok: bool) -> Result {
    if is_ok { Ok(()) } else { Err(Failure::BadData("the input has errors".to_owned())) }
}
