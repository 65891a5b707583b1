//! The inspector, and the calls with which its page reads a large body piece by piece.

use alloc::vec::Vec;
use core::mem;

use tightwire::inspect::{DEFAULT_MAX_NODES, Inspection, Options, inspect};
use tightwire::{DEFAULT_MAX_OUTPUT, Error, Result, buffer};

use crate::{Value, record, state, unknown_call};

/// Takes an input in chunks, so that it is in memory once, and then holds its inspection.
#[derive(Default)]
struct Session {
    input: Vec<u8>,
    inspection: Option<Inspection<'static>>,
}

pub fn call<'a>(name: &str, args: &'a Value<'a>) -> Result<Value<'a>> {
    match name {
        "inspect" => Ok(inspect(args.get("data")?, &options(args)?)?.to_json().into()),
        "Session.new" => {
            let (mut session, size) = (Session::default(), args.get::<u64>("size")?);
            Inspection::check_len(size)?;
            buffer::reserve(&mut session.input, size as usize)?;
            Ok(state::keep(session))
        }
        "Session.append" => state::with(args, |session: &mut Session| {
            buffer::extend(&mut session.input, args.get("chunk")?).map(Value::from)
        }),
        "Session.examine" => state::with(args, |session: &mut Session| {
            let input = mem::take(&mut session.input).into();
            session.inspection = Some(Inspection::new(input, &options(args)?)?);
            Ok(Value::Null)
        }),
        _ => state::with(args, |session: &mut Session| match &session.inspection {
            Some(inspection) => query(inspection, name, args),
            None => Err(Error::invalid_argument("nothing has been examined")),
        }),
    }
}

fn query<'a>(inspection: &Inspection<'_>, name: &str, args: &'a Value<'a>) -> Result<Value<'a>> {
    let range = || Ok::<_, Error>(args.get::<usize>("start")?..args.get("end")?);
    match name {
        "Session.report" => Ok(inspection.report(options(args)?.max_nodes).to_json().into()),
        "Session.nodes" => Value::json(&inspection.nodes(range()?)),
        "Session.bars" => Value::json(&inspection.bars(args.get("count")?)),
        "Session.partAt" => Ok(inspection.part_at(args.get("offset")?).into()),
        "Session.bytes" => Value::copy_of(inspection.body().get(range()?).unwrap_or_default()),
        "Session.content" => {
            let mut bytes = Vec::new();
            let next = inspection.read_content(args.get("cursor")?, &mut bytes)?;
            Ok(record! { "bytes": bytes, "next": next })
        }
        _ => Err(unknown_call(name)),
    }
}

fn options<'a>(args: &'a Value<'a>) -> Result<Options> {
    Ok(Options {
        spelling: args.get::<Option<&str>>("spelling")?.map(str::parse).transpose()?,
        max_output: args.get_or("maxOutput", DEFAULT_MAX_OUTPUT)?,
        max_nodes: args.get_or("maxNodes", DEFAULT_MAX_NODES)?,
        reader_version: args.get("readerVersion")?,
    })
}
