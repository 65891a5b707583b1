//! The rules that `clickhouse.Client` follows.

mod arguments;
mod batcher;
mod params;

use alloc::borrow::ToOwned;
use alloc::string::String;

use tightwire::clickhouse::http::{
    self, Call, Endpoint, EndpointOptions, Event, HttpRequest, Input, Statement,
};
use tightwire::{Error, Result};

use self::arguments::{pairs, random};
use crate::{Operations, Value, record, state};

pub const OPERATIONS: Operations = &[
    ("isGzipFile", |args| http::is_gzip_file(args.get("name")?).map(Value::from)),
    ("Endpoint.new", |args| Ok(state::keep(new_endpoint(args)?))),
    ("Endpoint.describe", |args| state::with(args, |endpoint: &mut _| Ok(describe(endpoint)))),
    // Here alone, the argument `state` is not the call but its endpoint.
    ("Call.new", |args| state::with(args, |endpoint: &mut _| new_call(endpoint, args))),
    ("Call.nextEvent", |args| {
        state::with(args, |call: &mut Call| event(call.next_event()?, args.get("isStream")?))
    }),
    ("Call.readResult", |args| {
        let (start, length) = (args.get::<usize>("start")?, args.get("length")?);
        state::with(args, |call: &mut Call| {
            let piece = call.result().get(start..).and_then(|rest| rest.get(..length));
            Value::copy_of(piece.ok_or_else(|| Error::invalid_argument("the result has ended"))?)
        })
    }),
    ("Call.receiveHead", |args| {
        let headers = pairs(args.get("headers")?);
        receive(args, Input::Head { status: args.get("status")?, headers: &headers })
    }),
    ("Call.receiveData", |args| receive(args, Input::Data(args.get("chunk")?))),
    ("Call.receiveEnd", |args| receive(args, Input::End)),
    ("Call.receiveFailure", |args| {
        let how = args.get::<&str>("how")?.parse()?;
        receive(args, Input::Failed { how, cause: args.get("message")? })
    }),
    ("Batcher.new", batcher::new),
    ("Batcher.room", batcher::room),
    ("Batcher.nextStep", batcher::next_step),
    ("Batcher.stored", batcher::stored),
    ("Batcher.reported", |args| state::update(args, http::Batcher::reported)),
    ("Batcher.fail", batcher::fail),
    ("Call.cancel", |args| state::with(args, |call: &mut Call| Ok(call.cancel().map(request)))),
    ("Call.serverTimezone", |args| {
        state::with(args, |call: &mut Call| Ok(call.server_timezone().map(str::to_owned)))
    }),
];

fn new_endpoint<'a>(args: &'a Value<'a>) -> Result<Endpoint> {
    let defaults = EndpointOptions::default();
    Endpoint::new(&EndpointOptions {
        url: args.get("url")?,
        user: args.get("user")?,
        password: args.get("password")?,
        token: args.get("token")?,
        database: args.get("database")?,
        proxy: args.get("proxy")?,
        headers: &pairs(args.get("headers")?),
        settings: &pairs(args.get("settings")?),
        timeout_ms: args.get("timeout")?,
        retries: args.get_or("retries", defaults.retries)?,
        retry_for_ms: args.get_or("retryFor", defaults.retry_for_ms)?,
        max_output: args.get_or("maxOutput", defaults.max_output)?,
    })
}

fn describe(endpoint: &Endpoint) -> Value<'static> {
    let proxy = endpoint.proxy().map(|proxy| {
        record! { "address": proxy.address.clone(), "authorization": proxy.authorization.clone() }
    });
    record! { "address": endpoint.address().to_owned(), "proxy": proxy }
}

fn new_call<'a>(endpoint: &Endpoint, args: &'a Value<'a>) -> Result<Value<'a>> {
    let statement = Statement {
        kind: args.get::<&str>("kind")?.parse()?,
        sql: args.get("sql")?,
        settings: &pairs(args.get("settings")?),
        params: &params::read(args.get("params")?)?,
        dedup_token: args.get("dedupToken")?,
    };
    Ok(state::keep(Call::new(endpoint, &statement, random(args)?)?))
}

fn receive<'a>(args: &'a Value<'a>, input: Input<'_>) -> Result<Value<'a>> {
    state::with(args, |call: &mut Call| call.receive(input))
}

fn event(event: Event<'_>, is_stream: bool) -> Result<Value<'static>> {
    Ok(match event {
        Event::Send(next) => record! { "type": "send", "request": request(next) },
        Event::NeedData => record! { "type": "needData" },
        Event::Rows(rows) if is_stream => record! { "type": "rows", "rows": Value::copy_of(rows)? },
        Event::Rows(rows) => record! { "type": "result", "length": rows.len() },
        Event::Retry { error, delay_ms } => {
            record! { "type": "retry", "error": error, "delay": delay_ms }
        }
        Event::Done(summary) => record! {
            "type": "done",
            "attempts": summary.attempts,
            "queryId": summary.query_id,
            "writtenRows": summary.written_rows.map(|rows| rows as f64),
        },
    })
}

fn request(request: HttpRequest) -> Value<'static> {
    let header = |(name, value)| Value::from_iter::<[String; 2]>([name, value]);
    record! {
        "url": request.url,
        "headers": request.headers.into_iter().map(header).collect::<Value>(),
        "body": request.body,
        "timeout": request.timeout_ms,
    }
}
