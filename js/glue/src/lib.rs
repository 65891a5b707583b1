//! Every call that the npm package makes into the core, written once for both backends.
//!
//! The addon and the wasm module only turn JavaScript values into [`Value`]s and back.

#![no_std]

#[macro_use]
extern crate alloc;

mod arguments;
mod clickhouse;
mod http;
mod inspect;
mod mysql;
mod rows;
mod state;
mod value;
mod vtp;

use alloc::string::String;

use tightwire::{Error, Result};

pub use state::free;
pub use value::{MAX_DEPTH, Value, Writer};

/// An operation takes its arguments as one record.
type Operation = for<'a> fn(&'a Value<'a>) -> Result<Value<'a>>;

/// The operations of one topic, by name.
type Operations = &'static [(&'static str, Operation)];

/// `js/src/operations` declares the same names with their types, and a test compares the two.
const TOPICS: &[(&str, Operations)] = &[
    ("clickhouse", clickhouse::OPERATIONS),
    ("http", http::OPERATIONS),
    ("inspect", inspect::OPERATIONS),
    ("mysql", mysql::OPERATIONS),
    ("package", PACKAGE),
    ("rows", rows::OPERATIONS),
    ("state", state::OPERATIONS),
    ("vtp", vtp::OPERATIONS),
];

const PACKAGE: Operations = &[
    ("version", |_| Ok(env!("CARGO_PKG_VERSION").into())),
    ("operations", |_| Ok(operation_names().collect())),
];

/// Runs the operation `topic.name` on the record `args`.
///
/// # Errors
///
/// Any error of the operation, or `INVALID_ARGUMENT` if no operation has that name.
pub fn call<'a>(name: &str, args: &'a Value<'a>) -> Result<Value<'a>> {
    let operation = name.split_once('.').and_then(|(topic, name)| find(find(TOPICS, topic)?, name));
    let unknown = || Error::invalid_argument(format_args!("there is no operation named {name}"));
    operation.ok_or_else(unknown)?(args)
}

fn find<T: Copy>(table: &[(&str, T)], wanted: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == wanted).map(|(_, found)| *found)
}

fn operation_names() -> impl Iterator<Item = String> {
    TOPICS.iter().flat_map(|(topic, operations)| {
        operations.iter().map(move |(name, _)| format!("{topic}.{name}"))
    })
}

/// Converts a result to `{value}` or `{error}`, so that only TypeScript makes and throws errors.
///
/// # Errors
///
/// The error of `to_js`, if it cannot convert even `{error}`.
pub fn answer<Js>(
    result: Result<Value<'_>>,
    to_js: impl Fn(Value<'_>) -> Result<Js>,
) -> Result<Js> {
    result
        .and_then(|value| to_js(record! { "value": value }))
        .or_else(|error| to_js(record! { "error": error }))
}
