//! HTTP captures: raw requests and replies, HAR files and "Copy as cURL".
//!
//! Each reader gives `Exchange`s. `bodies` turns those into values, and is the only place that
//! copies anything from a URL or a header into the report.

mod bodies;
mod curl;
mod exchange;
mod har;
mod raw;

pub use bodies::read;
pub use curl::output_of_command;
