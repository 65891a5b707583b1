//! The rules that `clickhouse.Client` follows.

use alloc::borrow::ToOwned;
use alloc::string::String;
use alloc::vec::Vec;

use tightwire::clickhouse::http::{Call, Endpoint, EndpointOptions, Request};
use tightwire::{DEFAULT_MAX_OUTPUT, Result};

use crate::{Operations, Value, record, state};

const DEFAULT_RETRIES: u32 = 3;

pub const OPERATIONS: Operations = &[
    ("describe", |args| {
        let endpoint = endpoint(args)?;
        Ok(record! {
            "address": endpoint.address().to_owned(),
            "authorization": endpoint.authorization().map(str::to_owned),
        })
    }),
    ("Call.new", |args| {
        let request = Request {
            kind: args.get::<&str>("kind")?.parse()?,
            sql: args.get("sql")?,
            settings: &pairs(args.get("settings")?),
            dedup_token: args.get("dedupToken")?,
        };
        Ok(state::keep(Call::new(&endpoint(args)?, &request)?))
    }),
    ("Call.needsVersion", |args| state::with(args, |call: &mut Call| Ok(call.needs_version()))),
    ("Call.negotiate", |args| {
        state::with(args, |call: &mut Call| call.negotiate(args.get("version")?))
    }),
    ("Call.url", |args| state::with(args, |call: &mut Call| Ok(call.url().to_owned()))),
    ("Call.begin", |args| {
        let (status, headers) = (args.get("status")?, pairs(args.get("headers")?));
        state::update(args, |call: &mut Call| call.begin(status, &headers))
    }),
    ("Call.feed", |args| state::with(args, |call: &mut Call| call.feed(args.get("chunk")?))),
    ("Call.read", |args| state::with(args, |call: &mut Call| Value::copy_of(call.read()))),
    ("Call.wantsMore", |args| state::with(args, |call: &mut Call| Ok(call.wants_more()))),
    ("Call.end", |args| state::update(args, Call::end)),
    ("Call.interrupt", |args| {
        let (how, cause) = (args.get::<&str>("how")?.parse()?, args.get("cause")?);
        state::update(args, |call: &mut Call| call.interrupt(how, cause))
    }),
    ("Call.verdict", |args| state::with(args, |call: &mut Call| call.verdict(args.get("jitter")?))),
    ("Call.attempts", |args| state::with(args, |call: &mut Call| Ok(call.attempts()))),
];

fn endpoint<'a>(args: &'a Value<'a>) -> Result<Endpoint> {
    Endpoint::new(&EndpointOptions {
        url: args.get("url")?,
        user: args.get("user")?,
        password: args.get("password")?,
        database: args.get("database")?,
        retries: args.get_or("retries", DEFAULT_RETRIES)?,
        max_output: args.get_or("maxOutput", DEFAULT_MAX_OUTPUT)?,
    })
}

/// Names and values come in turn, in one list.
fn pairs(flat: Vec<&str>) -> Vec<(String, String)> {
    flat.chunks_exact(2).map(|pair| (pair[0].into(), pair[1].into())).collect()
}
