//! What the status and headers of a reply say.

use alloc::string::String;

use super::text::leading_number;

/// The content encodings that hosts undo before they feed a reply.
const DECODED: [&str; 6] = ["identity", "gzip", "x-gzip", "deflate", "br", "zstd"];

#[derive(Debug, Default)]
pub(super) struct Head {
    pub status: u16,
    pub exception_code: Option<u32>,
    pub tag: Option<String>,
    pub retry_after_seconds: Option<u32>,
    pub unknown_encoding: Option<String>,
    pub names_clickhouse: bool,
    pub is_html: bool,
    pub is_tab_separated: bool,
}

impl Head {
    pub fn new(status: u16, headers: &[(String, String)]) -> Self {
        let mut head = Self { status, ..Self::default() };
        for (name, value) in headers {
            let (name, value) = (name.to_ascii_lowercase(), value.trim_ascii());
            let lowercase = value.to_ascii_lowercase();
            let number = leading_number(value.as_bytes()).map(|(number, _)| number);
            head.names_clickhouse |= name.starts_with("x-clickhouse-");
            match name.as_str() {
                "x-clickhouse-exception-code" => head.exception_code = number.filter(|&n| n != 0),
                "x-clickhouse-exception-tag" if !value.is_empty() => head.tag = Some(value.into()),
                "retry-after" => head.retry_after_seconds = number,
                "content-type" => {
                    head.is_html = lowercase.starts_with("text/html");
                    head.is_tab_separated = lowercase.starts_with("text/tab-separated-values");
                }
                "content-encoding" => {
                    let mut encodings = lowercase.split(',').map(str::trim_ascii);
                    let unknown = encodings.find(|one| !one.is_empty() && !DECODED.contains(one));
                    head.unknown_encoding = unknown.map(String::from);
                }
                _ => {}
            }
        }
        head
    }

    /// Whether the body is a result, as far as the head can tell.
    pub fn announces_result(&self) -> bool {
        let is_page = self.is_html && !self.names_clickhouse;
        self.status == 200
            && self.exception_code.is_none()
            && self.unknown_encoding.is_none()
            && !is_page
    }
}
