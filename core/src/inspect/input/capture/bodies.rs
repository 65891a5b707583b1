//! Makes a value of each body in a capture, with what the capture says about it.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::exchange::{Exchange, Message};
use super::{curl, curl_log, curl_trace, har, raw};
use crate::clickhouse::http::Exception;
use crate::inspect::formats::bytes::is_text;
use crate::inspect::formats::clickhouse::{self, Statement};
use crate::inspect::formats::{Grade, Http, rows, unknown};
use crate::inspect::input::layers::{self, Compression};
use crate::inspect::input::value::{Input, MAX_VALUES, Value, too_many_values};
use crate::inspect::report::words::{Count, Excerpt, shorten};
use crate::inspect::report::{Capture, Code, Finding};

/// The bodies in `text`, if it is a capture. Together they decode to at most `max_output` bytes.
pub fn read(text: &[u8], max_output: usize) -> Option<Input<'_>> {
    let exchanges = raw::read(text)
        .or_else(|| har::read(text))
        .or_else(|| curl_trace::read(text))
        .or_else(|| curl_log::read(text))
        .or_else(|| curl::read(text))?;
    let (is_alone, is_cut) = (exchanges.len() == 1, exchanges.len() > MAX_VALUES);
    let (mut values, mut foreign, mut room) = (Vec::new(), Vec::new(), max_output);
    for (number, mut exchange) in (1..).zip(exchanges) {
        for message in [&mut exchange.request, &mut exchange.reply].into_iter().flatten() {
            decode_content(message, &mut room);
        }
        if is_for_clickhouse(&exchange) {
            add_values(exchange, (!is_alone).then_some(number), &mut values);
        } else {
            foreign.push(exchange);
        }
    }

    let mut findings = Vec::new();
    if is_cut || values.len() > MAX_VALUES {
        values.truncate(MAX_VALUES);
        findings.push(too_many_values());
    }
    // Other traffic may be a log-in, so nothing of it is shown.
    let count = Count(foreign.len() as u64, "exchange");
    if values.is_empty() {
        let fault = foreign
            .into_iter()
            .flat_map(|it| it.request.or(it.reply))
            .flat_map(|it| it.findings)
            .find(Finding::is_error);
        let message =
            format_args!("The input is an HTTP capture with {count}, none of them for ClickHouse.");
        let unknown = Finding::new(Code::UnknownFormat, None, message)
            .with_hint("Capture a request that has a query, or its reply.");
        values.push(Value {
            fault: Some(fault.unwrap_or(unknown)),
            ..Value::raw(Cow::Borrowed(&[]))
        });
    } else if !foreign.is_empty() {
        let message =
            format_args!("The capture also has {count} with other servers than ClickHouse.");
        findings.push(Finding::new(Code::NotExamined, None, message).into_warning());
    }
    Some(Input { values, findings, unexamined: None })
}

/// Takes off the compression that the message announces.
fn decode_content(message: &mut Message<'_>, room: &mut usize) {
    let name = message.header("Content-Encoding").unwrap_or_default().to_ascii_lowercase();
    let announced = match name.as_str() {
        _ if message.body.is_empty() => return,
        "" | "identity" => return,
        "gzip" => Compression::Gzip,
        "zstd" => Compression::Zstd,
        "lz4" => Compression::Lz4Frame,
        _ => {
            let name = Excerpt(name.as_bytes());
            let text =
                format_args!("Its body is encoded as {name}, which the inspector cannot undo.");
            message.findings.push(
                Finding::new(Code::NotExamined, None, text)
                    .into_warning()
                    .with_hint("Decompress the body with another tool, and inspect the result."),
            );
            return message.body = Cow::Borrowed(&[]);
        }
    };
    if Compression::of(&message.body) == Some(announced) {
        let unwrapped = announced.decompress(&message.body, *room);
        message.findings.extend(unwrapped.fault(announced));
        *room -= unwrapped.content.len();
        message.body = Cow::Owned(unwrapped.content);
    } else if message.status.is_none() {
        // A reply may have been decoded by the tool that saved it, but a request is as it was sent.
        let text = format_args!(
            "The request has Content-Encoding: {name}, but its body is not in that encoding."
        );
        message.findings.push(Finding::new(Code::Corrupt, None, text).with_hint(
            "Remove the header. Blocks are announced by decompress=1 in the URL, not by Content-Encoding.",
        ));
    }
}

fn is_for_clickhouse(Exchange { request, reply }: &Exchange<'_>) -> bool {
    let shows_it = |message: &Message<'_>| {
        let is_own_header = |name: &str| {
            name.get(..13).is_some_and(|start| start.eq_ignore_ascii_case("X-ClickHouse-"))
        };
        message.headers.iter().any(|(name, _)| is_own_header(name))
            || ["compress", "decompress", "query_id"]
                .iter()
                .any(|name| message.parameter(name).is_some())
            || message.parameter("query").is_some_and(|query| Statement::read(&query).is_some())
            || Statement::read(&message.body).is_some()
            || layers::evidence(&message.body).grade > Grade::Hinted
            || clickhouse::has_plain_exception(&message.body)
    };
    // Someone who gives a reply alone wants to see that reply.
    request.is_none() || [request, reply].into_iter().flatten().any(shows_it)
}

