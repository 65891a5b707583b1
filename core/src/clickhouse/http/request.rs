//! Writes the three requests that a call can send: the probe, the statement and `KILL QUERY`.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::endpoint::{Dialect, Endpoint, Settings};
use super::event::HttpRequest;
use super::form::Form;
use super::params::{self, Bound};
use super::statement::{Kind, Statement};
use super::{sql, url};
use crate::Result;

/// With this on, the server writes an exception as a last row of JSON or XML, and ends cleanly.
const ERRORS_AS_ROWS: &str = "http_write_exception_in_output_format";
/// An old `compatibility` turns this off, and the server then misreads the last bit of some floats.
const PRECISE_FLOATS: &str = "precise_float_parsing";
const PROGRESS_INTERVAL: &str = "http_headers_progress_interval_ms";
/// Percent coding can triple this, and proxies commonly refuse a URL above 8 KiB.
const MAX_PARAMS_LEN_IN_URL: usize = 2 << 10;
/// A server that has stopped answering must not hold up the caller a second time.
const KILL_TIMEOUT_MS: u32 = 2000;

/// A statement that is ready to be sent any number of times.
#[derive(Debug)]
pub(super) struct Prepared {
    /// All attempts share it, so that the server refuses to run two of them at once.
    pub query_id: String,
    pub is_query_id_random: bool,
    /// Whether the user has set something that may turn [`ERRORS_AS_ROWS`] on.
    pub may_ask_for_errors_as_rows: bool,
    /// Whether the call asks for a revision of Native, as a read of rows does.
    pub needs_native: bool,
    has_float_params: bool,
    settings: Settings,
    body: Option<Vec<u8>>,
    content_type: Option<String>,
}

impl Prepared {
    pub fn new(endpoint: &Endpoint, statement: &Statement<'_>, random: u128) -> Result<Self> {
        statement.validate()?;
        let mut settings = endpoint.0.settings.clone();
        settings.overlay(statement.settings)?;
        space_progress_headers(&mut settings, endpoint.0.timeout_ms);

        let is_insert = statement.kind == Kind::Insert;
        let sql = if is_insert { sql::trim_for_insert(statement.sql) } else { statement.sql };
        // A view or a mutation would outlive the temporary table of a long parameter.
        let may_use_tables = !is_insert && (!statement.writes() || sql::is_insert(sql));
        let bound = params::bind(sql, statement.params, may_use_tables)?;
        let (body, content_type) = place_statement(bound, is_insert, &mut settings, random);
        if statement.kind == Kind::Query {
            // This other name for the setting would win, and a query trusts the reply's status.
            settings.remove("http_wait_end_of_query");
            settings.set("wait_end_of_query", "1");
        }
        if let Some(token) = statement.dedup_token {
            settings.set("insert_deduplication_token", token);
        }
        let given_id = settings.get("query_id").filter(|id| !id.is_empty()).map(String::from);
        let is_query_id_random = given_id.is_none();
        let query_id = given_id.unwrap_or_else(|| uuid(random));
        settings.set("query_id", &query_id);
        let may_ask_for_errors_as_rows = settings.get(ERRORS_AS_ROWS).is_some()
            || [ERRORS_AS_ROWS, "compatibility"].iter().any(|name| sql.contains(name));
        let own = |name| statement.settings.iter().rfind(|it| it.0 == name).map(|it| it.1.as_str());
        Ok(Self {
            needs_native: own("default_format") == Some("Native")
                && own("client_protocol_version").is_some(),
            has_float_params: statement.params.iter().any(|(_, value)| value.has_inexact_float()),
            query_id,
            is_query_id_random,
            may_ask_for_errors_as_rows,
            settings,
            body,
            content_type,
        })
    }

    pub fn request(&self, endpoint: &Endpoint, dialect: Dialect) -> HttpRequest {
        let mut settings = self.settings.clone();
        if dialect != Dialect::Plain {
            settings.set("compress", "1");
        }
        if dialect == Dialect::BlocksAndSeparateErrors && settings.get(ERRORS_AS_ROWS).is_none() {
            settings.set(ERRORS_AS_ROWS, "0");
        }
        // The probe for this dialect shows that the server is recent and takes a changed setting.
        let wants_precision = self.has_float_params && dialect == Dialect::BlocksAndSeparateErrors;
        if wants_precision && settings.get(PRECISE_FLOATS).is_none() {
            settings.set(PRECISE_FLOATS, "1");
        }
        let mut request = post(endpoint, &settings, self.body.clone());
        request.headers.extend(self.content_type.clone().map(|it| ("Content-Type".into(), it)));
        request
    }

