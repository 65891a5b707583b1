//! The leading fields of a `KafkaMessageEnvelope`, which can be read without its schema.

use super::field::{Field, FieldReader, corrupt, names};
use super::key::{Key, read_guid, read_key};
use crate::{Error, ErrorCode, Result};

const MAGIC: u8 = 0x17;
/// In later versions, the fields after the timestamp are unknown to us.
const LATEST_VERSION: u8 = 14;

const MESSAGE_TYPES: &[&str] = &["PUT", "DELETE", "CONTROL", "UPDATE", "GLOBAL_RT_DIV"];
pub(super) const CONTROL_TYPES: &[&str] = &[
    "START_OF_PUSH",
    "END_OF_PUSH",
    "START_OF_SEGMENT",
    "END_OF_SEGMENT",
    "START_OF_BUFFER_REPLAY",
    "START_OF_INCREMENTAL_PUSH",
    "END_OF_INCREMENTAL_PUSH",
    "TOPIC_SWITCH",
    "VERSION_SWAP",
];

/// What a record says about itself before its payload begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Envelope {
    /// The protocol version, which names the schema.
    pub version: u8,
    /// 0 `PUT`, 1 `DELETE`, 2 `CONTROL`, 3 `UPDATE` or 4 `GLOBAL_RT_DIV`.
    pub message_type: i32,
    /// The type of a control message, such as 2 for `START_OF_SEGMENT`. It is `None` for data
    /// messages, and in versions after 14.
    pub control_type: Option<i32>,
    /// The id of the producer that wrote the record.
    pub guid: [u8; 16],
    /// The producer's segment.
    pub segment: i32,
    /// The record's number in its segment.
    pub sequence: i32,
    /// Milliseconds since 1970, by the producer's clock.
    pub timestamp: i64,
    /// Whether the key is that of a control message.
    pub has_control_key: bool,
    /// Whether the key is that of a heartbeat.
    pub is_heartbeat: bool,
    /// Whether the key is that of a declaration of leadership.
    pub is_dol_stamp: bool,
}

/// Reads the leading fields of a record. Kafka allows a null key or value, which Venice does not.
///
/// An error's offset counts from the start of the key or the value, whichever its message names.
///
/// # Errors
///
/// `TRUNCATED` if the key or the value ends early, and `CORRUPT` if one is null or not Venice's.
pub fn peek(key: Option<&[u8]>, value: Option<&[u8]>) -> Result<Envelope> {
    let null = |part| {
        Error::new(ErrorCode::Corrupt, format_args!("expected a Venice {part}, found a null one"))
    };
    let (key, value) = (key.ok_or_else(|| null("key"))?, value.ok_or_else(|| null("value"))?);
    // The value goes first: its magic byte is the better sign that this is not Venice at all.
    let envelope = read_value(value, &mut |_| ())?;
    let Key { is_control, is_heartbeat, is_dol_stamp } = read_key(key, &mut |_| ())?;
    Ok(Envelope { has_control_key: is_control, is_heartbeat, is_dol_stamp, ..envelope })
}

/// Reads the leading fields of a value. `observer` sees each field that comes before a fault.
///
/// Without the key, the envelope's three flags are false.
///
/// # Errors
///
/// `TRUNCATED` if the value ends early, and `CORRUPT` if it is not Venice's.
pub fn read_value(value: &[u8], observer: &mut dyn FnMut(Field)) -> Result<Envelope> {
    let mut fields = FieldReader::new("value", value, observer);
    let (envelope, _) = read_leading_fields(&mut fields)?;
    fields.take_rest("rest");
    Ok(envelope)
}

/// The kinds of payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Branch {
    Put,
    Update,
    Delete,
    ControlMessage,
}

/// Reads up to the payload's own fields. The branch is unknown in versions after 14.
pub(super) fn read_leading_fields(
    fields: &mut FieldReader<'_>,
) -> Result<(Envelope, Option<Branch>)> {
    let version = read_version(fields)?;
    let mut envelope = Envelope {
        version,
        message_type: fields.int(names::MESSAGE_TYPE, MESSAGE_TYPES)?,
        guid: read_guid(fields)?,
        segment: fields.int("segment", &[])?,
        sequence: fields.int(names::SEQUENCE, &[])?,
        timestamp: fields.long(names::TIMESTAMP)?,
        control_type: None,
        has_control_key: false,
        is_heartbeat: false,
        is_dol_stamp: false,
    };
    let branch = read_branch(fields, version)?;
    if branch == Some(Branch::ControlMessage) {
        envelope.control_type = Some(fields.int(names::CONTROL_TYPE, CONTROL_TYPES)?);
    }
    Ok((envelope, branch))
}

fn read_version(fields: &mut FieldReader<'_>) -> Result<u8> {
    let [magic] = fields.peek("magic byte")?;
    if magic != MAGIC {
        let message =
            format_args!("expected the value's magic byte {MAGIC:#04x}, found {magic:#04x}");
        return Err(corrupt(0, message));
    }
    fields.accept("magic byte", 1, Some(magic.into()), None);
    let [version] = fields.peek(names::VERSION)?;
    if version == 0 {
        let message =
            format_args!("expected the value's protocol version to be 1 or more, found 0");
        return Err(corrupt(1, message));
    }
    fields.accept(names::VERSION, 1, Some(version.into()), None);
    Ok(version)
}

fn read_branch(fields: &mut FieldReader<'_>, version: u8) -> Result<Option<Branch>> {
    let skipped: &[&str] = match version {
        ..=6 => &[],
        7..=8 => &["upstream offset"],
        9 => &["upstream offset", "logical timestamp"],
        10 => &["upstream offset", "logical timestamp", "target version"],
        11..=LATEST_VERSION => &["logical timestamp"],
        _ => return Ok(None),
    };
    for name in skipped {
        fields.long(name)?;
    }
    use Branch::{ControlMessage, Delete, Put, Update};
    let (branches, names): (&[Branch], &[&str]) = match version {
        ..=6 => (&[Put, Delete, ControlMessage], &["Put", "Delete", "ControlMessage"]),
        _ => {
            (&[Put, Update, Delete, ControlMessage], &["Put", "Update", "Delete", "ControlMessage"])
        }
    };
    Ok(Some(branches[fields.union_index("payload branch", names)?]))
}
