//! What replies mean, and when a call tries again.

mod common;

use common::{assert_bytes, assert_error, build, cases, seeded};
use proptest::prelude::*;
use serde_json::Value;
use tightwire::clickhouse::http::{
    Call, Endpoint, EndpointOptions, Exception, Interruption, Kind, Request,
};
use tightwire::clickhouse::{self, CompressOptions};
use tightwire::{DEFAULT_MAX_OUTPUT, ErrorCode, Result};

const OPTIONS: EndpointOptions<'_> = EndpointOptions {
    url: "http://127.0.0.1",
    user: None,
    password: None,
    database: None,
    retries: 0,
    max_output: DEFAULT_MAX_OUTPUT,
};
const MESSAGE: &str = "Code: 241. DB::Exception: Out of memory. (MEMORY_LIMIT_EXCEEDED)\n";

fn new_call(options: &EndpointOptions<'_>, kind: Kind, compressed: bool) -> Call {
    let sql = if kind == Kind::Insert { "INSERT INTO t FORMAT TSV" } else { "SELECT 1" };
    let request = Request { kind, sql, settings: &[], dedup_token: None };
    let mut call = Call::new(&Endpoint::new(options).unwrap(), &request).unwrap();
    call.negotiate(if compressed { b"26.11.1\n" } else { b"18.16.1\n" }).unwrap();
    call
}

fn text<'a>(case: &'a Value, field: &str) -> &'a str {
    case[field].as_str().unwrap()
}

fn pairs(object: &Value) -> Vec<(String, String)> {
    let fields = object.as_object().unwrap().iter();
    fields.map(|(name, value)| (name.clone(), value.as_str().unwrap().into())).collect()
}

fn drain(call: &mut Call) -> Vec<u8> {
    std::iter::from_fn(|| Some(call.read().to_vec()).filter(|rows| !rows.is_empty()))
        .flatten()
        .collect()
}

/// Gives `call` the body of a reply as a host does, and returns the rows.
fn receive<'a>(call: &mut Call, chunks: impl IntoIterator<Item = &'a [u8]>, cut: bool) -> Vec<u8> {
    let mut rows = Vec::new();
    for chunk in chunks {
        if call.wants_more() {
            call.feed(chunk).unwrap();
            rows.extend(drain(call));
        }
    }
    if cut && call.wants_more() {
        call.interrupt(Interruption::Lost, "reset");
    } else {
        call.end();
    }
    rows.extend(drain(call));
    rows
}

#[track_caller]
fn assert_outcome<T>(found: Result<T>, case: &Value) {
    let expected = &case["error"];
    let Err(found) = found else { return assert!(expected.is_null(), "{} passed", case["id"]) };
    assert!(!expected.is_null(), "{}: {found}", case["id"]);
    assert_error(&found, case);
    assert_eq!(found.server_code().map(u64::from), expected["server_code"].as_u64(), "{found}");
    assert!(expected["message"].as_str().is_none_or(|all| found.message() == all), "{found}");
    assert!(expected["says"].as_str().is_none_or(|part| found.message().contains(part)), "{found}");
}

#[test]
fn replies_mean_the_same_wherever_they_are_split() {
    for case in cases("client", "replies") {
        let body = build(&case["body"]);
        let halves = (0..=body.len()).map(|at| vec![&body[..at], &body[at..]]);
        for chunks in halves.chain([body.chunks(1).collect()]) {
            let kind = text(&case, "kind").parse().unwrap();
            let mut call = new_call(&OPTIONS, kind, case["compressed"] == true);
            call.begin(case["status"].as_u64().unwrap() as u16, &pairs(&case["headers"]));
            let rows = receive(&mut call, chunks, case["cut"] == true);
            assert_outcome(call.verdict(0.0), &case);
            if case.get("rows").is_some() {
                assert_bytes(&rows, &case, "rows");
            }
        }
    }
}

#[test]
fn calls_stop_after_the_last_step() {
    for case in cases("client", "retries") {
        let retries = case["retries"].as_u64().unwrap() as u32;
        let request = Request {
            kind: text(&case, "kind").parse().unwrap(),
            sql: text(&case, "sql"),
            settings: &[],
            dedup_token: case["dedup_token"].as_str(),
        };
        let endpoint = Endpoint::new(&EndpointOptions { retries, ..OPTIONS }).unwrap();
        let mut call = Call::new(&endpoint, &request).unwrap();
        let mut verdict = Ok(Some(0));
        for step in case["steps"].as_array().unwrap() {
            assert!(matches!(verdict, Ok(Some(_))), "{} stopped early", case["id"]);
            if let Some(how) = step.as_str() {
                call.interrupt(how.parse().unwrap(), "reset");
            } else {
                call.begin(step["status"].as_u64().unwrap() as u16, &[]);
                receive(&mut call, [&*build(&step["body"])], false);
            }
            verdict = call.verdict(0.5);
        }
        assert!(!matches!(verdict, Ok(Some(_))), "{} went on", case["id"]);
        assert_outcome(verdict, &case);
    }
}

