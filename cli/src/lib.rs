//! The `tightwire` command, as a library so that the Python wheel can ship it too.

mod closed_pipe;
mod commands;
mod failure;
mod gzip;
mod input;
mod output;
mod size;
mod terminal;

use std::ffi::OsString;

use clap::Parser;

/// Compress, decompress and inspect the wire formats of ClickHouse, MySQL and Venice.
#[derive(Parser)]
#[command(name = "tightwire", bin_name = "tightwire", version)]
#[command(after_help = "Exit status: 0 success, 1 bad data, 2 bad usage or I/O.")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs the command line `args`, program name first, and returns the exit status.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    match Cli::try_parse_from(args) {
        Ok(cli) => cli.command.run().map_or_else(failure::Failure::report, |()| 0),
        Err(help_or_usage_error) => {
            let _ = help_or_usage_error.print();
            help_or_usage_error.exit_code() as u8
        }
    }
}
