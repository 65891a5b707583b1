//! `--all`: a report for each row of a client's output, or for each shard of a VGTID.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use tightwire::inspect::{PastedValue, Spelling, read_position_rows, read_values};
use tightwire::mysql::{self, GtidSet, Position};

use super::report::Report;
use crate::failure::{Failure, Result};
use crate::terminal;

/// The keys that a row's JSON object has besides its cells.
const OWN_KEYS: [&str; 6] = ["position", "flavour", "entries", "behind", "errant", "error"];

pub struct Row {
    /// The cells that say which row this is, each with its column's name or `""`.
    cells: Vec<(String, String)>,
    /// The report, or the reason why there is none.
    pub report: std::result::Result<Report, String>,
}

pub fn has_several(input: &[u8]) -> bool {
    let has_shards = |text| mysql::parse_vgtid(text).is_ok_and(|shards| !shards.is_empty());
    as_vgtid(input).is_some_and(has_shards) || read_values(input, None).len() > 1
}

pub fn read(
    input: &[u8],
    spelling: Option<Spelling>,
    read_position: impl Fn(&[u8]) -> tightwire::Result<Position>,
    against: Option<&GtidSet>,
) -> Result<Vec<Row>> {
    // A query that failed prints nothing too, and must not pass for one without errant rows.
    if input.trim_ascii().is_empty() {
        return Err(Failure::BadData("expected rows, found empty input".into()));
    }
    if let Some(text) = as_vgtid(input) {
        return shards(text, against);
    }
    let values = read_position_rows(input, spelling);
    // A query may select both `pos` and `stop_pos`. Then each line has to say which it shows.
    let columns = values.iter().map(|value| &value.column).filter(|name| !name.is_empty());
    let has_several_columns = columns.collect::<BTreeSet<_>>().len() > 1;
    let row = |PastedValue { column, mut cells, bytes, .. }| {
        if has_several_columns {
            cells.push(("column".into(), column));
        }
        let report = bytes.map_err(|finding| finding.to_string()).and_then(|stored| {
            let report = read_position(&stored).and_then(|it| Report::new(it, against));
            report.map_err(|error| error.to_string())
        });
        Row { cells, report }
    };
    Ok(values.into_iter().map(row).collect())
}

fn as_vgtid(input: &[u8]) -> Option<&str> {
    str::from_utf8(input).ok().filter(|text| mysql::is_vgtid(text))
}

fn shards(vgtid: &str, against: Option<&GtidSet>) -> Result<Vec<Row>> {
    let rows = mysql::parse_vgtid(vgtid)?.into_iter().map(|shard| Row {
        cells: vec![("keyspace".into(), shard.keyspace), ("shard".into(), shard.shard)],
        report: match (shard.position, against) {
            (Some(position), _) => Report::new(position, against).map_err(|it| it.to_string()),
            (None, None) => Ok(Report::current()),
            (None, Some(_)) => Err("the shard says \"current\", which cannot be compared".into()),
        },
    });
    Ok(rows.collect())
}

impl Row {
    /// The fields, with tabs between them. No field can add a tab or a line of its own.
    pub fn to_line(&self) -> String {
        let report = match &self.report {
            Ok(report) => report.fields(),
            Err(error) => vec![format!("error: {error}")],
        };
        let fields = self.cells.iter().map(|(_, text)| text).chain(&report);
        let escape = |field: &String| {
            terminal::escape(field.as_bytes()).replace('\t', r"\t").replace('\n', r"\n")
        };
        fields.map(escape).collect::<Vec<_>>().join("\t")
    }

    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Object<'a> {
            #[serde(flatten)]
            cells: BTreeMap<String, &'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            position: Option<&'a str>,
            #[serde(flatten)]
            report: Option<&'a Report>,
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<&'a String>,
        }
        let mut cells = BTreeMap::new();
        for (number, (name, text)) in (1..).zip(&self.cells) {
            let is_usable =
                !(name.is_empty() || OWN_KEYS.contains(&&**name) || cells.contains_key(name));
            cells.insert(if is_usable { name.clone() } else { format!("cell_{number}") }, &**text);
        }
        let (report, error) = (self.report.as_ref().ok(), self.report.as_ref().err());
        let object = Object { cells, position: report.map(|it| &*it.text), report, error };
        serde_json::to_string(&object).expect("a row holds only what JSON can express")
    }
}