    /// Stops the statement, and waits until it has stopped. Any user may stop their own.
    pub fn kill(&self, endpoint: &Endpoint) -> HttpRequest {
        let query_id = params::string_literal(self.query_id.as_bytes());
        let sql = format!("KILL QUERY WHERE query_id = {query_id} SYNC");
        let request = post(endpoint, &routing_settings(&self.settings), Some(sql.into_bytes()));
        HttpRequest { timeout_ms: Some(KILL_TIMEOUT_MS), ..request }
    }
}

/// Asks for the server's version. The probe also tries out the setting that `hoped_for` needs,
/// which an old server does not know and a read-only user may not change.
pub(super) fn probe(endpoint: &Endpoint, hoped_for: Dialect) -> HttpRequest {
    let mut settings = routing_settings(&endpoint.0.settings);
    settings.set("default_format", "TabSeparated");
    settings.set("wait_end_of_query", "1");
    if hoped_for == Dialect::BlocksAndSeparateErrors {
        settings.set(ERRORS_AS_ROWS, "0");
    }
    post(endpoint, &settings, Some(b"SELECT version()".into()))
}

/// The few parameters that the client's own requests inherit. Any other could change the reply,
/// as `default_format` does, or collide with the statement, as `session_id` does.
fn routing_settings(all: &Settings) -> Settings {
    let mut kept = Settings::default();
    for (name, value) in all.iter().filter(|(name, _)| ["database", "quota_key"].contains(name)) {
        kept.set(name, value);
    }
    kept
}

/// Puts the SQL and its parameters in the URL or in the body. Returns the body and its type.
fn place_statement(
    Bound { sql, fields, tables }: Bound,
    is_insert: bool,
    settings: &mut Settings,
    random: u128,
) -> (Option<Vec<u8>>, Option<String>) {
    let params_len: usize = fields.iter().map(|(name, text)| name.len() + text.len()).sum();
    if is_insert || tables.is_empty() && params_len <= MAX_PARAMS_LEN_IN_URL {
        for (name, text) in &fields {
            settings.set(name, text);
        }
        if !is_insert {
            return (Some(sql.into_bytes()), None);
        }
        settings.set("query", &sql);
        settings.set("decompress", "1");
        return (None, None);
    }
    let mut form = Form::new(random);
    form.add_statement(&sql);
    for (name, text) in &fields {
        settings.remove(name);
        form.add_field(name, text);
    }
    for table in &tables {
        form.add_table(&table.name, &table.structure, &table.row);
    }
    let content_type = form.content_type();
    (Some(form.finish()), Some(content_type))
}

/// By default the server sends ten progress headers a second, and a `fetch` takes only so many.
/// Their one use to a client is to break the silence, for which a few in each timeout are enough.
fn space_progress_headers(settings: &mut Settings, timeout_ms: Option<u32>) {
    let is_on =
        !matches!(settings.get("send_progress_in_http_headers"), None | Some("0" | "false"));
    if is_on && settings.get(PROGRESS_INTERVAL).is_none() {
        let interval_ms = (timeout_ms.unwrap_or(u32::MAX) / 4).clamp(100, 20_000);
        settings.set(PROGRESS_INTERVAL, &interval_ms.to_string());
    }
}

fn post(endpoint: &Endpoint, settings: &Settings, body: Option<Vec<u8>>) -> HttpRequest {
    let mut url = String::from(endpoint.address());
    for (name, value) in settings.iter() {
        url::append_parameter(&mut url, name, value);
    }
    HttpRequest { url, headers: endpoint.0.credentials.headers.clone(), body, timeout_ms: None }
}

/// A version 4 UUID, like the ids that the server makes itself.
fn uuid(random: u128) -> String {
    let bits = random & !(0xf << 76 | 0b11 << 62) | 4 << 76 | 0b10 << 62;
    let hex = format!("{bits:032x}");
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}
