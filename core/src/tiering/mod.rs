//! Decides whether a replicated PostgreSQL partition (a chunk) may be dropped.
//!
//! The caller gathers [`Facts`] and [`decide`] applies the rules. A fact that is missing or not
//! understood defers the drop.
//!
//! ```
//! use tightwire::tiering::{Decision, Facts, Lsn, Reason, decide};
//!
//! assert_eq!(decide(&Facts::default()), Decision::Defer(Reason::Unknown("is_default")));
//! assert!("1/0".parse::<Lsn>()? > "0/FFFFFFFF".parse()?);
//! # Ok::<(), tightwire::Error>(())
//! ```

mod facts;
mod gate;
mod lsn;
mod reason;

pub use facts::{Consumer, Facts, Mark, Verification};
pub use gate::{Decision, decide, needs_comparison};
pub use lsn::Lsn;
pub use reason::Reason;
