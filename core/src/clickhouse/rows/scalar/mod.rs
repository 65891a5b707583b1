//! Between a scalar's stored bytes and the numbers, times and texts that users have.

mod number;
mod text;
mod time;

pub(super) use number::Number;
pub use time::{Moment, ToUtc};
