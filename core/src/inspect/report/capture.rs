//! What an HTTP capture says about a body.

use alloc::string::String;

use serde::Serialize;

/// The request or the reply that a body came in. It has no header values and no URL parameters,
/// since those may be passwords, keys or cookies.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Capture {
    /// `request` or `reply`.
    pub kind: &'static str,
    /// The status of the reply, if the capture has one.
    pub status: Option<u16>,
    /// The start of the SQL statement. Its string literals are masked, since they may be secrets.
    pub statement: Option<String>,
    /// The format of the rows, such as `JSONEachRow`.
    pub format: Option<String>,
}
