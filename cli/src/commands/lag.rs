//! `tightwire lag`.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tightwire::lag::{Delta, JsonLag, JsonMerge, Options, SortKey, Value, plan};

use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::output::Output;
use crate::{gzip, size};

/// A merge holds one chunk of each file.
const CHUNK_SIZE: usize = 64 << 10;

#[derive(clap::Args)]
#[command(after_help = "A KEY is COLUMN [ASC|DESC] [NULLS FIRST|NULLS LAST]. Separate several \
                        columns or keys with commas, or repeat the flag.")]
pub struct Args {
    /// The files to read, plain or gzip; several are merged by --sorted-by [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The file to write; it appears only on success [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The fields to lag; each adds a field COLUMN_lag
    #[arg(long, alias = "values", required = true, value_name = "COLUMN", value_delimiter = ',')]
    value: Vec<String>,
    /// The fields that tell one series from another [default: all rows are one series]
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    partition_by: Vec<String>,
    /// The order within a series
    #[arg(long, required = true, value_name = "KEY", value_delimiter = ',')]
    order_by: Vec<SortKey>,
    /// The order in which the rows arrive
    #[arg(long, required = true, value_name = "KEY", value_delimiter = ',')]
    sorted_by: Vec<SortKey>,
    /// How many rows back in its series a value comes from
    #[arg(long, default_value = "1", value_name = "N")]
    offset: usize,
    /// What a series' first rows get; once for all values, or once for each [default: null]
    #[arg(long, value_name = "JSON", allow_negative_numbers = true)]
    default: Vec<String>,
    /// Also add COLUMN_delta; for a counter, a fall is a reset and the delta is the new value
    #[arg(long, value_name = "difference|counter")]
    delta: Option<Delta>,
    /// Stop if the series being remembered need more memory than this
    #[arg(long, default_value = "1G", value_name = "SIZE", value_parser = size::parse)]
    max_state_bytes: usize,
    /// Refuse a line that is longer than this
    #[arg(long, default_value = "64M", value_name = "SIZE", value_parser = size::parse)]
    max_row_bytes: usize,
}

pub fn run(args: Args) -> Result {
    let partition_by: Vec<&str> = names(&args.partition_by).collect();
    let plan = plan(&partition_by, &args.order_by, &args.sorted_by)?;
    let options = Options { offset: args.offset, max_state_bytes: args.max_state_bytes };
    let mut lag =
        JsonLag::new(&plan, &values(&args)?, &options)?.with_max_row_bytes(args.max_row_bytes);
    if let Some(delta) = args.delta {
        lag = lag.with_delta(delta)?;
    }

    let standard_input = [PathBuf::from("-")];
    let files = if args.files.is_empty() { &standard_input } else { &args.files[..] };
    let (inputs, mut output) = open(files, args.output.as_deref())?;
    match <[Input; 1]>::try_from(inputs) {
        Ok([input]) => lag_one(lag, input, &mut output)?,
        Err(inputs) => lag_merged(lag, inputs, files, &mut output)?,
    }
    output.commit()?;
    Ok(())
}

fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Opens the inputs, of which there is at least one, and an output that is none of them.
fn open(files: &[PathBuf], output: Option<&Path>) -> Result<(Vec<Input>, Output)> {
    if files.iter().filter(|file| is_standard_stream(file)).count() > 1 {
        return Err(Failure::UsageOrIo("standard input can be read only once".into()));
    }
    let target = match output.filter(|path| !is_standard_stream(path)) {
        Some(path) if path.is_file() => Handle::from_path(path).ok(),
        Some(_) => None,
        None => Handle::stdout().ok(),
    };
    let inputs = files.iter().map(|file| Input::open(Some(file)));
    let mut inputs = inputs.collect::<io::Result<Vec<_>>>()?;
    // `Output` looks after the first input, which is also the only one to show progress.
    for (input, file) in inputs.iter_mut().zip(files).skip(1) {
        input.hide_progress();
        if target.as_ref().is_some_and(|target| input.is_same_file(target)) {
            let message = format!("cannot write {}: it is also an input", file.display());
            return Err(Failure::UsageOrIo(message));
        }
    }
    let output = Output::create(output, &mut inputs[0])?;
    Ok((inputs, output))
}

fn lag_one(mut lag: JsonLag, input: Input, output: &mut Output) -> Result {
    let mut input = gzip::decompressed(input)?;
    let (mut chunk, mut rows) = (vec![0; CHUNK_SIZE], Vec::new());
    loop {
        match input.read(&mut chunk)? {
            0 => return write_rows(lag.finish(&mut rows), &mut rows, output),
            len => write_rows(lag.feed(&chunk[..len], &mut rows), &mut rows, output)?,
        }
    }
}

fn lag_merged(lag: JsonLag, inputs: Vec<Input>, files: &[PathBuf], output: &mut Output) -> Result {
    let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    let mut merge = JsonMerge::new(lag, names.clone());
    let mut inputs = inputs.into_iter().map(gzip::decompressed).collect::<io::Result<Vec<_>>>()?;
    let (mut chunk, mut rows) = (vec![0; CHUNK_SIZE], Vec::new());
    while let Some(source) = merge.wanted_source() {
        // An error of I/O names its file already, but damaged gzip data does not.
        let with_name = |error: io::Error| match error.downcast::<tightwire::Error>() {
            Ok(damage) => damage.within(&names[source]).into(),
            Err(other) => other,
        };
        let fed = match inputs[source].read(&mut chunk).map_err(with_name)? {
            0 => merge.end_source(&mut rows),
            len => merge.feed(&chunk[..len], &mut rows),
        };
        write_rows(fed, &mut rows, output)?;
    }
    Ok(())
}

/// The rows before a bad one are valid, so they are written even if `fed` is an error.
fn write_rows(fed: tightwire::Result<()>, rows: &mut Vec<u8>, output: &mut Output) -> Result {
    let written = output.write_all(rows);
    rows.clear();
    fed?;
    Ok(written?)
}

fn names(list: &[String]) -> impl Iterator<Item = &str> {
    list.iter().map(|name| name.trim()).filter(|name| !name.is_empty())
}

fn values(args: &Args) -> Result<Vec<Value>> {
    let (columns, defaults) = (names(&args.value).count(), args.default.len());
    if defaults > 1 && defaults != columns {
        return Err(Failure::UsageOrIo(format!(
            "expected --default once, or once for each --value ({columns}), found {defaults}"
        )));
    }
    let mut defaults = args.default.iter().cycle().map(|json| json.as_bytes().to_vec());
    let value = |column: &str| Value { column: column.to_owned(), default: defaults.next() };
    Ok(names(&args.value).map(value).collect())
}
