//! What replies mean, and when a call tries again.

mod common;

use common::{assert_bytes, assert_error, build, cases, seeded};
use proptest::prelude::*;
use serde_json::Value;
use tightwire::clickhouse::http::{
    Call, Endpoint, EndpointOptions, Event, Exception, HttpRequest, Input, Interruption, Kind,
    Param, SavedReply, Statement, Summary, idle_limit_ms,
};
use tightwire::clickhouse::{self, CompressOptions};
use tightwire::{ErrorCode, Result};

const MESSAGE: &str = "Code: 241. DB::Exception: Out of memory. (MEMORY_LIMIT_EXCEEDED)\n";
const INSERT: &str = "INSERT INTO t FORMAT TSV";

fn options() -> EndpointOptions<'static> {
    EndpointOptions { url: "http://127.0.0.1", retries: 0, ..Default::default() }
}

/// What the network does with one request.
enum Step<'a> {
    Fails(Interruption),
    Replies { status: u16, headers: Vec<(String, String)>, chunks: Vec<&'a [u8]>, is_cut: bool },
}

fn replies<'a>(status: u16, chunks: impl IntoIterator<Item = &'a [u8]>) -> Step<'a> {
    Step::Replies { status, headers: vec![], chunks: chunks.into_iter().collect(), is_cut: false }
}

/// A host that answers the probe and `KILL QUERY` itself, and the statement from a script.
#[derive(Default)]
struct Host {
    /// Whether the server is one that can send blocks.
    is_current: bool,
    requests: Vec<HttpRequest>,
    rows: Vec<u8>,
    delays: Vec<u32>,
    unread_chunks: usize,
}

impl Host {
    fn run(&mut self, mut call: Call, steps: Vec<Step<'_>>) -> Result<Summary> {
        let mut steps = steps.into_iter();
        let (mut unread, mut ends_early) = (Vec::new().into_iter(), false);
        let outcome = loop {
            match call.next_event() {
                Ok(Event::Send(request)) => {
                    let step = self.own_reply(&request).or_else(|| steps.next());
                    self.requests.push(request);
                    match step.expect("the call went on after its last step") {
                        Step::Fails(how) => call.receive(Input::Failed { how, cause: "reset" }),
                        Step::Replies { status, headers, chunks, is_cut } => {
                            self.unread_chunks += unread.len();
                            (unread, ends_early) = (chunks.into_iter(), is_cut);
                            call.receive(Input::Head { status, headers: &headers })
                        }
                    }?;
                }
                Ok(Event::NeedData) => call.receive(match unread.next() {
                    Some(chunk) => Input::Data(chunk),
                    None if ends_early => Input::Failed { how: Interruption::Lost, cause: "reset" },
                    None => Input::End,
                })?,
                Ok(Event::Rows(rows)) => self.rows.extend(rows),
                Ok(Event::Retry { delay_ms, .. }) => self.delays.push(delay_ms),
                Ok(Event::Done(summary)) => break Ok(summary),
                Err(error) => break Err(error),
            }
        };
        self.unread_chunks += unread.len();
        assert!(steps.next().is_none(), "the call stopped early: {outcome:?}");
        outcome
    }

    fn own_reply(&self, request: &HttpRequest) -> Option<Step<'static>> {
        let version: &[u8] = if self.is_current { b"26.11.1\n" } else { b"18.16.1\n" };
        match request.body.as_deref()? {
            b"SELECT version()" => Some(replies(200, [version])),
            sql => sql.starts_with(b"KILL QUERY").then(|| replies(200, [])),
        }
    }
}

fn any_sql(kind: Kind) -> &'static str {
    if kind == Kind::Insert { INSERT } else { "SELECT 1" }
}

fn new_call(options: &EndpointOptions<'_>, kind: Kind) -> Call {
    let sql = any_sql(kind);
    Call::new(&Endpoint::new(options).unwrap(), &Statement::new(kind, sql), [0; 16]).unwrap()
}

/// A stream from a server without blocks, up to the head of its reply.
fn open_stream() -> Call {
    let mut call = new_call(&options(), Kind::Stream);
    let head = Input::Head { status: 200, headers: &[] };
    for input in [head, Input::Data(b"18.16.1\n"), Input::End, head] {
        assert!(matches!(call.next_event(), Ok(Event::Send(_) | Event::NeedData)));
        call.receive(input).unwrap();
    }
    call
}

fn text<'a>(case: &'a Value, field: &str) -> &'a str {
    case[field].as_str().unwrap()
}

