//! `tightwire inspect`.

use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result {
    Err(Failure::UsageOrIo("this command is not built yet".to_owned()))
}
