//! MySQL's `COMPRESS()` and Vitess positions. A null argument gives null, as in SQL.

use tightwire::mysql::{self, DEFAULT_LEVEL, DecompressOptions, Entry, Flavour};
use tightwire::{DEFAULT_MAX_OUTPUT, Result};

use crate::{Value, record, unknown_call};

pub fn call<'a>(name: &str, args: &'a Value<'a>) -> Result<Value<'a>> {
    if args.get::<Option<&Value>>("input")?.is_none() {
        return Ok(Value::Null);
    }
    let max_output = args.get_or("maxOutput", DEFAULT_MAX_OUTPUT)?;
    Ok(match name {
        "compress" => {
            mysql::compress(args.get("input")?, args.get_or("level", DEFAULT_LEVEL)?)?.into()
        }
        "decompress" => {
            let options = DecompressOptions { max_output, strict: args.get_or("strict", false)? };
            mysql::decompress(args.get("input")?, &options)?.into()
        }
        "uncompressedLength" => mysql::uncompressed_length(args.get("input")?)?.into(),
        "encodePosition" => {
            mysql::encode_position(args.get("input")?, args.get_or("compress", false)?)?.into()
        }
        "decodePosition" => mysql::decode_position(args.get("input")?, max_output)?.into(),
        "parsePosition" => {
            let position = mysql::parse_position(args.get("input")?)?;
            record! {
                "flavour": position.flavour.map(Flavour::as_str),
                "entries": position.entries.into_iter().map(entry).collect::<Value>(),
            }
        }
        _ => return Err(unknown_call(name)),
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