fn add_values<'a>(
    Exchange { mut request, reply }: Exchange<'a>,
    number: Option<usize>,
    values: &mut Vec<Value<'a>>,
) {
    let parameter = |name| request.as_ref()?.parameter(name);
    let is_on = |name| {
        request.is_some().then(|| matches!(parameter(name).as_deref(), Some(b"1" | b"true")))
    };
    let (sends_blocks, wants_blocks) = (is_on("decompress"), is_on("compress"));
    let default_format = parameter("default_format").map(|name| shorten(&name));
    let statement = request.as_mut().and_then(|request| take_statement(request, sends_blocks));
    let Statement { masked, is_insert, format, columns, .. } = statement.unwrap_or_default();
    let mut settings = rows::syntax_settings(masked.as_bytes());
    settings.extend(request.iter().flat_map(|request| rows::syntax_settings(&request.url)));
    let status = reply.as_ref().and_then(|reply| reply.status);
    let capture = Capture {
        kind: "request",
        status,
        statement: Some(masked).filter(|it| !it.is_empty()),
        format,
    };

    let has_news = |message: &Message<'_>| !message.body.is_empty() || !message.findings.is_empty();
    let mut reply = reply;
    if let Some(mut request) = request.filter(|request| has_news(request) || reply.is_none()) {
        // The server's answer to a body belongs with that body, unless it is rows of its own.
        if let Some(refusal) = reply.as_ref().and_then(refusal) {
            request.findings.push(refusal);
            reply = None;
        }
        reply = reply.filter(|reply| has_news(reply) || reply.status >= Some(300));
        // The format that a query names is that of its reply.
        let format = capture.format.clone().filter(|_| is_insert || request.body.is_empty());
        let http = Http {
            capture: Capture { format, ..capture.clone() },
            announces_blocks: sends_blocks,
            columns,
            settings: settings.clone(),
            exception_code: None,
            is_encoded: is_encoded(&request),
        };
        values.push(value(request, http, number));
    }
    if let Some(reply) = reply {
        let named = reply.header("X-ClickHouse-Format").map(|name| shorten(name.as_bytes()));
        let format = named.or(capture.format.clone()).or(default_format);
        let exception_code =
            reply.header("X-ClickHouse-Exception-Code").and_then(|code| code.parse().ok());
        let capture = Capture { kind: "reply", format, ..capture };
        let http = Http {
            capture,
            announces_blocks: wants_blocks,
            columns: Vec::new(),
            settings,
            exception_code,
            is_encoded: is_encoded(&reply),
        };
        values.push(value(reply, http, number));
    }
}

/// The statement of `request`. A plain body without rows is taken out, as it may hold a password.
fn take_statement(request: &mut Message<'_>, sends_blocks: Option<bool>) -> Option<Statement> {
    let query = request.parameter("query").unwrap_or_default();
    let in_url = Statement::read(&query);
    if request.header("Content-Type").is_some_and(|it| it.starts_with("multipart/form-data")) {
        if !request.body.is_empty() {
            let message = format_args!("Its body is a form, which the inspector does not read.");
            let finding = Finding::new(Code::NotExamined, None, message).into_warning();
            request.findings.push(finding.with_hint("Save a field as a file, and inspect that."));
            request.body = Cow::Borrowed(&[]);
        }
        return in_url;
    }
    let statement = match in_url {
        None => Statement::read(&request.body)?,
        // The server reads the body as the rest of the URL's statement.
        Some(it) if !it.is_insert && !request.body.is_empty() && is_text(&request.body) => {
            Statement::read(&[&query[..], b"\n", &request.body].concat()).unwrap_or(it)
        }
        Some(it) => return Some(it),
    };
    if !statement.is_insert || statement.len >= request.body.len() || statement.format.is_none() {
        if sends_blocks == Some(true) {
            let message =
                format_args!("The URL has decompress=1, but the body is a plain statement.");
            let finding = Finding::new(Code::NotCompressed, None, message);
            request.findings.push(finding.with_hint("Remove decompress=1."));
        }
        request.body = Cow::Borrowed(&[]);
    }
    Some(statement)
}

fn is_encoded(message: &Message<'_>) -> bool {
    message.header("Content-Encoding").is_some_and(|name| !matches!(name, "" | "identity"))
}

/// The plain exception with which a server refused a request. It does not make the body faulty.
fn refusal(reply: &Message<'_>) -> Option<Finding> {
    (reply.status >= Some(400)
        && layers::evidence(&reply.body).grade == Grade::None
        && !unknown::has_magic(&reply.body))
    .then_some(())?;
    let exception = Exception::announced(&reply.body, None)?;
    let message = format_args!("The server refused it: {}", exception.message.trim_end());
    let finding = Finding::new(Code::ServerException, None, message).into_warning();
    Some(finding.with_hint(
        "If the server names a row, give the table's structure to see what is wrong with it.",
    ))
}

fn value<'a>(
    Message { body, findings, .. }: Message<'a>,
    http: Http,
    number: Option<usize>,
) -> Value<'a> {
    let mut label = String::from(http.capture.kind);
    label.extend(number.map(|number| format!(" {number}")));
    label.extend(
        http.capture.statement.as_ref().map(|text| format!(": {}", shorten(text.as_bytes()))),
    );
    // What is missing from the capture explains whatever looks cut in the body.
    let (faults, findings): (Vec<_>, _) =
        findings.into_iter().partition(|it| it.code == Code::IncompletePaste);
    Value {
        label,
        fault: faults.into_iter().next(),
        findings,
        http: Some(http),
        ..Value::raw(body)
    }
}
