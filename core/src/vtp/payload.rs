//! The rest of a `KafkaMessageEnvelope`: its payload and its leader metadata, in versions 1 to 14.
//!
//! Routing a record needs only the leading fields. The inspector reads on, so that it can show
//! the whole record and notice one that is cut short.

use core::ops::RangeInclusive;

use super::envelope::{Branch, CONTROL_TYPES, read_leading_fields};
use super::field::{Field, FieldReader, corrupt, names};
use crate::Result;

/// How much of a value was checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Whole,
    /// The version is too new, so the layout is known only up to this offset.
    UpTo(usize),
}

/// The Avro types that the envelope uses.
#[derive(Clone, Copy)]
enum Avro {
    /// An `int`, with the names of its values from 0 up if it stands for an enum.
    Int(&'static [&'static str]),
    Long,
    Boolean,
    /// `bytes` or `string`, which are encoded alike.
    Bytes,
    Array(&'static Avro),
    /// A map from strings to strings.
    Map,
    /// A union of null and another type.
    Optional(&'static Avro),
    Record(Layout),
}

/// The fields of a record in order, each with the versions that have it.
type Layout = &'static [(&'static str, RangeInclusive<u8>, Avro)];

use Avro::{Array, Boolean, Bytes, Int, Long, Map, Optional, Record};

/// The payload of each message type. `GLOBAL_RT_DIV` is the last, and is a put too.
const BRANCHES: [Branch; 5] =
    [Branch::Put, Branch::Delete, Branch::ControlMessage, Branch::Update, Branch::Put];

const PUT: Layout = &[
    ("schema id", 1..=8, Int(&[])),
    (names::PUT_VALUE, 1..=14, Bytes),
    ("schema id", 9..=14, Int(&[])),
    ("replication metadata version", 9..=14, Int(&[])),
    ("replication metadata", 9..=14, Bytes),
];
const UPDATE: Layout = &[
    ("schema id", 7..=14, Int(&[])),
    ("update schema id", 7..=14, Int(&[])),
    (names::UPDATE_VALUE, 7..=14, Bytes),
];
const DELETE: Layout = &[
    ("schema id", 9..=14, Int(&[])),
    ("replication metadata version", 9..=14, Int(&[])),
    ("replication metadata", 9..=14, Bytes),
];

const START_OF_PUSH: Layout = &[
    ("sorted", 2..=14, Boolean),
    ("chunked", 4..=14, Boolean),
    ("compression strategy", 5..=14, Int(&["NO_OP", "GZIP", "ZSTD", "ZSTD_WITH_DICT"])),
    ("compression dictionary", 8..=14, Optional(&Bytes)),
    ("timestamp policy", 9..=14, Int(&[])),
];
const START_OF_SEGMENT: Layout = &[
    ("checksum type", 1..=14, Int(&["NONE", "MD5"])),
    ("upcoming aggregate", 1..=14, Array(&Bytes)),
];
const END_OF_SEGMENT: Layout = &[
    ("checksum", 1..=14, Bytes),
    ("computed aggregate", 1..=14, Array(&Long)),
    ("final segment", 1..=14, Boolean),
];
const START_OF_BUFFER_REPLAY: Layout = &[
    ("source offset", 3..=14, Array(&Long)),
    ("source cluster", 3..=14, Bytes),
    ("source topic", 3..=14, Bytes),
];
const INCREMENTAL_PUSH: Layout = &[("push version", 6..=14, Bytes)];
const TOPIC_SWITCH: Layout = &[
    ("source server", 7..=14, Array(&Bytes)),
    ("source topic", 7..=14, Bytes),
    ("rewind timestamp", 7..=14, Long),
];
const VERSION_SWAP: Layout = &[
    ("old version topic", 11..=14, Bytes),
    ("new version topic", 11..=14, Bytes),
    ("local high watermark", 11..=14, Optional(&Array(&Long))),
    ("local high watermark position", 12..=14, Array(&Bytes)),
    ("is a repush", 11..=14, Boolean),
    ("is the last swap from the real-time topic", 11..=14, Boolean),
    ("source region", 13..=14, Bytes),
    ("destination region", 13..=14, Bytes),
    ("generation id", 13..=14, Long),
];

/// The control messages in the order of [`CONTROL_TYPES`], each with its first version.
const CONTROL_MESSAGES: [(u8, Layout); 9] = [
    (1, START_OF_PUSH),
    (1, &[]),
    (1, START_OF_SEGMENT),
    (1, END_OF_SEGMENT),
    (3, START_OF_BUFFER_REPLAY),
    (6, INCREMENTAL_PUSH),
    (6, INCREMENTAL_PUSH),
    (7, TOPIC_SWITCH),
    (11, VERSION_SWAP),
];