fn pairs(object: &Value) -> Vec<(String, String)> {
    let fields = object.as_object().unwrap().iter();
    fields.map(|(name, value)| (name.clone(), value.as_str().unwrap().into())).collect()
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
        let mut first_rows = None;
        for chunks in halves.chain([body.chunks(1).collect()]) {
            let kind = text(&case, "kind").parse().unwrap();
            let statement = Statement::new(kind, case["sql"].as_str().unwrap_or(any_sql(kind)));
            let call = Call::new(&Endpoint::new(&options()).unwrap(), &statement, [0; 16]).unwrap();
            let (status, headers) =
                (case["status"].as_u64().unwrap() as u16, pairs(&case["headers"]));
            let step = Step::Replies { status, headers, chunks, is_cut: case["cut"] == true };
            let mut host = Host { is_current: case["compressed"] == true, ..Host::default() };
            assert_outcome(host.run(call, vec![step]), &case);
            if case.get("rows").is_some() {
                assert_bytes(&host.rows, &case, "rows");
            }
            assert_eq!(*first_rows.get_or_insert(host.rows.clone()), host.rows, "{}", case["id"]);
        }
    }
}

#[test]
fn calls_stop_after_the_last_step() {
    for case in cases("client", "retries") {
        let retries = case["retries"].as_u64().unwrap() as u32;
        let endpoint = Endpoint::new(&EndpointOptions { retries, ..options() }).unwrap();
        let statement = Statement {
            dedup_token: case["dedup_token"].as_str(),
            ..Statement::new(text(&case, "kind").parse().unwrap(), text(&case, "sql"))
        };
        let steps = case["steps"].as_array().unwrap().iter().map(|step| match step.as_str() {
            Some(how) => Step::Fails(how.parse().unwrap()),
            None => {
                let body = text(&step["body"], "text").as_bytes();
                replies(step["status"].as_u64().unwrap() as u16, [body])
            }
        });
        let call = Call::new(&endpoint, &statement, [0; 16]).unwrap();
        let outcome = Host::default().run(call, steps.collect());
        let attempts =
            outcome.as_ref().map_or_else(|error| error.attempts(), |it| Some(it.attempts));
        assert_eq!(attempts, case["steps"].as_array().map(|steps| steps.len() as u32));
        assert_outcome(outcome, &case);
    }
}

#[test]
fn requests_are_encoded_or_refused_without_showing_a_secret() {
    for case in cases("client", "requests") {
        let option = |name| case["options"][name].as_str();
        let options = EndpointOptions {
            url: text(&case, "url"),
            user: option("user"),
            password: option("password"),
            token: option("token"),
            database: option("database"),
            ..options()
        };
        let settings = &pairs(&case["settings"]);
        let statement = Statement { settings, ..Statement::new(Kind::Insert, text(&case, "sql")) };
        let made = Endpoint::new(&options).and_then(|endpoint| {
            let mut call = Call::new(&endpoint, &statement, [0; 16])?;
            let Event::Send(request) = call.next_event()? else { panic!("nothing was sent") };
            let query_id = "00000000-0000-4000-8000-000000000000";
            assert_eq!(request.url, format!("{}&query_id={query_id}", text(&case, "target")));
            let authorization = request.headers.first().map(|(_, value)| value.as_str());
            assert_eq!(authorization, case["authorization"].as_str());
            Ok((call, request))
        });
        assert!(!format!("{made:?}").contains("secret"));
        assert_outcome(made, &case);
    }
}

#[test]
fn delays_double_up_to_ten_seconds_and_heed_retry_after() {
    let delays = |random, retry_after: &str| {
        let endpoint = Endpoint::new(&EndpointOptions { retries: 99, ..options() }).unwrap();
        let call = Call::new(&endpoint, &Statement::new(Kind::Insert, INSERT), [random; 16]);
        let headers = vec![("Retry-After".into(), retry_after.into())];
        let busy = |_| Step::Replies {
            status: 429,
            headers: headers.clone(),
            chunks: vec![],
            is_cut: false,
        };
        let mut host = Host::default();
        host.run(call.unwrap(), (0..100).map(busy).collect()).unwrap_err();
        [0, 1, 2, 98].map(|index| host.delays[index])
    };
    assert_eq!(delays(0, ""), [50, 100, 200, 5000]);
    assert_eq!(delays(255, ""), [100, 200, 400, 10_000]);
    assert_eq!(delays(0, "2"), [2000, 2000, 2000, 5000]);
    assert_eq!(delays(0, "86400"), [10_000; 4]);
}

