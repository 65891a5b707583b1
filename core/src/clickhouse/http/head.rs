//! What the status and headers of a reply say.

use alloc::string::String;

use super::text::leading_number;

/// How long a connection may idle when the server does not say. Old versions close it after 3 s.
const DEFAULT_IDLE_LIMIT_MS: u32 = 2000;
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
    /// The name of the result's format.
    pub format: Option<String>,
    /// Whether the type rules out tab-separated values.
    pub is_other_than_tsv: bool,
    /// Whether the format is known to be one that cannot hold an exception. The Content-Type does
    /// not tell: that of JSONCompactEachRow is plain text.
    pub is_other_than_json_or_xml: bool,
    /// Whether the body is packets, as under `framing_output_format`.
    pub has_packets: bool,
    /// Whether the format is JSONEachRowWithProgress or its like.
    pub has_progress_lines: bool,
    pub timezone: Option<String>,
    pub written_rows: Option<u64>,
}

/// The part of `X-ClickHouse-Summary` that is used. The server quotes its numbers.
#[derive(serde::Deserialize)]
struct SummaryHeader<'a> {
    written_rows: &'a str,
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
                "x-clickhouse-format" => {
                    head.format = Some(value.into());
                    head.has_progress_lines = lowercase.ends_with("withprogress");
                    head.is_other_than_json_or_xml =
                        !lowercase.contains("json") && !lowercase.contains("xml");
                }
                "x-clickhouse-timezone" => head.timezone = Some(value.into()),
                "x-clickhouse-summary" => {
                    let summary = serde_json::from_str::<SummaryHeader<'_>>(value).ok();
                    head.written_rows = summary.and_then(|it| it.written_rows.parse().ok());
                }
                "retry-after" => head.retry_after_seconds = number,
                "content-type" => {
                    head.is_html = lowercase.starts_with("text/html");
                    head.is_other_than_tsv = !lowercase.starts_with("text/tab-separated-values");
                    head.has_packets =
                        lowercase.contains("payload=") || lowercase.contains("event-stream");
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

/// How long a connection may lie idle and still be reused, given its last `Keep-Alive` header.
///
/// An insert that is sent just as the server closes the connection has an unknown outcome, so the
/// limit is a second short of the server's.
pub fn idle_limit_ms(keep_alive: Option<&str>) -> u32 {
    let timeout = keep_alive.and_then(|header| header.split_once("timeout="));
    match timeout.and_then(|(_, rest)| leading_number(rest.as_bytes())) {
        Some((seconds, _)) => seconds.saturating_sub(1).saturating_mul(1000),
        None => DEFAULT_IDLE_LIMIT_MS,
    }
}
