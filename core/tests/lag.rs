//! The streaming lag: the planner, the operator and JSONEachRow.

#![cfg(feature = "lag")]

mod common;

use proptest::prelude::*;
use serde_json::Value as Json;
use tightwire::lag::{Batch, JsonLag, Key, Lag, Options, Plan, SortKey, Value, plan};
use tightwire::{ErrorCode, Result};

/// Plans a window whose lists are separated by commas.
fn planned(partition_by: &str, order_by: &str, sorted_by: &str) -> Result<Plan> {
    let keys = |list: &str| list.split_terminator(',').map(str::parse).collect::<Result<Vec<_>>>();
    let partition_by: Vec<&str> = partition_by.split_terminator(',').collect();
    plan(&partition_by, &keys(order_by)?, &keys(sorted_by)?)
}

fn run(mut lag: JsonLag, input: &[u8], chunk_size: usize) -> Result<String> {
    let mut out = Vec::new();
    input.chunks(chunk_size).try_for_each(|chunk| lag.feed(chunk, &mut out))?;
    lag.finish(&mut out)?;
    Ok(String::from_utf8_lossy(&out).into())
}

/// Lags `v` within `k`, over rows in the order of `t`.
fn usual(options: Options) -> JsonLag {
    JsonLag::new(&planned("k", "t", "t").unwrap(), &[Value::new("v")], &options).unwrap()
}

fn run_usual(input: impl AsRef<[u8]>) -> Result<String> {
    let whole = run(usual(Options::default()), input.as_ref(), usize::MAX);
    assert_eq!(whole, run(usual(Options::default()), input.as_ref(), 1));
    whole
}

fn for_vector(case: &Json) -> JsonLag {
    let window = &case["window"];
    let list = |name| serde_json::from_value::<Vec<String>>(window[name].clone()).unwrap();
    let [partition_by, order_by, sorted_by] =
        ["partition_by", "order_by", "sorted_by"].map(|name| list(name).join(","));
    let default = window.get("default").map(|json| json.to_string().into_bytes());
    let value = |column| Value { column, default: default.clone() };
    let values: Vec<_> = list("values").into_iter().map(value).collect();
    let offset = common::size(&window["offset"]).unwrap_or(1);
    let plan = planned(&partition_by, &order_by, &sorted_by).unwrap();
    JsonLag::new(&plan, &values, &Options { offset, ..Options::default() }).unwrap()
}

#[test]
fn vectors_whole_and_byte_by_byte() {
    for chunk_size in [usize::MAX, 1] {
        let output =
            |case: &Json| run(for_vector(case), &common::build(&case["input"]), chunk_size);
        for case in common::cases("lag", "lagged") {
            common::assert_bytes(output(&case).unwrap().as_bytes(), &case, "output");
        }
        for case in common::cases("lag", "unordered") {
            common::assert_error(&output(&case).unwrap_err(), &case);
        }
    }
}

#[test]
fn sort_keys_parse_as_in_sql() {
    for (text, column, descending, nulls_first) in [
        ("t", "t", false, false),
        (" t  desc ", "t", true, false),
        ("event time ASC nulls first", "event time", false, true),
        ("t DESC NULLS LAST", "t", true, false),
        ("desc", "desc", false, false),
        ("desc desc", "desc", true, false),
        ("seen first", "seen first", false, false),
    ] {
        assert_eq!(text.parse(), Ok(SortKey { column: column.into(), descending, nulls_first }));
    }
    assert_eq!(" ".parse::<SortKey>().unwrap_err().code(), ErrorCode::InvalidArgument);
}

