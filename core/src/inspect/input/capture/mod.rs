//! HTTP captures: raw requests and replies, HAR files, "Copy as cURL" and curl's logs.
//!
//! Each reader gives `Exchange`s. `bodies` turns those into values, and is the only place that
//! copies anything from a URL or a header into the report.

mod bodies;
mod curl;
mod curl_log;
mod curl_trace;
mod exchange;
mod har;
mod raw;
mod shell;

pub use bodies::read;
pub use curl::output_of_command;
