//! A `multipart/form-data` body, for a statement whose parameters are too long for a URL.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::text::prefix;

/// The server refuses a field of 128 KiB or more, unless the field is a file.
pub(super) const MAX_FIELD_LEN: usize = 120 << 10;

pub(super) struct Form {
    boundary: String,
    body: String,
}

impl Form {
    /// The boundary is random, so that no text can end its field early.
    pub fn new(random: u128) -> Self {
        Self { boundary: format!("tightwire-{random:032x}"), body: String::new() }
    }

    pub fn content_type(&self) -> String {
        format!("multipart/form-data; boundary={}", self.boundary)
    }

    /// The server joins all fields named `query`, so a long statement goes in several.
    pub fn add_statement(&mut self, mut sql: &str) {
        while !sql.is_empty() {
            let (piece, rest) = sql.split_at(prefix(sql, MAX_FIELD_LEN).len());
            self.add_field("query", piece);
            sql = rest;
        }
    }

    /// `name` must be a plain word.
    pub fn add_field(&mut self, name: &str, value: &str) {
        self.add_part(&format!("name=\"{name}\""), value);
    }

    /// Adds a temporary table that lives as long as the statement. `rows` is in TabSeparated.
    pub fn add_table(&mut self, name: &str, structure: &str, rows: &str) {
        self.add_field(&format!("{name}_structure"), structure);
        self.add_part(&format!("name=\"{name}\"; filename=\"{name}\""), rows);
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.body.extend(["--", &self.boundary, "--\r\n"]);
        self.body.into_bytes()
    }

    fn add_part(&mut self, attributes: &str, content: &str) {
        let disposition = "\r\nContent-Disposition: form-data; ";
        self.body.extend(["--", &self.boundary, disposition, attributes, "\r\n\r\n"]);
        self.body.extend([content, "\r\n"]);
    }
}
