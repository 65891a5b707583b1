//! What `tightwire mysql position` says about one position.

use serde::Serialize;
use tightwire::mysql::{GtidSet, Position};

use super::comparison::Comparison;

#[derive(Serialize)]
pub struct Report {
    /// The canonical text.
    #[serde(skip)]
    pub text: String,
    #[serde(flatten)]
    position: Position,
    #[serde(flatten)]
    comparison: Option<Comparison>,
}

impl Report {
    pub fn new(position: Position, against: Option<&GtidSet>) -> tightwire::Result<Self> {
        let set = GtidSet::try_from(&position)?;
        let comparison = against.map(|source| Comparison::new(&set, source)).transpose()?;
        Ok(Self { text: set.position_text(), position, comparison })
    }

    /// For a shard of a VGTID that asks to start at the server's latest position.
    pub fn current() -> Self {
        Self { text: "current".into(), position: Position::default(), comparison: None }
    }

    pub fn has_errant(&self) -> bool {
        self.comparison.as_ref().is_some_and(Comparison::has_errant)
    }

    /// The fields of a line of text.
    pub fn fields(&self) -> Vec<String> {
        let comparison = self.comparison.iter().flat_map(Comparison::fields);
        [self.text.clone()].into_iter().chain(comparison).collect()
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a report holds only what JSON can express")
    }
}
