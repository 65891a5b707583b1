//! The rules that `clickhouse.Client` follows.

use alloc::borrow::ToOwned;
use alloc::string::String;
use alloc::vec::Vec;

use tightwire::clickhouse::http::{Call, Endpoint, EndpointOptions, Request};
use tightwire::{DEFAULT_MAX_OUTPUT, Result};

use crate::{Value, record, state, unknown_call};

const DEFAULT_RETRIES: u32 = 3;

pub fn call<'a>(name: &str, args: &'a Value<'a>) -> Result<Value<'a>> {
    match name {
        "describe" => {
            let endpoint = endpoint(args)?;
            Ok(record! {
                "address": endpoint.address().to_owned(),
                "authorization": endpoint.authorization().map(str::to_owned),
            })
        }
        "Call.new" => {
            let request = Request {
                kind: args.get::<&str>("kind")?.parse()?,
                sql: args.get("sql")?,
                settings: &pairs(args.get("settings")?),
                dedup_token: args.get("dedupToken")?,
            };
            Ok(state::keep(Call::new(&endpoint(args)?, &request)?))
        }
        _ => state::with(args, |call: &mut Call| method(call, name, args)),
    }
}

fn method<'a>(call: &mut Call, name: &str, args: &'a Value<'a>) -> Result<Value<'a>> {
    match name {
        "Call.needsVersion" => return Ok(call.needs_version().into()),
        "Call.url" => return Ok(call.url().to_owned().into()),
        "Call.attempts" => return Ok(call.attempts().into()),
        "Call.read" => return Value::copy_of(call.read()),
        "Call.wantsMore" => return Ok(call.wants_more().into()),
        "Call.verdict" => return Ok(call.verdict(args.get("jitter")?)?.into()),
        "Call.negotiate" => call.negotiate(args.get("version")?)?,
        "Call.begin" => call.begin(args.get("status")?, &pairs(args.get("headers")?)),
        "Call.feed" => call.feed(args.get("chunk")?)?,
        "Call.end" => call.end(),
        "Call.interrupt" => call.interrupt(args.get::<&str>("how")?.parse()?, args.get("cause")?),
        _ => return Err(unknown_call(name)),
    }
    Ok(Value::Null)
}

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