const LEADER_METADATA: Layout = &[
    ("leader's host", 8..=14, Bytes),
    ("leader's upstream offset", 8..=14, Long),
    ("leader's upstream cluster id", 9..=14, Int(&[])),
    ("leader's upstream position", 12..=14, Bytes),
    ("leader's term id", 12..=14, Long),
    ("leader's upstream timestamp", 14..=14, Long),
];
const FOOTER: Layout = &[("leader metadata", 8..=14, Optional(&Record(LEADER_METADATA)))];

/// Reads a value to its last byte. `observer` sees each field that comes before a fault.
pub(crate) fn read_whole_value(value: &[u8], observer: &mut dyn FnMut(Field)) -> Result<Extent> {
    let mut fields = FieldReader::new("value", value, observer);
    let (envelope, branch) = read_leading_fields(&mut fields)?;
    let Some(branch) = branch else {
        let end = fields.position();
        fields.take_rest("unread fields");
        return Ok(Extent::UpTo(end));
    };
    if usize::try_from(envelope.message_type).ok().and_then(|at| BRANCHES.get(at)) != Some(&branch)
    {
        let found = envelope.message_type;
        let message =
            format_args!("expected a message type for a {branch:?} payload, found {found}");
        return Err(corrupt(2, message));
    }
    let mut reader = PayloadReader { fields, version: envelope.version };
    match branch {
        Branch::Put => reader.record(PUT),
        Branch::Update => reader.record(UPDATE),
        Branch::Delete => reader.record(DELETE),
        Branch::ControlMessage => reader.control_message(envelope.control_type),
    }?;
    reader.record(FOOTER)?;
    let end = reader.fields.position();
    if end < value.len() {
        reader.fields.take_rest("after the record");
        let message = format_args!("expected a length of {end}, found {}", value.len());
        return Err(corrupt(end, message));
    }
    Ok(Extent::Whole)
}

struct PayloadReader<'a> {
    fields: FieldReader<'a>,
    version: u8,
}

impl PayloadReader<'_> {
    fn record(&mut self, layout: Layout) -> Result<()> {
        let version = self.version;
        let mut present = layout.iter().filter(|(_, versions, _)| versions.contains(&version));
        present.try_for_each(|(name, _, avro)| self.read(name, *avro))
    }

    fn control_message(&mut self, control_type: Option<i32>) -> Result<()> {
        self.read("debug info", Map)?;
        let known = CONTROL_MESSAGES.iter().filter(|(since, _)| *since <= self.version).count();
        let start = self.fields.position();
        let index = self.fields.union_index("control branch", &CONTROL_TYPES[..known])?;
        if control_type != Some(index as i32) {
            let found = CONTROL_TYPES[index];
            let message = format_args!("expected the branch of the control type, found {found}");
            return Err(corrupt(start, message));
        }
        self.record(CONTROL_MESSAGES[index].1)
    }

    fn read(&mut self, name: &'static str, avro: Avro) -> Result<()> {
        match avro {
            Int(meanings) => self.fields.int(name, meanings).map(drop),
            Long => self.fields.long(name).map(drop),
            Boolean => self.boolean(name),
            Bytes => self.bytes(name),
            Array(item) => self.items(name, &[*item]),
            Map => self.items(name, &[Bytes, Bytes]),
            Optional(inner) => match self.fields.union_index(name, &["null", "present"])? {
                0 => Ok(()),
                _ => self.read(name, *inner),
            },
            Record(layout) => self.record(layout),
        }
    }

    fn boolean(&mut self, name: &'static str) -> Result<()> {
        let [byte] = self.fields.peek(name)?;
        let meaning = ["false", "true"].get(usize::from(byte)).ok_or_else(|| {
            corrupt(
                self.fields.position(),
                format_args!("expected 0 or 1 for {name:?}, found {byte}"),
            )
        })?;
        self.fields.accept(name, 1, Some(byte.into()), Some(meaning));
        Ok(())
    }

    fn bytes(&mut self, name: &'static str) -> Result<()> {
        let start = self.fields.position();
        let len = self.fields.length(name)?;
        let len = u64::try_from(len).map_err(|_| {
            corrupt(start, format_args!("expected the length of the {name}, found {len}"))
        })?;
        self.fields.take(name, len)
    }

    /// Avro writes an array or a map in blocks, each after a count, until a count of 0.
    ///
    /// Every item takes at least one byte, so a false count fails when the input runs out.
    fn items(&mut self, name: &'static str, item: &[Avro]) -> Result<()> {
        loop {
            let count = self.fields.length(name)?;
            match count {
                0 => return Ok(()),
                // A negative count is followed by the block's size in bytes.
                ..0 => drop(self.fields.length(name)?),
                _ => {}
            }
            for _ in 0..count.unsigned_abs() {
                item.iter().try_for_each(|part| self.read(name, *part))?;
            }
        }
    }
}
