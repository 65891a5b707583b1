#![cfg(feature = "lag")]

use tightwire::Result;
use tightwire::lag::{
    Batch, Column, DEFAULT_MAX_STATE_BYTES, JsonLag, Key, Lag, Options, Plan, SortKey, Value, plan,
};

/// Rows whose every key is the same, with one byte as the value.
struct Bytes(&'static [u8]);

impl Batch for Bytes {
    fn row_count(&self) -> usize {
        self.0.len()
    }

    fn write_key(&self, _: usize, _: usize, key: &mut Key) -> Result<()> {
        key.open();
        key.null();
        key.boolean(true);
        key.integer(1i128);
        key.float(1f64);
        key.bytes(b"a");
        key.close();
        assert_ne!(*key, Key::default());
        Ok(())
    }

    fn repeats(&self, _: usize, _: usize) -> bool {
        true
    }

    fn value<'a>(&'a self, _: usize, row: usize, out: &'a mut Vec<u8>) -> Result<Option<&'a [u8]>> {
        out.push(self.0[row]);
        Ok(Some(out))
    }

    fn describe(&self, _: usize, _: usize, text: &mut String) {
        text.push('a');
    }
}

#[test]
fn lag() -> Result<()> {
    let metric = SortKey { column: "m".into(), descending: true, nulls_first: true };
    assert_eq!(metric.to_string(), "\"m\" DESC NULLS FIRST");
    let plan: Plan = plan(&["m", "k"], &["t".parse()?], &[metric.clone(), "t".parse()?])?;
    assert_eq!(plan.prefix(), [metric]);
    assert_eq!(plan.suffix(), ["k"]);

    let options =
        Options { offset: 1, max_state_bytes: DEFAULT_MAX_STATE_BYTES, ..Default::default() };
    assert_eq!(options, Options::default());
    assert_eq!(Value::new("v").lagged_name(), "v_lag");
    let values = [Value { column: "v".into(), default: Some(b"0".to_vec()) }];

    let mut lag = Lag::new(&plan, &values, &options)?;
    assert_eq!(lag.columns(), ["v", "m", "t", "k"]);
    let lagged: &[Column] = lag.process(&Bytes(b"56"))?;
    assert!(lagged[0].iter().eq([Some(&b"0"[..]), Some(b"5")]));

    let mut lag =
        JsonLag::new(&plan, &values, &options)?.with_max_row_bytes(JsonLag::DEFAULT_MAX_ROW_BYTES);
    let mut out = Vec::new();
    lag.feed(br#"{"m":1,"k":1,"t":1,"v":5}"#, &mut out)?;
    lag.finish(&mut out)?;
    assert!(out.ends_with(b",\"v_lag\":0}\n"));
    Ok(())
}