#[test]
fn plans_split_the_partition_into_prefix_and_suffix() {
    for (partition_by, order_by, sorted_by, prefix, suffix) in [
        ("m,k", "t", "m,t", "m", "k"),
        ("k,m", "t DESC", "m DESC,t DESC,extra", "m", "k"),
        ("m,k", "t", "k,m,t", "k,m", ""),
        ("m,k", "t", "t", "", "m,k"),
        ("m,k", "t,n", "m,t,k,n", "m", "k"),
        ("m,k,k", "m DESC,t,t DESC", "m,m,t", "m", "k"),
        ("", "t", "t", "", ""),
    ] {
        let plan = planned(partition_by, order_by, sorted_by).unwrap();
        let found: Vec<&str> = plan.prefix().iter().map(|key| &*key.column).collect();
        assert_eq!((&*found.join(","), &*plan.suffix().join(",")), (prefix, suffix));
    }
}

#[test]
fn a_window_that_cannot_stream_says_why() {
    for (sorted_by, found) in [
        ("m", "nothing more"),
        ("day,m,t", r#""day" ASC NULLS LAST"#),
        ("m,t DESC", r#""t" DESC NULLS LAST"#),
        ("m,t NULLS FIRST", r#""t" ASC NULLS FIRST"#),
    ] {
        let message = planned("m,k", "t", sorted_by).unwrap_err().to_string();
        assert!(message.starts_with(r#"INVALID_ARGUMENT: cannot stream: order_by needs "t" ASC"#));
        assert!(message.ends_with(found), "{message}");
    }
}

#[test]
fn json_keys_are_equal_by_meaning() {
    let same_series = |left: &str, right: &str| {
        let rows = format!("{{\"k\":{left},\"t\":1,\"v\":7}}\n{{\"k\":{right},\"t\":1}}");
        run_usual(rows).unwrap().ends_with("\"v_lag\":7}\n")
    };
    let deep = format!("{}{}", "[".repeat(20_000), "]".repeat(20_000));
    for (left, right) in [
        ("100", "1.00e2"),
        ("0.05", "5E-2"),
        ("-0.0", "0e7"),
        (r#""é/\"""#, r#""\u00e9\/\u0022""#),
        (r#""\ud800""#, r#""\uD800""#),
        (r#"{"a":[true,-0]}"#, r#"{ "a" : [ true , 0 ] }"#),
        (&deep, &deep),
    ] {
        assert!(same_series(left, right), "{left} and {right}");
    }
    for (left, right) in [
        ("1", "\"1\""),
        ("1", "true"),
        ("false", "null"),
        ("340282366920938463463374607431768211456", "340282366920938463463374607431768211457"),
        (r#"{"a":1}"#, r#"["a",1]"#),
        ("[[1],2]", "[[1,2]]"),
    ] {
        assert!(!same_series(left, right), "{left} and {right}");
    }
}

fn times_in_order(times: &[impl std::fmt::Display]) -> bool {
    let rows: String = times.iter().map(|t| format!("{{\"k\":0,\"t\":{t},\"v\":0}}\n")).collect();
    run_usual(rows).inspect_err(|error| assert_eq!(error.code(), ErrorCode::Unordered)).is_ok()
}

#[test]
fn quoted_integers_sort_as_numbers_or_as_text_but_not_both() {
    assert!(times_in_order(&["\"-10\"", "\"-9\"", "\"0\"", "\"9\"", "\"10\"", "null"]));
    assert!(times_in_order(&["\"1\"", "\"10\"", "\"9\"", "\"x\""]));
    assert!(!times_in_order(&["\"9\"", "\"10\"", "\"9\""]));
    assert!(!times_in_order(&["\"9\"", "\"10\"", "\"x\""]));
    assert!(!times_in_order(&["\"9\"", "\"010\""]));
    assert!(!times_in_order(&["1", "\"2\""]));
}

#[test]
fn rows_are_copied_byte_for_byte_however_the_file_was_saved() {
    let rows = [r#"{ "v" : 1.50e0, "k":1, "t":1, "x":1e999,"x":"\u0041" }"#, "{}"];
    let expected =
        format!("{},\"v_lag\":null}}\n{{\"v_lag\":null}}\n", &rows[0][..rows[0].len() - 1]);
    for (start, between) in [("", "\n"), ("\u{feff}", "\r\n"), ("\n ", " \n\n\t"), ("", "\r")] {
        assert_eq!(run_usual(format!("{start}{}", rows.join(between))).unwrap(), expected);
    }
    assert_eq!(run_usual("\u{feff}\n").unwrap(), "");
}

#[test]
fn bad_rows_are_named_with_their_cause() {
    for (row, code, offset, cause) in [
        (&b"{\"k\":1"[..], ErrorCode::Truncated, 5, "the input ends inside it"),
        (b"{\n\"k\":1}", ErrorCode::Corrupt, 0, "the line ends inside it"),
        (b"{\"k\":NaN}", ErrorCode::Corrupt, 5, "JSON has no NaN"),
        (b"{\"x\":nan}", ErrorCode::Corrupt, 6, "JSON has no NaN"),
        (b"{\"x\":-Infinity}", ErrorCode::Corrupt, 6, "JSON has no NaN or Infinity"),
        (b"{\"k\":'a'}", ErrorCode::Corrupt, 5, "expected value"),
        (b"{} {}", ErrorCode::Corrupt, 3, "trailing characters"),
        (b"{\"k\":1,\"k\":2}", ErrorCode::Corrupt, 12, "the field \"k\" twice"),
        (b"{\"k\":\"\xe9\"}", ErrorCode::Corrupt, 6, "not UTF-8"),
        (b"[{}]", ErrorCode::Corrupt, 0, "an array"),
        (b"k,t,v", ErrorCode::Corrupt, 0, "found \"k,t,v\""),
        (b"\xff\xfe{\0}\0", ErrorCode::Corrupt, 0, "UTF-16"),
        (b"\x1f\x8b\x08", ErrorCode::Corrupt, 0, "gzip"),
        (b"{\"v_lag\":1}", ErrorCode::InvalidArgument, 0, "already has a field \"v_lag\""),
        (b"{\"k\":1e9999999999}", ErrorCode::LimitExceeded, 0, "exponent"),
    ] {
        let error = run_usual([b"{}\n", row].concat()).unwrap_err();
        assert_eq!((error.code(), error.offset()), (code, Some(3 + offset)), "{error}");
        assert!(error.message().starts_with("row 2") && error.message().contains(cause), "{error}");
    }
}

#[test]
fn an_absent_field_is_null_unless_no_early_row_has_it() {
    let sparse = |rows| "{\"t\":1,\"v\":1}\n".repeat(rows) + "{\"t\":1,\"k\":null}\n";
    assert_eq!(run_usual(sparse(999)).unwrap().matches("\"v_lag\":1").count(), 999);
    for input in [sparse(1000), "{\"t\":1,\"v\":1}".into()] {
        let error = run_usual(input).unwrap_err();
        assert!(error.to_string().starts_with("INVALID_ARGUMENT: expected a field \"k\""));
    }
}

#[test]
fn a_failure_keeps_the_earlier_rows_and_stays() {
    let (mut lag, mut out) = (usual(Options::default()), Vec::new());
    let error = lag.feed(b"{\"k\":1,\"t\":2,\"v\":1}\n{\"t\":1}\n", &mut out).unwrap_err();
    assert_eq!(error.message(), "row 2 breaks \"t\" ASC NULLS LAST: found 1 after 2");
    assert_eq!(lag.feed(b"{\"t\":3}\n", &mut out), Err(error.clone()));
    assert_eq!(lag.finish(&mut out), Err(error));
    assert_eq!(out, b"{\"k\":1,\"t\":2,\"v\":1,\"v_lag\":null}\n");
}

#[test]
fn a_long_line_is_refused_before_it_ends() {
    let mut lag = usual(Options::default()).with_max_row_bytes(100);
    lag.feed(&[b' '; 100], &mut Vec::new()).unwrap();
    assert_eq!(lag.feed(b" ", &mut Vec::new()).unwrap_err().code(), ErrorCode::LimitExceeded);
}

/// Rows of a metric, a series and a value, already in the order of time.
struct Samples<'a>(&'a [(u16, u16, Option<Vec<u8>>)]);

impl Batch for Samples<'_> {
    fn row_count(&self) -> usize {
        self.0.len()
    }

    fn write_key(&self, column: usize, row: usize, key: &mut Key) -> Result<()> {
        let (metric, series, _) = self.0[row];
        key.integer(if column == 1 { metric } else { series }.into());
        Ok(())
    }

    fn value<'a>(&'a self, _: usize, row: usize, _: &mut Vec<u8>) -> Result<Option<&'a [u8]>> {
        Ok(self.0[row].2.as_deref())
    }

    fn describe(&self, _: usize, row: usize, text: &mut String) {
        text.push_str(&self.0[row].0.to_string());
    }
}

fn over_samples(options: Options) -> Lag {
    let value = Value { column: "v".into(), default: Some(b"default".into()) };
    let lag = Lag::new(&planned("m,k", "", "m").unwrap(), &[value], &options).unwrap();
    assert_eq!(lag.columns(), ["v", "m", "k"]);
    lag
}

#[test]
fn state_grows_with_series_and_offset_but_not_with_rows() {
    let outcome = |offset, row: fn(u16) -> (u16, u16)| {
        let rows: Vec<_> = (0..50_000).map(row).map(|(m, k)| (m, k, Some(vec![0; 8]))).collect();
        let mut lag = over_samples(Options { offset, max_state_bytes: 8192 });
        lag.process(&Samples(&rows)).map(|_| ()).map_err(|error| error.code())
    };
    assert_eq!(outcome(3, |n| (0, n % 20)), Ok(()));
    assert_eq!(outcome(1, |n| (n / 20, n)), Ok(()));
    assert_eq!(outcome(1, |n| (0, n)), Err(ErrorCode::LimitExceeded));
    assert_eq!(outcome(usize::MAX, |_| (0, 0)), Err(ErrorCode::LimitExceeded));
}

#[test]
fn a_large_state_is_followed_by_small_ones() {
    let row = |metric, series: u16| (metric, series, Some(series.to_le_bytes().to_vec()));
    let visits = |metric, count: u16| (0..2 * count).map(move |n| row(metric, n % count));
    let rows: Vec<_> = visits(0, 30_000).chain(visits(1, 5)).chain(visits(2, 5)).collect();
    let mut lag = over_samples(Options::default());
    let mut seen = std::collections::HashSet::new();
    let expected = rows.iter().map(|(metric, series, value)| {
        if seen.insert((metric, series)) { Some(&b"default"[..]) } else { value.as_deref() }
    });
    assert!(lag.process(&Samples(&rows)).unwrap()[0].iter().eq(expected));
}

proptest! {
    #![proptest_config(common::seeded(200))]

    #[test]
    fn the_operator_agrees_with_looking_back(
        mut rows in prop::collection::vec(
            (0..3u16, 0..4u16, prop::option::of(prop::collection::vec(any::<u8>(), 0..200))),
            0..100,
        ),
        offset in 1..5usize,
        batch_size in 1..20usize,
    ) {
        rows.sort_by_key(|row| row.0);
        let mut lag = over_samples(Options { offset, ..Options::default() });
        let mut found = Vec::new();
        for batch in rows.chunks(batch_size) {
            let lagged = lag.process(&Samples(batch)).unwrap();
            found.extend(lagged[0].iter().map(|cell| cell.map(<[u8]>::to_vec)));
        }
        let expected = rows.iter().enumerate().map(|(index, &(metric, series, _))| {
            let earlier = rows[..index].iter().filter(|row| (row.0, row.1) == (metric, series));
            earlier.rev().nth(offset - 1).map_or(Some(b"default".into()), |row| row.2.clone())
        });
        prop_assert_eq!(found, expected.collect::<Vec<_>>());
    }

    #[test]
    fn json_numbers_sort_as_numbers(left in -2000..2000, right in -2000..2000, scale in -4..4) {
        let [left, right] = [left, right].map(|number| f64::from(number) * 10f64.powi(scale));
        prop_assert_eq!(times_in_order(&[format!("{left}"), format!("{right:e}")]), left <= right);
    }
}
