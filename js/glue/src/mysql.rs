//! MySQL's `COMPRESS()`, Vitess positions and GTID sets. A null argument gives null, as in SQL.

use alloc::string::ToString;
use alloc::vec::Vec;

use tightwire::mysql::{self, DEFAULT_LEVEL, DecompressOptions, Entry, Flavour, GtidSet, Position};
use tightwire::{DEFAULT_MAX_OUTPUT, Error, Result};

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
        unless_null(args, |input: &Value<'_>| {
            Ok(position(match input {
                Value::Bytes(bytes) => {
                    mysql::read_position(bytes, flavour(args)?, DEFAULT_MAX_OUTPUT)?
                }
                _ => mysql::parse_position_as(args.get("input")?, flavour(args)?)?,
            }))
        })
    }),
    ("parseVgtid", |args| {
        unless_null(args, |text| {
            let shards = mysql::parse_vgtid(text)?.into_iter().map(|it| {
                record! {
                    "keyspace": it.keyspace,
                    "shard": it.shard,
                    "position": it.position.map(position),
                }
            });
            Ok(shards.collect::<Value>())
        })
    }),
    // JavaScript holds a set as its canonical text, so there is no native state to free.
    ("readSet", |args| {
        Ok(set(&match args.get::<&Value<'_>>("input")? {
            Value::Text(text) => GtidSet::parse(text, flavour(args)?)?,
            Value::Bytes(bytes) => GtidSet::read(bytes, flavour(args)?, DEFAULT_MAX_OUTPUT)?,
            position => GtidSet::try_from(&read_position(position)?)?,
        }))
    }),
    ("setFromBytes", |args| Ok(set(&GtidSet::from_bytes(args.get("input")?)?))),
    ("setToBytes", |args| Ok(operand(args, "set")?.to_bytes()?.into())),
    // A count may not fit 64 bits, so it crosses as text.
    ("count", |args| Ok(operand(args, "set")?.count()?.to_string().into())),
    ("contains", |args| Ok(operand(args, "set")?.contains(&operand(args, "other")?)?.into())),
    ("equals", |args| Ok((operand(args, "set")? == operand(args, "other")?).into())),
    ("union", |args| combine(args, GtidSet::union)),
    ("intersect", |args| combine(args, GtidSet::intersection)),
    ("subtract", |args| combine(args, GtidSet::difference)),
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

fn flavour<'a>(record: &'a Value<'a>) -> Result<Option<Flavour>> {
    record.get::<Option<&str>>("flavour")?.map(str::parse).transpose()
}

fn operand<'a>(args: &'a Value<'a>, name: &str) -> Result<GtidSet> {
    args.get::<&str>(name)?.parse()
}

fn combine<'a>(
    args: &'a Value<'a>,
    operation: fn(&GtidSet, &GtidSet) -> Result<GtidSet>,
) -> Result<Value<'a>> {
    Ok(set(&operation(&operand(args, "set")?, &operand(args, "other")?)?))
}

fn set<'a>(set: &GtidSet) -> Value<'a> {
    record! {
        "flavour": set.flavour().map(Flavour::as_str),
        "text": set.to_string(),
        "positionText": set.position_text(),
        "hasTags": set.has_tags(),
    }
}

fn position<'a>(position: Position) -> Value<'a> {
    record! {
        "flavour": position.flavour.map(Flavour::as_str),
        "entries": position.entries.into_iter().map(entry).collect::<Value>(),
    }
}

fn read_position<'a>(position: &'a Value<'a>) -> Result<Position> {
    let flavour = flavour(position)?;
    let entries = position.get::<&[Value<'_>]>("entries")?.iter();
    let entries = entries.map(|entry| read_entry(flavour, entry)).collect::<Result<_>>()?;
    Ok(Position { flavour, entries })
}

fn read_entry<'a>(flavour: Option<Flavour>, entry: &'a Value<'a>) -> Result<Entry> {
    let interval = |pair: Vec<u64>| match pair[..] {
        [first, last] => Ok(first..=last),
        _ => Err(Error::invalid_argument("an interval must be [first, last]")),
    };
    Ok(match flavour {
        Some(Flavour::MySql56) => {
            let pairs: Vec<Vec<u64>> = entry.get("intervals")?;
            Entry::MySql56 {
                uuid: entry.get::<&str>("uuid")?.into(),
                tag: entry.get::<Option<&str>>("tag")?.map(Into::into),
                intervals: pairs.into_iter().map(interval).collect::<Result<_>>()?,
            }
        }
        Some(Flavour::MariaDb) => Entry::MariaDb {
            domain: entry.get("domain")?,
            server: entry.get("server")?,
            sequence: entry.get("sequence")?,
        },
        Some(Flavour::FilePos) => {
            Entry::FilePos { file: entry.get::<&str>("file")?.into(), offset: entry.get("offset")? }
        }
        None => return Err(Error::invalid_argument("a position with entries needs a flavour")),
    })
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
