//! `tightwire lag`.

use std::io::{Read, Write};

use tightwire::lag::{JsonLag, Options, SortKey, Value, plan};

use super::Files;
use crate::failure::{Failure, Result};
use crate::size;

const CHUNK_SIZE: usize = 256 << 10;

#[derive(clap::Args)]
#[command(after_help = "A KEY is COLUMN [ASC|DESC] [NULLS FIRST|NULLS LAST]. Separate several \
                        columns or keys with commas, or repeat the flag.")]
pub struct Args {
    #[command(flatten)]
    files: Files,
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

    let (mut input, mut output) = args.files.open()?;
    let (mut chunk, mut rows) = (vec![0; CHUNK_SIZE], Vec::new());
    loop {
        let len = input.read(&mut chunk)?;
        let fed = if len == 0 { lag.finish(&mut rows) } else { lag.feed(&chunk[..len], &mut rows) };
        // The rows before a bad one are sound, so they go out first.
        output.write_all(&rows)?;
        fed?;
        if len == 0 {
            output.commit()?;
            return Ok(());
        }
        rows.clear();
    }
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
