//! The streaming lag: the planner, the operator and JSONEachRow.

#![cfg(feature = "lag")]

mod common;

use proptest::prelude::*;
use serde_json::Value as Json;
use tightwire::lag::{
    Batch, Delta, JsonLag, JsonMerge, Key, Lag, Options, Plan, SortKey, Value, plan,
};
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
    let lag = JsonLag::new(&plan, &values, &Options { offset, ..Options::default() }).unwrap();
    match window["delta"].as_str() {
        Some(delta) => lag.with_delta(delta.parse().unwrap()).unwrap(),
        None => lag,
    }
}

fn run_merged(lag: JsonLag, inputs: &[impl AsRef<[u8]>], chunk_size: usize) -> Result<String> {
    let mut merge = JsonMerge::new(lag, (0..inputs.len()).map(|n| format!("file{n}")).collect());
    let mut chunks: Vec<_> = inputs.iter().map(|it| it.as_ref().chunks(chunk_size)).collect();
    let mut out = Vec::new();
    while let Some(source) = merge.wanted_source() {
        match chunks[source].next() {
            Some(chunk) => merge.feed(chunk, &mut out)?,
            None => merge.end_source(&mut out)?,
        }
    }
    Ok(String::from_utf8_lossy(&out).into())
}

#[test]
fn vectors_whole_and_byte_by_byte() {
    for chunk_size in [usize::MAX, 1] {
        let output =
            |case: &Json| run(for_vector(case), &common::build(&case["input"]), chunk_size);
        for case in common::cases("lag", "lagged") {
            common::assert_bytes(output(&case).unwrap().as_bytes(), &case, "output");
        }
        for case in common::cases("lag", "merged") {
            let inputs =
                Vec::from_iter(case["inputs"].as_array().unwrap().iter().map(common::build));
            let merged = run_merged(for_vector(&case), &inputs, chunk_size).unwrap();
            common::assert_bytes(merged.as_bytes(), &case, "output");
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

/// A row for each of `times`, as text.
fn at_times(times: &[&str]) -> String {
    times.iter().map(|t| format!("{{\"k\":0,\"t\":\"{t}\",\"v\":0}}\n")).collect()
}

#[test]
fn times_sort_as_times() {
    for (earlier, later) in [
        ("2026-01-01T00:00:01Z", "2026-01-01T00:00:01.5Z"),
        ("2026-01-01t00:00:01.1z", "2026-01-01T00:00:01.100000001Z"),
        ("2026-10-25T02:50:00+02:00", "2026-10-25T02:10:00+01:00"),
        ("2026-10-25 02:50:00+02", "2026-10-25 02:10:00+01"),
        ("2026-01-01T05:29:00+0530", "2025-12-31T16:00:00-0800"),
        ("2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z"),
        ("2016-12-31T23:59:59.95Z", "2016-12-31T23:59:60.1Z"),
        ("2026-01-01T00:00:01.123456789Z", "2026-01-01T00:00:01.123456789001Z"),
        ("2026-10-25T02:50:00,5+02:00", "2026-10-25T02:10:00,5+01:00"),
        ("2026-10-25T02:50:00+02:00[Europe/Paris]", "2026-10-25T02:10:00+01:00[Europe/Paris]"),
        ("0000-01-01T00:00:00+01:00", "0000-01-01T00:00:00.5+01:00"),
        ("9999-12-31T23:59:59Z", "9999-12-31T23:59:59.5Z"),
        ("2026-01-01T00:00:01", "2026-01-01 00:00:01.5"),
        ("2026-01-01T00:00:01Z", "2026-01-01 00:00:02Z"),
        ("", "2026-01-01T00:00:01Z"),
        ("2026-01-01T00:00:01Z", "never"),
    ] {
        assert!(run_usual(at_times(&[earlier, later])).is_ok(), "{earlier}");
        let error = run_usual(at_times(&[later, earlier])).unwrap_err();
        assert_eq!(error.code(), ErrorCode::Unordered);
    }
}

#[test]
fn two_spellings_of_an_instant_tie_but_are_two_partition_keys() {
    let rows = |n: [u8; 3]| {
        let times = ["2026-01-01T00:00:01Z", "2026-01-01T01:00:01+01:00", "2026-01-01T00:00:01Z"];
        String::from_iter(
            times.iter().zip(n).map(|(t, n)| format!("{{\"t\":\"{t}\",\"v\":{n}}}\n")),
        )
    };
    let is_accepted = |partition_by, n| {
        let plan = planned(partition_by, "t,v", "t,v").unwrap();
        let lag = JsonLag::new(&plan, &[Value::new("v")], &Options::default()).unwrap();
        run(lag, rows(n).as_bytes(), usize::MAX).is_ok()
    };
    assert!(is_accepted("", [1, 2, 3]));
    assert!(!is_accepted("", [2, 1, 3]));
    assert!(!is_accepted("t", [1, 2, 3]));
}

#[test]
fn times_that_are_out_of_order_get_a_hint() {
    for (first, second, hint) in [
        ("2026-10-25 02:50:00.000", "2026-10-25 02:10:00.000", "or with their offsets"),
        ("2026-10-25 02:50:00", "2026-10-25T03:00:00Z", "one that has none"),
        ("2026-10-25 09:00:00", "2026-10-25 02:10:00", "09:00:00\""),
        ("2026-10-25T02:50:00Z", "2026-10-25T02:10:00Z", "02:50:00Z\""),
    ] {
        let error = run_usual(at_times(&[first, second])).unwrap_err();
        assert!(error.message().ends_with(hint), "{error}");
    }
}

#[test]
fn a_merge_follows_the_order_that_its_text_is_in() {
    for (first, second, expected) in [
        (&["9", "11"][..], &["10"][..], &["9", "10", "11"][..]),
        (&["10", "9"], &["1x", "a"], &["10", "1x", "9", "a"]),
        (&["1", "10", "2"], &["1", "10", "3"], &["1", "1", "10", "10", "2", "3"]),
    ] {
        let inputs = [first, second].map(at_times);
        assert_eq!(
            run_merged(usual(Options::default()), &inputs, 5),
            run_usual(at_times(expected))
        );
    }
}

fn delta(kind: Delta, previous: &str, current: &str) -> Result<String> {
    let rows = [previous, current].map(|v| format!("{{\"k\":0,\"t\":0,\"v\":{v}}}\n")).concat();
    let out = run(usual(Options::default()).with_delta(kind)?, rows.as_bytes(), usize::MAX)?;
    Ok(out.rsplit_once("\"v_delta\":").unwrap().1.trim_end_matches("}\n").into())
}

/// The expected values are those of Python's `decimal`, and of its floats for the last two.
#[test]
fn json_deltas_are_exact() {
    for (previous, current, difference, counter) in [
        ("0.1", "0.3", "0.2", "0.2"),
        ("1.50", "-0.005", "-1.505", "-0.005"),
        ("2.5", "12.5", "10", "10"),
        ("18446744073709551615", "3", "-18446744073709551612", "3"),
        ("\"9007199254740992\"", "\"9007199254740993\"", "\"1\"", "\"1\""),
        ("1E+3", "25e2", "1500", "1500"),
        ("-0.0", "1e300", "1e300", "1e300"),
        ("null", "1", "null", "null"),
        ("1", "null", "null", "null"),
        ("1e-300", "1e300", "1e+300", "1e+300"),
        ("1e60", "0.5", "-1e+60", "0.5"),
    ] {
        assert_eq!(delta(Delta::Difference, previous, current).unwrap(), difference);
        assert_eq!(delta(Delta::Counter, previous, current).unwrap(), counter);
    }
}

#[test]
fn a_delta_that_cannot_be_exact_is_an_error() {
    let nines = "9".repeat(38);
    for (previous, current, code) in [
        (&*format!("-{nines}"), &*nines, ErrorCode::LimitExceeded),
        ("1", &*format!("1{}", "0".repeat(40)), ErrorCode::LimitExceeded),
        ("0.25", &*format!("{nines}.5"), ErrorCode::LimitExceeded),
        ("1", "1e999", ErrorCode::LimitExceeded),
        ("null", "\"inf\"", ErrorCode::InvalidRow),
        ("1", "\"1 000\"", ErrorCode::InvalidRow),
        ("1", "true", ErrorCode::InvalidRow),
        ("1", "[1]", ErrorCode::InvalidRow),
    ] {
        let error = delta(Delta::Difference, previous, current).unwrap_err();
        assert_eq!((error.code(), error.row(), error.column()), (code, Some(1), Some("v")));
    }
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
    fn a_merge_agrees_with_a_stable_sort(
        times in prop::collection::vec(prop::collection::vec(0..20u8, 0..20), 0..6),
        chunk_size in 1..100usize,
    ) {
        let mut rows = Vec::new();
        let input = |(source, mut times): (usize, Vec<u8>)| {
            times.sort();
            let row = |t| (t, format!("{{\"k\":{},\"t\":{t},\"v\":{source}}}\n", t % 3));
            times.into_iter().map(row).inspect(|row| rows.push(row.clone())).map(|row| row.1).collect()
        };
        let inputs: Vec<String> = times.into_iter().enumerate().map(input).collect();
        rows.sort_by_key(|row| row.0);
        let expected = run_usual(String::from_iter(rows.into_iter().map(|row| row.1)));
        prop_assert_eq!(run_merged(usual(Options::default()), &inputs, chunk_size), expected);
    }

    #[test]
    fn text_that_is_nearly_a_time_or_a_number_never_panics(
        changes in prop::collection::vec((0..200usize, prop::sample::select(&b"09+-:.eZ \""[..])), 1..4),
    ) {
        let row = r#"{"k":0,"t":"2026-10-25T02:50:00.25+02:00","v":"-12345678901234567890.5e-30"}"#;
        let mut rows = format!("{row}\n{row}\n").into_bytes();
        for (place, byte) in changes {
            let len = rows.len();
            rows[place % len] = byte;
        }
        let lag = || usual(Options::default()).with_delta(Delta::Counter).unwrap();
        let single = run(lag(), &rows, 7).ok();
        prop_assert_eq!(run_merged(lag(), &[rows], 3).ok(), single);
    }

    #[test]
    fn json_numbers_sort_as_numbers(left in -2000..2000, right in -2000..2000, scale in -4..4) {
        let [left, right] = [left, right].map(|number| f64::from(number) * 10f64.powi(scale));
        prop_assert_eq!(times_in_order(&[format!("{left}"), format!("{right:e}")]), left <= right);
    }
}
