//! Counts the rows that a reader finds, and keeps those that are to be shown.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::ops::Range;

use super::columns::Rule;
use crate::clickhouse::rows::{Field, Type};
use crate::inspect::report::words::shorten;
use crate::inspect::report::{BadRow, RowColumn, Rows};

pub const MAX_PREVIEW_ROWS: u64 = 100;
pub const MAX_CELL_LEN: usize = 200;
/// A very wide table gets fewer rows.
const MAX_PREVIEW_CELLS: usize = 20_000;

pub struct Table {
    pub rows: Rows,
    /// What is wrong with the bad row.
    pub cause: String,
    /// Why the rows after the last one that was counted were not read.
    pub unread: Option<String>,
    /// The caller knows the count, so reading may stop once the preview is full.
    pub wants_only_preview: bool,
    /// The caller's columns, if it gave any.
    pub expected: Option<Vec<Field>>,
    /// How the first column differs that a server would convert or drop.
    pub difference: Option<String>,
}

impl Table {
    /// Compares a column that the content names, the one at `index`, with the caller's.
    ///
    /// A column that the content lacks is no fault: the server fills in its default.
    pub fn compare(&mut self, index: usize, name: &str, ty: Option<&Type>, rule: Rule, at: u64) {
        let Some(fields) = &self.expected else { return };
        let mut candidates = fields.get(index).into_iter().chain(fields);
        let expected = candidates.find(|field| field.name == name).map(|field| &field.ty);
        let difference = match (ty, expected) {
            // The members of a Nested column are columns of their own.
            (_, None) if fields.iter().any(|it| name.split('.').next() == Some(&it.name)) => return,
            (_, None) => "is not in the structure, so a server drops it".into(),
            (Some(ty), Some(expected)) if !rule.accepts(ty, expected) => {
                let types = format!("is {ty} where the structure has {expected}");
                if rule == Rule::Refuses {
                    return self.fail(Some(name), at, || format!("its type {types}"));
                }
                types + ", so a server converts it or refuses it"
            }
            _ => return,
        };
        let name = shorten(name.as_bytes());
        self.difference.get_or_insert_with(|| format!("Column `{name}` {difference}."));
    }

    pub fn compare_all(&mut self, fields: &[Field], rule: Rule, at: u64) {
        for (index, field) in fields.iter().enumerate() {
            self.compare(index, &field.name, Some(&field.ty), rule, at);
        }
    }

    pub fn set_columns(&mut self, fields: &[Field]) {
        let column = |field: &Field| RowColumn {
            name: field.name.clone(),
            type_name: Some(field.ty.to_string()),
        };
        self.rows.columns = fields.iter().map(column).collect();
    }

    /// The indexes, counted from 0, of the rows to show.
    pub fn window(&self) -> Range<u64> {
        let fitting = (MAX_PREVIEW_CELLS / self.rows.columns.len().max(1)).max(1) as u64;
        let start = self.rows.first - 1;
        start..start.saturating_add(fitting.min(MAX_PREVIEW_ROWS))
    }

    /// Counts `count` more rows. `cells` gives the texts of one of them by its index.
    pub fn add(&mut self, count: usize, mut cells: impl FnMut(usize) -> Vec<String>) {
        let (window, first) = (self.window(), self.rows.count);
        self.rows.count = first.saturating_add(count as u64);
        self.rows.checked = self.rows.count;
        let shown = window.start.max(first)..window.end.min(self.rows.count);
        self.rows.preview.extend(shown.map(|row| cells((row - first) as usize)));
    }

    pub fn is_done(&self) -> bool {
        self.wants_only_preview && self.rows.count >= self.window().end
    }

    /// Notes a fault in the next row, unless an earlier row had one.
    pub fn fail(&mut self, column: Option<&str>, offset: u64, cause: impl FnOnce() -> String) {
        if self.rows.bad.is_none() {
            let row = self.rows.count.saturating_add(1);
            self.rows.bad = Some(BadRow { row, column: column.map(String::from), offset });
            self.cause = cause();
        }
    }
}
