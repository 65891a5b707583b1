//! A VGTID as JSON: a list of shards, alone or anywhere inside a document.

use alloc::string::String;
use alloc::vec::Vec;

use serde_json::{Deserializer, Value};

use super::shard::{Shard, Shards, corrupt, truncated};
use crate::Result;

/// Whether JSON that may hold a VGTID starts here: an object, a list of objects, or a string with
/// quotes in it, as in a log's `msg="..."`. A log's own brackets and quotes do not count.
pub(super) fn starts_at(text: &str, at: usize) -> bool {
    let opens_object = |bytes: &[u8]| {
        bytes.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
    };
    match text.as_bytes().split_at(at) {
        ([] | [.., b'='], [b'"', rest @ ..]) => {
            memchr::memchr(b'"', rest).is_some_and(|quote| rest[..quote].ends_with(b"\\"))
        }
        (_, [b'[', rest @ ..]) => opens_object(rest.trim_ascii_start()),
        (_, rest) => opens_object(rest),
    }
}

/// Reads the document at `at`, and returns where it ends. Its VGTIDs are added to `found`, and
/// its other strings, which may hold more, to `strings`.
pub(super) fn read(
    text: &str,
    at: usize,
    found: &mut Vec<Shards>,
    strings: &mut Vec<String>,
) -> Result<usize> {
    let mut documents = Deserializer::from_str(&text[at..]).into_iter();
    match documents.next() {
        Some(Ok(document)) => visit(document, found, strings)?,
        Some(Err(error)) if !error.is_eof() => {
            return Err(corrupt(format_args!("the JSON is not valid: {error}")).at(at as u64));
        }
        _ => return Err(truncated(text)),
    }
    Ok(at + documents.byte_offset())
}

/// The recursion ends, because serde_json refuses a document that is over 128 levels deep.
fn visit(value: Value, found: &mut Vec<Shards>, strings: &mut Vec<String>) -> Result<()> {
    match value {
        Value::Array(items) if items.iter().any(is_shard) => {
            found.push(items.iter().map(shard).collect::<Result<_>>()?);
        }
        Value::Array(items) => {
            items.into_iter().try_for_each(|item| visit(item, found, strings))?;
        }
        Value::Object(fields) => {
            fields.into_iter().try_for_each(|(_, field)| visit(field, found, strings))?;
        }
        Value::String(string) => strings.push(string),
        _ => {}
    }
    Ok(())
}

/// A VStream's events may have a keyspace and a gtid of their own, but they also have a type.
fn is_shard(value: &Value) -> bool {
    let has = |name| value.get(name).is_some();
    (has("keyspace") || (has("gtid") && value["gtid"] == "current")) && !has("type")
}

fn shard(value: &Value) -> Result<Shard> {
    let fields = value.as_object().ok_or_else(|| corrupt("expected each shard to be an object"))?;
    let mut shard = Shard::default();
    let mut other_fields = Vec::new();
    for (name, value) in fields {
        match (shard.field(name), value) {
            (Some(field), Value::String(text)) => field.clone_from(text),
            (Some(_), Value::Null) => {}
            (Some(_), _) => return Err(corrupt(format_args!("expected {name} to be a string"))),
            (None, _) => other_fields.push(name),
        }
    }
    other_fields.into_iter().try_for_each(|name| shard.allow_other_field(name))?;
    Ok(shard)
}