#[test]
fn requests_are_encoded_or_refused_without_showing_the_password() {
    for case in cases("client", "requests") {
        let option = |name| case["options"][name].as_str();
        let (user, password, database) = (option("user"), option("password"), option("database"));
        let options =
            EndpointOptions { url: text(&case, "url"), user, password, database, ..OPTIONS };
        let (sql, settings) = (text(&case, "sql"), &pairs(&case["settings"]));
        let request = Request { kind: Kind::Insert, sql, settings, dedup_token: None };
        let made = Endpoint::new(&options).and_then(|endpoint| {
            let call = Call::new(&endpoint, &request)?;
            assert_eq!(call.url(), case["target"]);
            assert_eq!(endpoint.authorization(), case["authorization"].as_str());
            Ok(call)
        });
        assert!(!format!("{made:?}").contains("secret"));
        assert_outcome(made, &case);
    }
}

#[test]
fn delays_double_up_to_ten_seconds_and_heed_retry_after() {
    let delays = |jitter, headers: &[_]| {
        let mut call = new_call(&EndpointOptions { retries: 99, ..OPTIONS }, Kind::Insert, false);
        let delay = |_| {
            call.begin(503, headers);
            receive(&mut call, [], false);
            call.verdict(jitter).unwrap().unwrap()
        };
        let all: Vec<_> = (0..99).map(delay).collect();
        [all[0], all[1], all[2], all[98]]
    };
    assert_eq!(delays(0.0, &[]), [50, 100, 200, 5000]);
    assert_eq!(delays(1.0, &[]), [100, 200, 400, 10_000]);
    assert_eq!(delays(0.0, &[("Retry-After".into(), "2".into())]), [2000, 2000, 2000, 5000]);
    assert_eq!(delays(0.0, &[("Retry-After".into(), "86400".into())]), [10_000; 4]);
}

#[test]
fn a_stream_holds_back_only_what_may_be_an_exception_and_only_so_long() {
    let mut call = new_call(&OPTIONS, Kind::Stream, false);
    call.begin(200, &[]);
    call.feed(format!("1\n{MESSAGE}").as_bytes()).unwrap();
    assert_eq!(drain(&mut call), b"1\n");
    let more = b"2\n".repeat(128 << 10);
    call.feed(&more).unwrap();
    assert_eq!(drain(&mut call), [MESSAGE.as_bytes(), &more].concat());
}

#[test]
fn max_output_caps_a_query_and_each_block_of_a_stream() {
    let options = EndpointOptions { max_output: 100, ..OPTIONS };
    let outcome = |kind, len, block_size: Option<usize>| {
        let mut body = vec![b'1'; len];
        if let Some(block_size) = block_size {
            let options = CompressOptions { block_size, ..Default::default() };
            body = clickhouse::compress(&body, &options).unwrap();
        }
        let mut call = new_call(&options, kind, block_size.is_some());
        call.begin(200, &[]);
        let rows = receive(&mut call, [&*body], false);
        call.verdict(0.0).map(|_| rows.len()).map_err(|error| error.code())
    };
    for block_size in [None, Some(10)] {
        assert_eq!(outcome(Kind::Query, 100, block_size), Ok(100));
        assert_eq!(outcome(Kind::Query, 101, block_size), Err(ErrorCode::LimitExceeded));
        assert_eq!(outcome(Kind::Stream, 1000, block_size), Ok(1000));
    }
    assert_eq!(outcome(Kind::Stream, 101, Some(101)), Err(ErrorCode::LimitExceeded));
}

#[test]
fn an_endless_error_page_is_dropped_after_4_mib() {
    for compressed in [false, true] {
        let mut call = new_call(&OPTIONS, Kind::Stream, compressed);
        call.begin(404, &[]);
        let chunk = b"lost ".repeat(1 << 16);
        for _ in 0..13 {
            call.feed(&chunk).unwrap();
            assert!(call.read().is_empty());
        }
        assert!(!call.wants_more());
        receive(&mut call, [], false);
        let error = call.verdict(0.0).unwrap_err();
        assert!(error.message().len() < 300 && error.message().contains("404"), "{error}");
    }
}

#[test]
fn an_exception_is_found_without_status_or_headers() {
    let found = |reply: &str| Exception::find(reply.as_bytes()).map(|e| (e.code, e.start));
    assert_eq!(found(MESSAGE), Some((Some(241), 0)));
    assert_eq!(found(&format!("1\n__exception__\r\n{MESSAGE}")), Some((Some(241), 2)));
    let nested = format!("Code: 279. DB::NetException: Log:\n{MESSAGE}\n (version 24.8.1)\n");
    assert_eq!(found(&nested), Some((Some(279), 0)));
    assert_eq!(found(&format!("{MESSAGE}1\n")), None);
    assert_eq!(found(""), None);
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_stream_loses_no_row_and_ignores_how_it_is_cut(
        words in prop::collection::vec(prop::sample::select(vec![
            "1", "\n", "\r\n", "\t", "Code: ", MESSAGE, "__exception__\r\n", "tag", "[\"", "\"]\n",
            "{\"exception\": \"", "\"}\n", "std::exception. ", "<html", "Code: 1. DB::",
        ]), 0..12),
        size in 1..40_usize,
        is_tagged: bool,
    ) {
        let body = words.concat().into_bytes();
        let tag = [("X-ClickHouse-Exception-Tag".into(), "tag".into())];
        let read = |size| {
            let mut call = new_call(&OPTIONS, Kind::Stream, false);
            call.begin(200, &tag[..usize::from(is_tagged)]);
            (receive(&mut call, body.chunks(size), false), call.verdict(0.0))
        };
        let (rows, verdict) = read(size);
        prop_assert!(body.starts_with(&rows) && (verdict.is_err() || rows == body));
        prop_assert_eq!((rows, verdict), read(usize::MAX));
    }
}
