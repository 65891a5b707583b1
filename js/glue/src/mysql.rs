//! MySQL's `COMPRESS()` and Vitess positions. A null argument gives null, as in SQL.

use tightwire::mysql::{self, DEFAULT_LEVEL, DecompressOptions, Entry, Flavour};
use tightwire::{DEFAULT_MAX_OUTPUT, Result};

use crate::arguments::Argument;
use crate::{Operations, Value, record};

pub const OPERATIONS: Operations = &[
    ("compress", |args| {
        unless_null(args, |data| mysql::compress(data, args.get_or("level", DEFAULT_LEVEL)?))
    }),
    ("decompress", |args| {
        unless_null(args, |blob| {
            let (max_output, strict) = (max_output(args)?, args.get_or("strict", false)?);
            mysql::decompress(blob, &DecompressOptions { max_output, strict })
        })
    }),
    ("uncompressedLength", |args| unless_null(args, mysql::uncompressed_length)),
    ("encodePosition", |args| {
        unless_null(args, |text| mysql::encode_position(text, args.get_or("compress", false)?))
    }),
    ("decodePosition", |args| {
        unless_null(args, |stored| mysql::decode_position(stored, max_output(args)?))
    }),
    ("parsePosition", |args| {
        unless_null(args, |text| {
            let position = mysql::parse_position(text)?;
            Ok(record! {
                "flavour": position.flavour.map(Flavour::as_str),
                "entries": position.entries.into_iter().map(entry).collect::<Value>(),
            })
        })
    }),
];

/// Runs `work` on the argument `input`, or gives null if that is null.
fn unless_null<'a, Input: Argument<'a>, Answer: Into<Value<'a>>>(
    args: &'a Value<'a>,
    work: impl FnOnce(Input) -> Result<Answer>,
) -> Result<Value<'a>> {
    Ok(args.get::<Option<Input>>("input")?.map(work).transpose()?.into())
}

fn max_output<'a>(args: &'a Value<'a>) -> Result<usize> {
    args.get_or("maxOutput", DEFAULT_MAX_OUTPUT)
}

fn entry<'a>(entry: Entry) -> Value<'a> {
    match entry {
        Entry::MySql56 { uuid, tag, intervals } => {
            let pairs = intervals
                .iter()
                .map(|range| Value::List(vec![(*range.start()).into(), (*range.end()).into()]));
            record! { "uuid": uuid, "tag": tag, "intervals": pairs.collect::<Value>() }
        }
        Entry::MariaDb { domain, server, sequence } => {
            record! { "domain": domain, "server": server, "sequence": sequence }
        }
        Entry::FilePos { file, offset } => record! { "file": file, "offset": offset },
    }
}
