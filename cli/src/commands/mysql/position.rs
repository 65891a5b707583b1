//! `tightwire mysql position`.

use serde::Serialize;
use tightwire::mysql::{self, Flavour, GtidSet, Position};

use super::comparison::{Comparison, read_source};
use super::print::{Format, print, refuse_binary_on_terminal};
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
    let position = decode_paste(&input, *spelling, read)?;
    if args.compress || args.format.is_some() {
        return print_for_storing(&GtidSet::try_from(&position)?, args, output);
    }
    let report = Report::new(position, against.as_ref())?;
    let line = if args.json { to_json(&report) } else { report.fields().join("\t") };
    let problem = report.has_errant().then(|| "the position has errant transactions".to_owned());
    print_then_fail(&(line + "\n"), problem, output)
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

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a report holds only what JSON can express")
}

/// What the command says about one position.
#[derive(Serialize)]
struct Report {
    #[serde(skip)]
    text: String,
    #[serde(flatten)]
    position: Position,
    #[serde(flatten)]
    comparison: Option<Comparison>,
}

impl Report {
    fn new(position: Position, against: Option<&GtidSet>) -> tightwire::Result<Self> {
        let set = GtidSet::try_from(&position)?;
        let comparison = against.map(|source| Comparison::new(&set, source)).transpose()?;
        Ok(Self { text: set.position_text(), position, comparison })
    }

    fn has_errant(&self) -> bool {
        self.comparison.as_ref().is_some_and(Comparison::has_errant)
    }

    fn fields(&self) -> Vec<String> {
        let comparison = self.comparison.iter().flat_map(Comparison::fields);
        [self.text.clone()].into_iter().chain(comparison).collect()
    }
}
