//! `tightwire mysql position`.

use tightwire::mysql::{self, Flavour, GtidSet};

use super::comparison::read_source;
use super::print::{Format, print, refuse_binary_on_terminal};
use super::report::Report;
use super::rows::{self, Row};
use super::source::{MAX_INPUT, Source, decode_paste};
use crate::failure::{Failure, Result};
use crate::output::Output;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// The flavour of a bare set, such as @@gtid_executed: MySQL56, MariaDB or FilePos
    #[arg(long)]
    flavour: Option<Flavour>,
    /// Print a line for each row of a query's output, such as that of
    /// SELECT id, workflow, pos FROM _vt.vreplication, or for each shard of a VGTID
    #[arg(long, conflicts_with_all = ["compress", "format"])]
    all: bool,
    /// Add the transactions behind this GTID set, or file that holds one, and the errant ones.
    /// The exit status is 1 if any are errant
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["compress", "format"])]
    against: Option<String>,
    /// Print its flavour and entries as JSON
    #[arg(long, conflicts_with_all = ["compress", "format"])]
    json: bool,
    /// Print the compressed value to store
    #[arg(long)]
    compress: bool,
    /// Print the value to store, in this form
    #[arg(long)]
    format: Option<Format>,
}

pub fn run(args: &Args) -> Result {
    let Source { files, spelling, max_output } = &args.source;
    let against = args.against.as_deref();
    let against = against.map(|it| read_source(it, args.flavour, *max_output)).transpose()?;
    let (input, output) = files.open()?;
    let input = input.read_all(MAX_INPUT)?;
    let read = |stored: &[u8]| mysql::read_position(stored, args.flavour, *max_output);
    if args.all {
        return print_rows(
            &rows::read(&input, *spelling, read, against.as_ref())?,
            args.json,
            output,
        );
    }
    // A query that failed prints nothing, while one that found the empty position prints a line.
    if input.is_empty() && against.is_some() {
        return Err(Failure::BadData("expected a position to compare, found empty input".into()));
    }
    let position = decode_paste(&input, *spelling, read).map_err(|it| suggest_all(it, &input))?;
    if args.compress || args.format.is_some() {
        return print_for_storing(&GtidSet::try_from(&position)?, args, output);
    }
    let report = Report::new(position, against.as_ref())?;
    let line = if args.json { report.to_json() } else { report.fields().join("\t") };
    let problem = report.has_errant().then(|| "the position has errant transactions".to_owned());
    print_then_fail(&(line + "\n"), problem, output)
}

/// Names the remedy if `failure` came from input that holds several positions.
fn suggest_all(failure: Failure, input: &[u8]) -> Failure {
    match failure {
        Failure::BadData(_) if rows::has_several(input) => Failure::BadData(
            "SEVERAL_VALUES: the input holds several values or a VGTID: use --all to read each"
                .into(),
        ),
        failure => failure,
    }
}

fn print_rows(rows: &[Row], json: bool, output: Output) -> Result {
    let line = |row: &Row| if json { row.to_json() } else { row.to_line() } + "\n";
    let failed = rows.iter().filter(|row| row.report.is_err()).count();
    let errant = rows.iter().flat_map(|row| &row.report).filter(|it| it.has_errant()).count();
    let problems: Vec<String> = [(failed, "an error"), (errant, "errant transactions")]
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .map(|(count, what)| format!("{what} in {count} of {} rows", rows.len()))
        .collect();
    let problem = (!problems.is_empty()).then(|| format!("found {}", problems.join(", and ")));
    print_then_fail(&rows.iter().map(line).collect::<String>(), problem, output)
}

fn print_for_storing(set: &GtidSet, args: &Args, output: Output) -> Result {
    let format = args.format.unwrap_or(Format::Raw);
    if args.compress {
        refuse_binary_on_terminal(format, &output)?;
    }
    if set.has_tags() {
        terminal::note("tightwire: warning: the position has tags, which Vitess cannot read");
    }
    print(&mysql::encode_position(&set.position_text(), args.compress)?, format, output)
}

/// Prints `lines` whether or not there is a `problem`, which sets the exit status to 1.
fn print_then_fail(lines: &str, problem: Option<String>, output: Output) -> Result {
    print(lines.as_bytes(), Format::Raw, output)?;
    problem.map_or(Ok(()), |problem| Err(Failure::BadData(problem)))
}
