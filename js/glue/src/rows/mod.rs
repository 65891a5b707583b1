//! Rows. JavaScript converts its values a column at a time, so only whole buffers cross.

mod buffers;
mod format;
mod read;
mod texts;
mod types;
mod values;
mod write;

use tightwire::DEFAULT_MAX_OUTPUT;
use tightwire::clickhouse::rows::{READ_PARAMETERS, SERVER_ZONE_QUERY, Table, Type};

use self::read::Reader;
use crate::{Operations, Value, record, state};

pub const OPERATIONS: Operations = &[
    ("queries", |_| {
        Ok(record! { "serverZone": SERVER_ZONE_QUERY, "readParameters": pairs(READ_PARAMETERS) })
    }),
    ("describeQuery", |args| Ok(Table::describe_query(args.get("table")?)?.into())),
    ("parseType", |args| Ok(types::to_value(&Type::parse(args.get("type")?)?))),
    ("dynamicType", types::dynamic_type),
    ("encodeValue", values::encode_value),
    ("encodeTexts", values::encode_texts),
    ("misfit", values::misfit),
    ("Table.new", |args| Ok(state::keep(write::table(args)?))),
    ("Table.describe", |args| state::with(args, |table: &mut Table| Ok(write::describe(table)))),
    ("Table.badRow", |args| state::with(args, |table: &mut Table| write::bad_row(table, args))),
    ("Table.checkUnchanged", |args| {
        state::with(args, |table: &mut Table| table.check_unchanged(args.get("description")?))
    }),
    ("Table.write", |args| state::with(args, |table: &mut Table| write::native(table, args))),
    ("format", format::describe),
    ("frame", format::frame),
    ("NativeReader.new", |args| {
        Ok(state::keep(Reader::new(args.get_or("maxOutput", DEFAULT_MAX_OUTPUT)?)))
    }),
    ("NativeReader.push", |args| {
        let chunk = args.get("chunk")?;
        state::update(args, |reader: &mut Reader| reader.native.push(chunk))
    }),
    ("NativeReader.end", |args| state::update(args, |reader: &mut Reader| reader.native.end())),
    ("NativeReader.nextBlock", |args| state::with(args, |reader: &mut Reader| reader.next_block())),
    ("NativeReader.takeColumn", |args| {
        let (index, is_exact) = (args.get("index")?, args.get("exact")?);
        state::with(args, |reader: &mut Reader| reader.take_column(index, is_exact))
    }),
];

fn pairs(settings: &[(&'static str, &'static str)]) -> Value<'static> {
    Value::Record(settings.iter().map(|&(name, value)| (name.into(), value.into())).collect())
}
