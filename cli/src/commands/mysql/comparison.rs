//! `--against`: how a position stands to the GTID set of its source.

use std::path::Path;

use serde::Serialize;
use tightwire::mysql::{Flavour, GtidSet};

use super::source::{MAX_INPUT, decode_paste};
use crate::failure::{Failure, Result};
use crate::input::Input;

/// Reads the source's set from `argument`, which is the name of a file or the set itself.
///
/// Every failure has exit status 2, so that a script cannot take one for errant transactions.
pub fn read_source(argument: &str, bare: Option<Flavour>, max_output: usize) -> Result<GtidSet> {
    let is_file = Path::new(argument).exists();
    let bytes = match is_file {
        true => Input::open(Some(Path::new(argument)))?.read_all(MAX_INPUT)?,
        false => argument.into(),
    };
    let refuse = |problem: &str| Failure::UsageOrIo(format!("--against: {problem}"));
    let source = match decode_paste(&bytes, None, |it| GtidSet::read(it, bare, max_output)) {
        Err(Failure::BadData(cause)) if is_file => return Err(refuse(&cause)),
        Err(Failure::BadData(cause)) => {
            return Err(refuse(&format!("this is neither a file nor a GTID set: {cause}")));
        }
        other => other?,
    };
    match source.flavour() {
        Some(Flavour::MySql56) => Ok(source),
        // More likely a query that failed than a server that has executed nothing.
        None => Err(refuse("the source is empty; write MySQL56/ for a set with no transactions")),
        Some(flavour) => Err(refuse(&format!(
            "expected a MySQL56 set: a {flavour} position does not list its transactions"
        ))),
    }
}

#[derive(Serialize)]
pub struct Comparison {
    /// What the source has and the position lacks.
    behind: Transactions,
    /// What the position has and the source lacks.
    errant: Transactions,
}

#[derive(Serialize)]
struct Transactions {
    /// A string, like every number that a JSON reader might round.
    count: String,
    set: String,
}

impl Comparison {
    pub fn new(position: &GtidSet, source: &GtidSet) -> tightwire::Result<Self> {
        let only_in = |set: &GtidSet, other| -> tightwire::Result<_> {
            let only = set.difference(other)?;
            Ok(Transactions { count: only.count()?.to_string(), set: only.to_string() })
        };
        Ok(Self { behind: only_in(source, position)?, errant: only_in(position, source)? })
    }

    pub fn has_errant(&self) -> bool {
        !self.errant.set.is_empty()
    }

    /// The fields for a line of text, such as `behind=40 (uuid:61-100)` and `errant=0`.
    pub fn fields(&self) -> [String; 2] {
        [("behind", &self.behind), ("errant", &self.errant)].map(|(name, it)| match &*it.set {
            "" => format!("{name}=0"),
            set => format!("{name}={} ({set})", it.count),
        })
    }
}
