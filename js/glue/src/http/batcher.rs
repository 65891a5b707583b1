//! When an inserter sends a batch.

use tightwire::Result;
use tightwire::clickhouse::http::{BatchOptions, Batcher, Cause, Endpoint, Loss, Step};

use super::arguments::{pairs, random};
use crate::{Value, record, state};

/// The argument `state` is the endpoint.
pub fn new<'a>(args: &'a Value<'a>) -> Result<Value<'a>> {
    let defaults = BatchOptions::default();
    let max_age_ms = args.get::<Option<u32>>("maxAge")?.or(defaults.max_age_ms);
    let options = BatchOptions {
        max_rows: args.get_or("maxRows", defaults.max_rows)?,
        max_bytes: args.get_or("maxBytes", defaults.max_bytes)?,
        max_age_ms: if args.get("hasMaxAge")? { max_age_ms } else { None },
        dedup: args.get_or("dedup", defaults.dedup)?,
        settings: &pairs(args.get("settings")?),
    };
    state::with(args, |endpoint: &mut Endpoint| Ok(state::keep(Batcher::new(endpoint, &options)?)))
}

pub fn room<'a>(args: &'a Value<'a>) -> Result<Value<'a>> {
    state::with(args, |batcher: &mut Batcher| {
        Ok(batcher.room()?.map(|room| record! { "rows": room.rows, "bytes": room.bytes }))
    })
}

/// Catches up on the filling batch, and then asks what to do.
pub fn next_step<'a>(args: &'a Value<'a>) -> Result<Value<'a>> {
    state::with(args, |batcher: &mut Batcher| {
        batcher.filled(args.get("rows")?, args.get("bytes")?, args.get("firstRowAt")?);
        if args.get("isFlushed")? {
            batcher.flush();
        }
        Ok(match batcher.next_step(args.get("now")?, random(args)?) {
            Step::Send(shipment) => {
                let settings =
                    shipment.settings.into_iter().map(|(name, value)| (name.into(), value.into()));
                record! {
                    "type": "send",
                    "dedupToken": shipment.dedup_token,
                    "settings": Value::Record(settings.collect()),
                }
            }
            Step::Wait { ms } => record! { "type": "wait", "delay": ms },
            Step::Stop => record! { "type": "wait", "delay": () },
        })
    })
}

pub fn stored<'a>(args: &'a Value<'a>) -> Result<Value<'a>> {
    state::with(args, |batcher: &mut Batcher| {
        batcher.stored(args.get("writtenRows")?, args.get("attempts")?)
    })
}

pub fn fail<'a>(args: &'a Value<'a>) -> Result<Value<'a>> {
    state::with(args, |batcher: &mut Batcher| {
        let cause =
            if args.get("isPosted")? { Cause::of(args.get("code")?) } else { Cause::NotSent };
        Ok(match batcher.fail(cause) {
            Loss::Unsent => "unsent",
            Loss::InDoubt => "inDoubt",
            Loss::Stored => "stored",
        })
    })
}
