//! The inspector, and the calls that take a large body, a part or a search piece by piece.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::mem;
use core::ops::{ControlFlow, Range};

use tightwire::clickhouse::FlipSearch;
use tightwire::inspect::{
    DEFAULT_MAX_NODES, FileOptions, Inspection, Interface, Options, PartCheck, PartFile, RowOptions,
};
use tightwire::{DEFAULT_MAX_OUTPUT, Error, ErrorCode, Result, buffer};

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
        let inspection = examine(args.get::<&[u8]>("data")?.into(), args)?;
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
            session.inspection = Some(examine(mem::take(&mut session.input).into(), args)?);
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
    ("Session.unsearched", |args| {
        let place = |block: Range<usize>| record! { "start": block.start, "end": block.end };
        examined(args, |found| Ok(found.unsearched_blocks().into_iter().map(place).collect()))
    }),
    ("Session.repair", |args| {
        examined(args, |found| {
            let repair = found.repair()?;
            let outcome = Value::json(&repair)?;
            Ok(record! { "bytes": repair.bytes, "outcome": outcome })
        })
    }),
    ("search", |args| {
        let search = FlipSearch::new(args.get("block")?);
        let position = search.run(range(args)?).map(|flip| flip.byte * 8 + usize::from(flip.bit));
        Ok(record! { "steps": search.steps(), "position": position })
    }),
    ("Part.new", |args| {
        let mut listing = Vec::new();
        for file in args.get::<&[Value]>("files")? {
            listing
                .push(PartFile { path: file.get::<&str>("path")?.into(), size: file.get("size")? });
        }
        Ok(state::keep(PartCheck::new(listing, &options(args)?)))
    }),
    ("Part.wanted", |args| {
        state::with(args, |check: &mut PartCheck| {
            let (done, total) = check.progress();
            Ok(check.wanted().map(|piece| {
                record! {
                    "file": piece.file,
                    "offset": piece.offset as f64,
                    "length": piece.len,
                    "done": done as f64,
                    "total": total as f64,
                }
            }))
        })
    }),
    // With `stopsAtSearch`, a piece that needs a deep search is not taken, and the answer is false.
    ("Part.feed", |args| {
        let (found, stop) = (Searched::read(args)?, |_| ControlFlow::Break(()));
        let mut options = file_options(args, &found)?;
        if args.get_or("stopsAtSearch", false)? {
            options.on_progress = Some(&stop);
        }
        let bytes = args.get("bytes")?;
        state::with(args, |check: &mut PartCheck| match check.feed(bytes, &options) {
            Err(error) if error.code() == ErrorCode::Cancelled => Ok(false),
            outcome => outcome.map(|()| true),
        })
    }),
    ("Part.fail", |args| {
        let why = args.get("why")?;
        state::update(args, |check: &mut PartCheck| check.fail(why))
    }),
    ("Part.report", |args| {
        state::with(args, |check: &mut PartCheck| Ok(check.report()?.to_json()))
    }),
];

fn examine<'a, 'input>(
    input: Cow<'input, [u8]>,
    args: &'a Value<'a>,
) -> Result<Inspection<'input>> {
    let (options, rows, found) = (options(args)?, row_options(args)?, Searched::read(args)?);
    let mut inspection =
        Inspection::with_file(input, &options, &rows, &file_options(args, &found)?)?;
    if let Some(value) = args.get("value")? {
        inspection.select(value)?;
    }
    Ok(inspection)
}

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

/// What came of the searches that JavaScript has run itself, to show their progress.
struct Searched {
    bits: Vec<u64>,
    blocks: Vec<u64>,
}

impl Searched {
    fn read<'a>(args: &'a Value<'a>) -> Result<Self> {
        let list = |name| args.get_or(name, Vec::new());
        Ok(Self { bits: list("suspectedBits")?, blocks: list("searchedBlocks")? })
    }
}

fn file_options<'a: 'b, 'b>(args: &'a Value<'a>, found: &'b Searched) -> Result<FileOptions<'b>> {
    Ok(FileOptions {
        name: args.get("name")?,
        deep: args.get_or("deep", false)?,
        on_progress: None,
        suspected_bits: &found.bits,
        searched_blocks: &found.blocks,
        interface: if args.get_or("isPage", false)? {
            Interface::Page
        } else {
            Interface::JavaScript
        },
    })
}
