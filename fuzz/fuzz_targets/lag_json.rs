//! JSONEachRow through the lag: the same result at any split, and no row is changed or lost.

#![no_main]

use tightwire::Result;
use tightwire::lag::{Delta, JsonLag, Options, Value, plan};

fn run(input: &[u8], chunk_size: usize) -> (Vec<u8>, Result<()>) {
    let [metric, time] = ["m", "t"].map(|key| key.parse().unwrap());
    let sorted_by = [metric, time];
    let plan = plan(&["m", "k"], &sorted_by[1..], &sorted_by).unwrap();
    let options = Options { offset: 1 + input.len() % 3, max_state_bytes: 4 << 10 };
    let mut lag =
        JsonLag::new(&plan, &[Value::new("v")], &options).unwrap().with_max_row_bytes(4 << 10);
    if input.len() % 2 == 1 {
        lag = lag.with_delta(Delta::Counter).unwrap();
    }
    let mut out = Vec::new();
    let fed = input.chunks(chunk_size).try_for_each(|chunk| lag.feed(chunk, &mut out));
    let result = fed.and_then(|()| lag.finish(&mut out));
    (out, result)
}

fn rows(text: &[u8]) -> Vec<&[u8]> {
    let lines = text.split(|byte| b"\r\n".contains(byte));
    let rows = lines.map(|line| line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii());
    rows.filter(|row| !row.is_empty()).collect()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (out, result) = run(input, usize::MAX);
    assert_eq!(run(input, 1 + input.len() % 7), (out.clone(), result.clone()));

    let (before, after) = (rows(input), rows(&out));
    assert!(result.is_err() || before.len() == after.len());
    for (before, after) in before.into_iter().zip(after) {
        let added = after.strip_prefix(before.strip_suffix(b"}").unwrap()).unwrap();
        assert!(added.strip_prefix(b",").unwrap_or(added).starts_with(b"\"v_lag\":"));
    }
});
