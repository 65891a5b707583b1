//! Each series' previous value, over rows that arrive in order.
//!
//! This is SQL's `lag(value) OVER (PARTITION BY metric, host ORDER BY time)` without the sort. When
//! rows arrive ordered by `metric, time`, it is enough to remember the last values of each host of
//! the current metric.
//!
//! [`plan`] decides whether a window can stream. [`Lag`] runs it over any [`Batch`] of rows, and
//! [`JsonLag`] over JSONEachRow text. [`Merge`] and [`JsonMerge`] first merge several sorted
//! sources, and a [`Delta`] turns a value and its lagged value into the change between them.
//!
//! ```
//! use tightwire::lag::{JsonLag, Value, plan};
//!
//! let plan = plan(&["host"], &["time".parse()?], &["time".parse()?])?;
//! let mut lag = JsonLag::new(&plan, &[Value::new("v")], &Default::default())?;
//! let mut out = Vec::new();
//! lag.feed(b"{\"host\":1,\"time\":1,\"v\":5}\n{\"host\":1,\"time\":2,\"v\":8}\n", &mut out)?;
//! lag.finish(&mut out)?;
//! assert!(out.ends_with(b"\"v\":8,\"v_lag\":5}\n"));
//! # Ok::<(), tightwire::Error>(())
//! ```

mod batch;
mod cell;
mod collation;
mod delta;
mod json;
mod key;
mod merge;
mod operator;
mod options;
mod order;
mod plan;
mod state;
mod time;

pub use batch::{Batch, Column};
pub use delta::Delta;
pub use json::{JsonLag, JsonMerge};
pub use key::Key;
pub use merge::Merge;
pub use operator::Lag;
pub use options::{DEFAULT_MAX_STATE_BYTES, Options, Value};
pub use plan::{Plan, SortKey, plan};
