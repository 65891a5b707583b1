//! Writes a value as the server reads it: as a TabSeparated field at the top, and as an SQL literal
//! inside an array, tuple or map.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde_json::Value as Json;

use super::scalar::{self, Fit};
use super::type_name::TypeName;
use super::value::Param;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Top,
    Nested,
}

/// The text of a whole parameter.
pub(super) fn field(value: &Param, target: &TypeName<'_>) -> Fit<String> {
    match value {
        // The server takes a name as it is, and quotes it itself.
        Param::Text(name) if target.family == "identifier" => Ok(name.clone()),
        _ => spell(value, target, Place::Top),
    }
}

/// `bytes` as an SQL string, in quotes.
pub(in crate::clickhouse::http) fn string_literal(bytes: &[u8]) -> String {
    escaped(bytes, Place::Nested)
}

fn spell(value: &Param, target: &TypeName<'_>, place: Place) -> Fit<String> {
    let text = |text: &str| -> Fit<String> {
        if target.is_numeric() {
            return scalar::check_number(text, target).map(|()| text.into());
        }
        scalar::check_date(text, target)?;
        let seconds = scalar::unix_time_text(text, target)?;
        Ok(escaped(seconds.as_deref().unwrap_or(text).as_bytes(), place))
    };
    let number = |digits: &str| -> Fit<String> {
        if target.is_string() {
            return text(digits);
        }
        scalar::check_number(digits, target)?;
        Ok(scalar::unix_time_text(digits, target)?.unwrap_or_else(|| digits.into()))
    };
    match value {
        Param::Null if !target.takes_null() => Err("found null, which needs Nullable".into()),
        Param::Null => Ok(if place == Place::Top { "\\N" } else { "NULL" }.into()),
        Param::Bool(flag) if target.is_string() || target.is_inferred() => {
            number(&flag.to_string())
        }
        Param::Bool(flag) => number(if *flag { "1" } else { "0" }),
        Param::Number(digits) => number(digits),
        Param::Float(float) => number(&scalar::float_text(*float, target)),
        Param::Text(string) => text(string),
        Param::Bytes(_) if target.is_numeric() => Err("expected a number, found bytes".into()),
        Param::Bytes(bytes) => Ok(escaped(bytes, place)),
        Param::DateTime { wall_clock, nanos, unix_seconds } => {
            let time = scalar::datetime_text(wall_clock, *nanos, *unix_seconds, target)?;
            if scalar::loses_sign_in_quotes(value, target) { Ok(time) } else { text(&time) }
        }
        _ if target.family == "json" => text(&json(value)?.to_string()),
        _ if target.is_string() || target.is_numeric() => {
            Err("expected one value, found a collection".into())
        }
        Param::List(items) | Param::Tuple(items) => match (target.family.as_str(), value) {
            ("array", _) => joined("[", items.iter().map(|it| (it, target.argument(0))), "]"),
            ("tuple", _) => tuple(&items.iter().collect::<Vec<_>>(), target),
            ("map", _) => map(items.iter().map(pair).collect::<Fit<_>>()?, target),
            ("point", _) => joined("(", items.iter().map(|it| (it, TypeName::default())), ")"),
            (_, Param::Tuple(_)) => {
                joined("(", items.iter().map(|it| (it, TypeName::default())), ")")
            }
            _ => joined("[", items.iter().map(|it| (it, TypeName::default())), "]"),
        },
        Param::Map(entries) => match target.family.as_str() {
            "tuple" => named_tuple(entries, target),
            "map" => map(entries.iter().map(|(key, value)| (key, value)).collect(), target),
            _ => {
                map(entries.iter().map(|(key, value)| (key, value)).collect(), &TypeName::default())
            }
        },
    }
}

fn joined<'a>(
    open: &str,
    items: impl Iterator<Item = (&'a Param, TypeName<'a>)>,
    close: &str,
) -> Fit<String> {
    let texts = items.map(|(item, target)| spell(item, &target, Place::Nested));
    Ok(format!("{open}{}{close}", texts.collect::<Fit<Vec<_>>>()?.join(",")))
}

fn tuple(items: &[&Param], target: &TypeName<'_>) -> Fit<String> {
    if items.len() != target.arguments.len() {
        return Err(format!("expected {} elements, found {}", target.arguments.len(), items.len()));
    }
    joined("(", items.iter().copied().zip(target.elements().map(|(_, element)| element)), ")")
}

fn named_tuple(entries: &[(Param, Param)], target: &TypeName<'_>) -> Fit<String> {
    let value_of = |name: Option<&str>| {
        let name = name.ok_or("found a map, but the tuple's elements have no names")?;
        let entry = entries.iter().find(|(key, _)| matches!(key, Param::Text(key) if key == name));
        entry.map(|(_, value)| value).ok_or_else(|| format!("the element {name} is missing"))
    };
    let items = target.elements().map(|(name, _)| value_of(name)).collect::<Fit<Vec<_>>>()?;
    if entries.len() > items.len() {
        return Err("found a key that the tuple does not have".into());
    }
    tuple(&items, target)
}

fn pair(item: &Param) -> Fit<(&Param, &Param)> {
    match item {
        Param::List(pair) | Param::Tuple(pair) if pair.len() == 2 => Ok((&pair[0], &pair[1])),
        _ => Err("expected a map or a list of pairs".into()),
    }
}

fn map(entries: Vec<(&Param, &Param)>, target: &TypeName<'_>) -> Fit<String> {
    let (key_type, value_type) = (target.argument(0), target.argument(1));
    let texts = entries.into_iter().map(|(key, value)| {
        let key = spell(key, &key_type, Place::Nested)?;
        Ok(format!("{key}:{}", spell(value, &value_type, Place::Nested)?))
    });
    Ok(format!("{{{}}}", texts.collect::<Fit<Vec<_>>>()?.join(",")))
}

fn json(value: &Param) -> Fit<Json> {
    Ok(match value {
        Param::Null => Json::Null,
        Param::Bool(flag) => (*flag).into(),
        // A number that 64 bits cannot hold goes as text, so that it keeps its digits.
        Param::Number(digits) => match digits.parse::<serde_json::Number>() {
            Ok(number) if number.to_string() == *digits => number.into(),
            _ => digits.as_str().into(),
        },
        Param::Float(float) => {
            let number = scalar::float_text(*float, &TypeName::default()).parse();
            Json::Number(number.map_err(|_| "JSON has no NaN or infinity")?)
        }
        Param::Text(text) => text.as_str().into(),
        Param::Bytes(bytes) => str::from_utf8(bytes).map_err(|_| "JSON must be UTF-8")?.into(),
        Param::DateTime { wall_clock, nanos, .. } => {
            scalar::datetime_text(wall_clock, *nanos, None, &TypeName::default())?.into()
        }
        Param::List(items) | Param::Tuple(items) => items.iter().map(json).collect::<Fit<_>>()?,
        Param::Map(entries) => {
            let mut members = serde_json::Map::new();
            for (key, value) in entries {
                let Param::Text(key) = key else {
                    return Err("the keys of JSON must be text".into());
                };
                members.insert(key.clone(), json(value)?);
            }
            Json::Object(members)
        }
    })
}

/// The result is one line of UTF-8, whatever the bytes are.
fn escaped(bytes: &[u8], place: Place) -> String {
    let quote = if place == Place::Nested { "'" } else { "" };
    let mut text = String::from(quote);
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '\\' | '\t' | '\n' | '\r' => text.extend(c.escape_default()),
                '\'' if place == Place::Nested => text.push_str("\\'"),
                '\0' => text.push_str("\\0"),
                _ => text.push(c),
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text + quote
}
