//! One module for each command.

mod clickhouse;
mod inspect;
mod lag;
mod mysql;
mod vtp;

use std::path::PathBuf;

use crate::failure::Result;
use crate::input::Input;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write and read ClickHouse's native compressed blocks
    Clickhouse(clickhouse::Args),
    /// Write and read MySQL COMPRESS() values and Vitess positions
    Mysql(mysql::Args),
    /// Audit Venice's vtp schema header in a Kafka topic
    Vtp(vtp::Args),
    /// Say what a body is and what is wrong with it
    Inspect(inspect::Args),
    /// Add each series' previous value to JSONEachRow rows
    Lag(lag::Args),
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::Clickhouse(args) => clickhouse::run(args),
            Self::Mysql(args) => mysql::run(args),
            Self::Vtp(args) => vtp::run(args),
            Self::Inspect(args) => inspect::run(args),
            Self::Lag(args) => lag::run(args),
        }
    }
}

/// Where a command reads and writes.
#[derive(clap::Args)]
struct Files {
    /// The file to read [default: standard input]
    file: Option<PathBuf>,
    /// The file to write; it appears only on success [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl Files {
    fn open(&self) -> Result<(Input, Output)> {
        let mut input = Input::open(self.file.as_deref())?;
        let output = Output::create(self.output.as_deref(), &mut input)?;
        Ok((input, output))
    }
}
