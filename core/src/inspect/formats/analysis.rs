//! What the examination of a value is given, and what it hands back.

use alloc::string::String;
use alloc::vec::Vec;

use super::file_kind::FileKind;
use super::file_options::FileOptions;
use crate::inspect::report::{Capture, Content, Findings, Format, Hole, Node};
use crate::vtp;

/// The caller's options, and what the surroundings of a value say about it.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub max_output: usize,
    pub reader_version: Option<u8>,
    /// The value's column or variable is named after GTIDs, so a bare set is to be expected.
    pub expects_bare_set: bool,
    /// The caller gave a structure, so a body of no other format is rows.
    pub expects_rows: bool,
    pub http: Option<&'a Http>,
    pub file: FileOptions<'a>,
    /// What the value is, if it is known to be a file from a server's disk.
    pub kind: Option<FileKind>,
}

/// What an HTTP capture says about a body.
pub struct Http {
    pub capture: Capture,
    /// Whether the URL has `decompress=1` for a request, or `compress=1` for a reply.
    pub announces_blocks: Option<bool>,
    /// The columns that an insert lists.
    pub columns: Vec<String>,
    /// The settings of CSV and TSV that the request names.
    pub settings: Vec<String>,
    /// The value of `X-ClickHouse-Exception-Code`.
    pub exception_code: Option<u32>,
    /// Whether the body was sent under a `Content-Encoding`.
    pub is_encoded: bool,
}

impl Http {
    pub fn is_request(&self) -> bool {
        self.capture.kind == "request"
    }

    pub fn has_failed(&self) -> bool {
        self.capture.status >= Some(300) || self.exception_code.is_some()
    }
}

/// One examined value. `P` is how its format remembers its top-level nodes.
#[derive(Default)]
pub struct Analysis<P = Vec<Node>> {
    pub format: Format,
    /// What the verdict calls the value, such as `MySQL value`.
    pub noun: &'static str,
    /// What the verdict says of the value if it has no findings. Without a noun, it says only this.
    pub summary: String,
    pub evidence: &'static str,
    pub findings: Findings,
    pub outline: P,
    pub content: Option<Content>,
    /// All of the content or, of blocks, at most its start. The rest is decoded again when needed.
    pub decoded: Vec<u8>,
    /// How many segments of a body of blocks `decoded` covers.
    pub decoded_segments: usize,
    pub audit: Option<vtp::Report>,
    /// Where the rows in the content end early, because a server's exception starts there.
    pub rows_end: Option<u64>,
    /// How many lines the content has, if they were counted.
    pub lines: Option<u64>,
    /// For a Distributed table's file, the revision of the protocol in which its rows are written.
    pub native_revision: Option<u64>,
}

impl<P: Default> Analysis<P> {
    pub fn new(format: Format, noun: &'static str, evidence: &'static str) -> Self {
        Self { format, noun, evidence, ..Self::default() }
    }

    pub fn set_content(&mut self, decoded: Vec<u8>, holes: Vec<Hole>) {
        let is_known = holes.is_empty() || !decoded.is_empty();
        self.content = is_known.then(|| Content::new(&decoded, decoded.len() as u64, holes));
        self.decoded = decoded;
    }

    pub fn map_outline<Q>(self, convert: impl FnOnce(P) -> Q) -> Analysis<Q> {
        let Self {
            format,
            noun,
            summary,
            evidence,
            findings,
            outline,
            content,
            decoded,
            decoded_segments,
            audit,
            rows_end,
            lines,
            native_revision,
        } = self;
        let outline = convert(outline);
        Analysis {
            format,
            noun,
            summary,
            evidence,
            findings,
            outline,
            content,
            decoded,
            decoded_segments,
            audit,
            rows_end,
            lines,
            native_revision,
        }
    }
}
