//! Whether a header's value has the form of an Avro schema.

use super::field::corrupt;
use super::json::Json;
use crate::{Error, ErrorCode, Result};

/// Checks the JSON, and that each type has the members that Avro requires of it.
///
/// References to named types and the defaults of fields are not checked.
///
/// # Errors
///
/// `CORRUPT` or `TRUNCATED` at the first fault, and `LIMIT_EXCEEDED` for JSON that nests too deeply.
pub fn check_schema(header_value: Option<&[u8]>) -> Result<()> {
    let Some(text) = header_value else {
        return Err(Error::new(ErrorCode::Corrupt, "expected an Avro schema, found a null value"));
    };
    let mut json = Json::new(text);
    check_type(&mut json, true)?;
    json.end("nothing more")
}

fn check_type(json: &mut Json<'_>, is_root: bool) -> Result<()> {
    let name = match json.peek() {
        Some(b'"') => json.string()?,
        Some(b'{') => check_definition(json)?,
        Some(b'[') => return json.array(&mut |json| check_type(json, false)),
        _ => return Err(json.unexpected("an Avro schema in JSON")),
    };
    // At the root, there is nothing yet that a name could refer to.
    if is_root && required_members(name).is_none() {
        return Err(corrupt(0, format_args!("expected one of Avro's types, found another name")));
    }
    Ok(())
}

/// Reads `{"type": ...}` and returns that type.
fn check_definition<'a>(json: &mut Json<'a>) -> Result<&'a [u8]> {
    const MEMBERS: [&str; 6] = ["name", "fields", "symbols", "size", "items", "values"];
    let (mut kind, mut is_present) = (None, [false; MEMBERS.len()]);
    json.object(&mut |json, member| {
        if let Some(index) = MEMBERS.iter().position(|name| name.as_bytes() == member) {
            is_present[index] = true;
        }
        match member {
            b"type" => json.string().map(|name| kind = Some(name)),
            b"name" => json.string().map(drop),
            b"fields" => json.array(&mut check_field),
            b"items" | b"values" => check_type(json, false),
            _ => json.skip(),
        }
    })?;
    let kind = kind.ok_or_else(|| json.missing_member("type"))?;
    let required = required_members(kind).unwrap_or_default();
    let mut members = MEMBERS.iter().zip(is_present);
    match members.find(|(name, is_present)| !is_present && required.contains(name)) {
        Some((name, _)) => Err(json.missing_member(name)),
        None => Ok(kind),
    }
}

fn check_field(json: &mut Json<'_>) -> Result<()> {
    let (mut has_name, mut has_type) = (false, false);
    json.object(&mut |json, member| match member {
        b"name" => json.string().map(|_| has_name = true),
        b"type" => check_type(json, false).map(|()| has_type = true),
        _ => json.skip(),
    })?;
    match (has_name, has_type) {
        (false, _) => Err(json.missing_member("name")),
        (_, false) => Err(json.missing_member("type")),
        _ => Ok(()),
    }
}

/// `None` for a name that is not one of Avro's own types.
fn required_members(kind: &[u8]) -> Option<&'static [&'static str]> {
    Some(match kind {
        b"record" | b"error" => &["name", "fields"],
        b"enum" => &["name", "symbols"],
        b"fixed" => &["name", "size"],
        b"array" => &["items"],
        b"map" => &["values"],
        b"null" | b"boolean" | b"int" | b"long" | b"float" | b"double" | b"bytes" | b"string" => {
            &[]
        }
        _ => return None,
    })
}
