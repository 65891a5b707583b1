#![cfg(feature = "lag")]

use tightwire::lag::{Batch, Delta, JsonLag, JsonMerge, Key, Lag, Merge, Options, Value, plan};
use tightwire::{Error, ErrorCode, Result};

/// One row, whose only column is this time.
struct Time(i128);

impl Batch for Time {
    fn row_count(&self) -> usize {
        1
    }

    fn write_key(&self, _: usize, _: usize, key: &mut Key) -> Result<()> {
        key.integer(self.0);
        Ok(())
    }

    fn value<'a>(&'a self, _: usize, _: usize, _: &'a mut Vec<u8>) -> Result<Option<&'a [u8]>> {
        Ok(None)
    }

    fn describe(&self, _: usize, _: usize, _: &mut String) {}

    fn local_time_units(&self, _: usize) -> Option<u32> {
        Some(1)
    }
}

#[test]
fn deltas_and_merges() -> Result<()> {
    assert_eq!("difference".parse(), Ok(Delta::Difference));
    assert_eq!(Delta::Counter.between(9u64, 2, u64::checked_sub), Some(2));
    assert_eq!(Delta::overflow("v", 0, [1, 2], "Int64").code(), ErrorCode::LimitExceeded);
    let values = [Value::new("t")];
    assert_eq!(values[0].delta_name(), "t_delta");
    let plan = plan(&[""; 0], &["t".parse()?], &["t".parse()?])?;
    let names = || vec!["a".into(), "b".into()];

    let mut merge = Merge::new(&Lag::new(&plan, &values, &Options::default())?, names());
    merge.offer(0, &Time(2), 0)?;
    merge.offer(1, &Time(1), 0)?;
    assert_eq!([merge.pop(), merge.pop(), merge.pop()], [Some(1), Some(0), None]);
    let error = Error::invalid_argument("bad");
    assert_eq!(merge.blame(1, error.clone()), error.within("b"));

    let lag = JsonLag::new(&plan, &values, &Options::default())?.with_delta(Delta::Counter)?;
    let (mut merge, mut out) = (JsonMerge::new(lag, names()), Vec::new());
    let mut rows = [Some(br#"{"t":5}"#), Some(br#"{"t":2}"#)];
    while let Some(source) = merge.wanted_source() {
        match rows[source].take() {
            Some(row) => merge.feed(row, &mut out)?,
            None => merge.end_source(&mut out)?,
        }
    }
    assert!(out.ends_with(b"\"t_lag\":2,\"t_delta\":3}\n"));
    Ok(())
}
