//! The inspector, and the calls with which its page reads a large body piece by piece.

use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use tightwire::inspect::{DEFAULT_MAX_NODES, Inspection, Options, RowOptions};
use tightwire::{DEFAULT_MAX_OUTPUT, Error, Result, buffer};

use crate::{Operations, Value, record, state};

/// Takes an input in chunks, so that it is in memory once, and then holds its inspection.
#[derive(Default)]
struct Session {
    input: Vec<u8>,
    inspection: Option<Inspection<'static>>,
}

pub const OPERATIONS: Operations = &[
    ("inspect", |args| {
        let options = options(args)?;
        let mut inspection = Inspection::with_rows(
            args.get::<&[u8]>("data")?.into(),
            &options,
            &row_options(args)?,
        )?;
        if let Some(value) = args.get("value")? {
            inspection.select(value)?;
        }
        Ok(inspection.report(options.max_nodes).to_json().into())
    }),
    ("Session.new", |args| {
        let (mut session, size) = (Session::default(), args.get::<u64>("size")?);
        Inspection::check_len(size)?;
        buffer::reserve(&mut session.input, size as usize)?;
        Ok(state::keep(session))
    }),
    ("Session.append", |args| {
        state::with(args, |session: &mut Session| {
            buffer::extend(&mut session.input, args.get("chunk")?)
        })
    }),
    ("Session.examine", |args| {
        state::with(args, |session: &mut Session| {
            let input = mem::take(&mut session.input).into();
            session.inspection =
                Some(Inspection::with_rows(input, &options(args)?, &row_options(args)?)?);
            Ok(())
        })
    }),
    ("Session.select", |args| {
        state::with(args, |session: &mut Session| {
            session.inspection.as_mut().ok_or_else(unexamined)?.select(args.get("value")?)
        })
    }),
    ("Session.report", |args| {
        examined(args, |found| Ok(found.report(options(args)?.max_nodes).to_json().into()))
    }),
    ("Session.nodes", |args| examined(args, |found| Value::json(&found.nodes(range(args)?)))),
    ("Session.bars", |args| examined(args, |found| Value::json(&found.bars(args.get("count")?)))),
    ("Session.rows", |args| {
        examined(args, |found| Value::json(&found.rows_from(args.get("row")?)?))
    }),
    ("Session.partAt", |args| {
        examined(args, |found| Ok(found.part_at(args.get("offset")?).into()))
    }),
    ("Session.bytes", |args| {
        examined(args, |found| Value::copy_of(found.body().get(range(args)?).unwrap_or_default()))
    }),
    ("Session.content", |args| {
        examined(args, |found| {
            let mut bytes = Vec::new();
            let next = found.read_content(args.get("cursor")?, &mut bytes)?;
            Ok(record! { "bytes": bytes, "next": next })
        })
    }),
];

/// Calls `question` with the inspection that a session holds.
fn examined<'a>(
    args: &'a Value<'a>,
    question: impl FnOnce(&Inspection<'_>) -> Result<Value<'a>>,
) -> Result<Value<'a>> {
    state::with(args, |session: &mut Session| {
        question(session.inspection.as_ref().ok_or_else(unexamined)?)
    })
}

fn unexamined() -> Error {
    Error::invalid_argument("nothing has been examined")
}

fn range<'a>(args: &'a Value<'a>) -> Result<Range<usize>> {
    Ok(args.get("start")?..args.get("end")?)
}

fn options<'a>(args: &'a Value<'a>) -> Result<Options> {
    Ok(Options {
        spelling: args.get::<Option<&str>>("spelling")?.map(str::parse).transpose()?,
        max_output: args.get_or("maxOutput", DEFAULT_MAX_OUTPUT)?,
        max_nodes: args.get_or("maxNodes", DEFAULT_MAX_NODES)?,
        reader_version: args.get("readerVersion")?,
    })
}

fn row_options<'a>(args: &'a Value<'a>) -> Result<RowOptions<'a>> {
    Ok(RowOptions { structure: args.get("structure")?, row: args.get("row")? })
}