#[test]
fn attempts_go_on_until_the_waits_add_up_to_retry_for() {
    let call = new_call(&EndpointOptions { retry_for_ms: 1000, ..options() }, Kind::Insert);
    let mut host = Host::default();
    host.run(call, (0..6).map(|_| Step::Fails(Interruption::Unsent)).collect()).unwrap_err();
    assert_eq!(host.delays, [50, 100, 200, 400, 250]);
}

#[test]
fn a_lost_read_is_killed_before_its_retry_and_a_lost_write_is_not() {
    let first_words = |kind, steps| {
        let mut host = Host::default();
        host.run(new_call(&EndpointOptions { retries: 1, ..options() }, kind), steps).unwrap_err();
        let bodies = host.requests.into_iter().map(|request| request.body.unwrap_or(INSERT.into()));
        bodies.map(|sql| String::from_utf8_lossy(&sql[..8]).into_owned()).collect::<Vec<_>>()
    };
    let lost = || Step::Fails(Interruption::Lost);
    let expected = ["SELECT v", "SELECT 1", "KILL QUE", "SELECT 1", "KILL QUE"];
    assert_eq!(first_words(Kind::Query, vec![lost(), lost()]), expected);
    assert_eq!(first_words(Kind::Insert, vec![lost()]), ["INSERT I"]);
}

#[test]
fn cancelling_kills_only_a_read_that_may_be_running() {
    assert!(new_call(&options(), Kind::Stream).cancel().is_none());
    let mut call = open_stream();
    assert!(call.cancel().unwrap().body.unwrap().starts_with(b"KILL QUERY WHERE query_id = '0"));
    assert!(call.cancel().is_none() && call.next_event().is_err());
    let mut call = open_stream();
    call.receive(Input::End).unwrap();
    assert!(call.cancel().is_none());
}

#[test]
fn an_input_out_of_turn_is_refused_and_changes_nothing() {
    let head = Input::Head { status: 200, headers: &[] };
    let lost = Input::Failed { how: Interruption::Lost, cause: "" };
    let refuses = |call: &mut Call, inputs: &[Input<'_>]| {
        for &input in inputs {
            assert_eq!(call.receive(input).unwrap_err().code(), ErrorCode::InvalidArgument);
        }
    };
    let mut call = new_call(&options(), Kind::Insert);
    refuses(&mut call, &[head, Input::Data(b""), Input::End, lost]);
    assert!(matches!(call.next_event(), Ok(Event::Send(_))));
    assert!(call.next_event().is_err());
    refuses(&mut call, &[Input::Data(b""), Input::End]);
    call.receive(head).unwrap();
    refuses(&mut call, &[head]);
    call.receive(Input::End).unwrap();
    for _ in 0..2 {
        refuses(&mut call, &[head, Input::Data(b"x"), Input::End, lost]);
        assert!(matches!(call.next_event(), Ok(Event::Done(Summary { attempts: 1, .. }))));
    }
}

#[test]
fn a_stream_holds_back_only_what_may_be_an_exception_and_only_so_long() {
    let mut call = open_stream();
    call.receive(Input::Data(format!("1\n{MESSAGE}").as_bytes())).unwrap();
    assert!(matches!(call.next_event(), Ok(Event::Rows(b"1\n"))));
    assert!(matches!(call.next_event(), Ok(Event::NeedData)));
    let more = b"2\n".repeat(2 << 20);
    call.receive(Input::Data(&more)).unwrap();
    let Ok(Event::Rows(rows)) = call.next_event() else { panic!("the rows are still held") };
    assert!(rows == [MESSAGE.as_bytes(), &more].concat());
}

#[test]
fn a_stream_does_not_take_the_start_of_a_chunk_for_the_start_of_a_line() {
    let mut call = open_stream();
    for chunk in [b"1\t".as_slice(), b"[\""] {
        call.receive(Input::Data(chunk)).unwrap();
        assert!(matches!(call.next_event(), Ok(Event::Rows(rows)) if rows == chunk));
        assert!(matches!(call.next_event(), Ok(Event::NeedData)));
    }
}

