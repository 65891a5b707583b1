//! Venice's `vtp` header.

mod report;

use alloc::vec::Vec;

use tightwire::vtp::{
    self, Audit, AuditOptions, DEFAULT_MAX_LISTED, DumpAudit, Envelope, Header, Mode, Record,
    SchemaCache,
};
use tightwire::{Error, Result};

use crate::{Operations, Value, record, state};

pub const OPERATIONS: Operations = &[
    ("peek", |args| vtp::peek(args.get("key")?, args.get("value")?).map(envelope)),
    ("parseMode", |args| Ok(mode(args)?.as_str().into())),
    ("modeFromSetting", |args| {
        let (mode, warning) = Mode::from_setting(args.get("setting")?);
        Ok(record! { "mode": mode.as_str(), "warning": warning })
    }),
    ("shouldAttach", |args| {
        let (segment, sequence) = (args.get("segment")?, args.get("sequence")?);
        Ok(vtp::should_attach(mode(args)?, segment, sequence, args.get("isHeartbeat")?).into())
    }),
    ("getsHeader", |args| {
        let (key, value) = (args.get("key")?, args.get("value")?);
        Ok(vtp::headers_for(mode(args)?, key, value, args.get("schema")?)?.is_some().into())
    }),
    ("SchemaCache.new", |args| {
        let known = args.get::<Vec<&Value>>("known")?.into_iter().map(|known| {
            let schema = known.get::<Option<&[u8]>>("schema")?;
            Ok((known.get("version")?, schema.map(<[u8]>::to_vec)))
        });
        Ok(state::keep(SchemaCache::with_schemas(known.collect::<Result<Vec<_>>>()?)))
    }),
    ("SchemaCache.resolve", |args| {
        state::with(args, |cache: &mut SchemaCache| {
            let found = cache.resolve(args.get("key")?, args.get("value")?, &headers(args)?)?;
            let (status, version, warning) = (found.status.as_str(), found.version, found.warning);
            Ok(record! { "status": status, "version": version, "warning": warning })
        })
    }),
    ("SchemaCache.schema", |args| {
        state::with(args, |cache: &mut SchemaCache| Ok(cache.schema(args.get("version")?).cloned()))
    }),
    ("SchemaCache.forget", |args| {
        state::with(args, |cache: &mut SchemaCache| Ok(cache.forget(args.get("version")?)))
    }),
    ("Audit.new", |args| Ok(state::keep(Some(Audit::new(&audit_options(args)?)?)))),
    ("Audit.push", |args| {
        state::with(args, |audit: &mut Option<Audit>| {
            let (key, value) = (args.get("key")?, args.get("value")?);
            let (topic, headers) = (args.get_or("topic", "")?, &headers(args)?);
            let (partition, offset) = (args.get_or("partition", 0)?, args.get("offset")?);
            let record = Record { topic, partition, offset, key, value, headers };
            audit.as_mut().ok_or_else(finished)?.push(&record)
        })
    }),
    ("Audit.finish", |args| {
        state::with(args, |audit: &mut Option<Audit>| {
            Ok(report::to_value(audit.take().ok_or_else(finished)?.finish()))
        })
    }),
    ("DumpAudit.new", |args| Ok(state::keep(Some(DumpAudit::new(&audit_options(args)?)?)))),
    ("DumpAudit.push", |args| {
        state::with(args, |audit: &mut Option<DumpAudit>| {
            audit.as_mut().ok_or_else(finished)?.feed(args.get("chunk")?)
        })
    }),
    ("DumpAudit.finish", |args| {
        state::with(args, |audit: &mut Option<DumpAudit>| {
            Ok(report::to_value(audit.take().ok_or_else(finished)?.finish()?))
        })
    }),
];

fn mode<'a>(args: &'a Value<'a>) -> Result<Mode> {
    args.get::<&str>("mode")?.parse()
}

fn envelope<'a>(found: Envelope) -> Value<'a> {
    record! {
        "version": found.version,
        "messageType": found.message_type,
        "controlType": found.control_type,
        "guid": found.guid.to_vec(),
        "segment": found.segment,
        "sequence": found.sequence,
        "timestamp": found.timestamp,
        "isHeartbeat": found.is_heartbeat,
        "isDolStamp": found.is_dol_stamp,
    }
}

/// The `vtp` headers in `schemas`, and those in `others`, which only the audit needs.
fn headers<'a>(args: &'a Value<'a>) -> Result<Vec<Header<'a>>> {
    let schemas = args.get::<Vec<_>>("schemas")?.into_iter().map(|value| Ok(Header::vtp(value)));
    let others = args
        .get_or::<&[Value]>("others", &[])?
        .iter()
        .map(|other| Ok(Header { name: other.get("name")?, value: other.get("value")? }));
    schemas.chain(others).collect()
}

fn audit_options<'a>(args: &'a Value<'a>) -> Result<AuditOptions> {
    Ok(AuditOptions {
        reader_version: args.get("readerVersion")?,
        max_listed: args.get_or("maxListed", DEFAULT_MAX_LISTED)?,
    })
}

fn finished() -> Error {
    Error::invalid_argument("this audit is finished")
}
