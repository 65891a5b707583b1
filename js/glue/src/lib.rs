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
mod state;
mod value;
mod vtp;

use tightwire::{Error, Result};

pub use value::{MAX_DEPTH, Value, Writer};

/// Runs the call `topic.name` on the record `args`.
pub fn call<'a>(name: &str, args: &'a Value<'a>) -> Result<Value<'a>> {
    match name.split_once('.') {
        Some(("clickhouse", name)) => clickhouse::call(name, args),
        Some(("inspect", name)) => inspect::call(name, args),
        Some(("mysql", name)) => mysql::call(name, args),
        Some(("http", name)) => http::call(name, args),
        Some(("vtp", name)) => vtp::call(name, args),
        Some(("state", "free")) => state::free(args),
        Some(("package", "version")) => Ok(env!("CARGO_PKG_VERSION").into()),
        _ => Err(unknown_call(name)),
    }
}

/// Gives `{value}` or `{error}` to the host, so that only TypeScript makes and throws errors.
pub fn answer<Js>(
    result: Result<Value<'_>>,
    to_js: impl Fn(Value<'_>) -> Result<Js>,
) -> Result<Js> {
    result
        .and_then(|value| to_js(record! { "value": value }))
        .or_else(|error| to_js(record! { "error": error }))
}

fn unknown_call(name: &str) -> Error {
    Error::invalid_argument(format_args!("the backend has no call named {name}"))
}