#[test]
fn max_output_caps_a_query_and_each_block_of_a_stream() {
    let options = EndpointOptions { max_output: 100, ..options() };
    let outcome = |kind, len, block_size: Option<usize>| {
        let mut body = vec![b'1'; len];
        if let Some(block_size) = block_size {
            let options = CompressOptions { block_size, ..Default::default() };
            body = clickhouse::compress(&body, &options).unwrap();
        }
        let mut host = Host { is_current: block_size.is_some(), ..Host::default() };
        let outcome = host.run(new_call(&options, kind), vec![replies(200, [&*body])]);
        outcome.map(|_| host.rows.len()).map_err(|error| error.code())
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
    for is_current in [false, true] {
        let chunk = b"lost ".repeat(1 << 16);
        let mut host = Host { is_current, ..Host::default() };
        let step = replies(404, [&*chunk; 20]);
        let error = host.run(new_call(&options(), Kind::Stream), vec![step]).unwrap_err();
        assert_eq!((host.rows.len(), host.unread_chunks), (0, 7));
        assert!(error.message().len() < 300 && error.message().contains("404"), "{error}");
    }
}

#[test]
fn a_saved_reply_gives_its_rows_and_then_a_long_exception_in_any_form() {
    let message = format!("Code: 47. DB::Exception: {} (version 26.11.1)", "x".repeat(300_000));
    for (rows, before, after) in [
        ("1\n", "", "\n"),
        ("1\n", "\r\n__exception__\r\ntag\r\n", "\n5 tag\r\n__exception__\r\n"),
        ("{}\n", "{\"exception\": \"", "\"}\n"),
        ("{\"row\":1}\n", "{\"exception\":\"", "\"}\n"),
        ("<result>\n", "\t<exception>", "</exception>\n</result>\n"),
        ("\n", "event: exception\ndata: {\"exception\":\"", "\"}\n\n"),
    ] {
        let content = [rows, before, &message, after].concat().into_bytes();
        let found = Exception::find(&content).unwrap();
        assert!(found.start == rows.len() && found.message == message, "{before}");
        assert!(Exception::may_end(&content[content.len() - 100..]));

        let options = CompressOptions { block_size: 50_000, ..Default::default() };
        let mut reply = SavedReply::new(1 << 20).unwrap();
        reply.feed(&clickhouse::compress(&content, &options).unwrap()).unwrap();
        assert_eq!(reply.read().unwrap(), rows.as_bytes());
        reply.end();
        assert!(reply.read().unwrap_err().message() == message, "{before}");
    }
}

#[test]
fn only_placeholders_outside_strings_and_comments_are_bound() {
    let quoted = "'\\'{a:UInt8}', `{a:UInt8}`, $x${a:UInt8}$x$ /* /**/ {a:UInt8} */ -- {a:UInt8}\n";
    let sql = format!("INSERT INTO t SELECT {quoted}, {{ a : String }}");
    let params = [("a".into(), Param::Text("\t".into()))];
    let statement = Statement { params: &params, ..Statement::new(Kind::Query, &sql) };
    let mut call = Call::new(&Endpoint::new(&options()).unwrap(), &statement, [0; 16]).unwrap();
    let Ok(Event::Send(request)) = call.next_event() else { panic!("nothing was sent") };
    assert!(request.url.contains("?param_a=%5Ct&"));
    assert_eq!(request.body.unwrap(), sql.replace("{ a : String }", "{a:String}").into_bytes());
}

#[test]
fn a_connection_idles_for_a_second_less_than_the_server_allows() {
    let headers = [Some("timeout=30, max=99"), Some("timeout=0"), Some("max=9"), None];
    assert_eq!(headers.map(idle_limit_ms), [29_000, 0, 2000, 2000]);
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
            "Code: 1. DB::E (version 1)", "{\"exception\":\"", "{\"row\":1}\n", "\t<exception>",
            "</exception>\n</result>\n", "\t\"exception\": \"", "\"\n}\n",
        ]), 0..12),
        size in 1..40_usize,
        is_tagged: bool,
    ) {
        let body = words.concat().into_bytes();
        let tag = [("X-ClickHouse-Exception-Tag".into(), "tag".into())];
        let read = |size| {
            let (headers, chunks) = (tag[..usize::from(is_tagged)].into(), body.chunks(size).collect());
            let step = Step::Replies { status: 200, headers, chunks, is_cut: false };
            let mut host = Host::default();
            let outcome = host.run(new_call(&options(), Kind::Stream), vec![step]);
            (host.rows, outcome)
        };
        let (rows, outcome) = read(size);
        prop_assert!(body.starts_with(&rows) && (outcome.is_err() || rows == body));
        prop_assert_eq!((rows, outcome), read(usize::MAX));
    }
}
