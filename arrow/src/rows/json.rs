//! Values as JSON text, and the check of such text before it goes into a JSON column.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use tightwire::Result;
use tightwire::clickhouse::rows::{Column, JsonType, Scalar, Type, misfit};

use super::copy::{DYNAMIC, mismatch, span};

/// What to do with bytes that are not UTF-8 and floats that are not finite.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lossy {
    Allow,
    Refuse,
}

pub(super) fn to_json(ty: &Type, column: &Column, row: usize, lossy: Lossy) -> Result<String> {
    let mut json = Json { text: String::new(), lossy };
    json.value(ty, column, row)?;
    Ok(json.text)
}

struct Json {
    text: String,
    lossy: Lossy,
}

impl Json {
    fn value(&mut self, ty: &Type, column: &Column, row: usize) -> Result<()> {
        match (ty.plain(), column) {
            (_, Column::Dictionary { indexes, values }) => {
                self.value(ty, values, indexes[row] as usize)?
            }
            (Type::Scalar(scalar), _) => {
                self.scalar(scalar, column.stored(row).unwrap_or_default())?
            }
            (Type::Nullable(inner), Column::Nullable { nulls, values }) if nulls[row] == 0 => {
                self.value(inner, values, row)?;
            }
            (Type::Array(item), Column::Array { offsets, items }) => {
                self.each(['[', ']'], span(offsets, row), |json, at| json.value(item, items, at))?;
            }
            (Type::Map(key, value), _) => {
                let (offsets, keys, values) = column.as_map().ok_or_else(|| mismatch(ty))?;
                self.each(['{', '}'], span(offsets, row), |json, at| {
                    let key = to_json(key, keys, at, json.lossy)?;
                    if key.starts_with('"') {
                        json.text += &key
                    } else {
                        json.quoted(&key)
                    }
                    json.text.push(':');
                    json.value(value, values, at)
                })?;
            }
            (Type::Tuple { names, types }, Column::Tuple(elements)) => {
                let brackets = if names.is_some() { ['{', '}'] } else { ['[', ']'] };
                self.each(brackets, 0..types.len(), |json, at| {
                    names.iter().for_each(|names| json.key(&names[at]));
                    json.value(&types[at], &elements[at], row)
                })?;
            }
            (Type::Tuple { .. }, _) => self.text += "[]",
            (Type::Variant(types), Column::Variant(values))
            | (_, Column::Dynamic { types, values }) => match values.get(row) {
                Some((member, at)) => self.value(&types[member], &values.members[member], at)?,
                None => self.text += "null",
            },
            (Type::Json(json), Column::Json { typed, others }) => {
                self.object(json, typed, others, row)?
            }
            (Type::Json(_), _) => {
                self.text += &self.utf8(column.stored(row).unwrap_or_default())?
            }
            _ => self.text += "null",
        }
        Ok(())
    }

    fn each(
        &mut self,
        [open, close]: [char; 2],
        items: impl Iterator<Item = usize>,
        mut write: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        self.text.push(open);
        for at in items {
            self.separate();
            write(self, at)?;
        }
        self.text.push(close);
        Ok(())
    }

    /// Nests dotted paths. Those below a path that has a value of its own keep their dots.
    fn object(
        &mut self,
        json: &JsonType,
        typed: &[Column],
        others: &Column,
        row: usize,
    ) -> Result<()> {
        let (offsets, paths, values) = others.as_map().ok_or_else(|| mismatch(DYNAMIC))?;
        let typed = json.typed_paths.iter().zip(typed);
        let mut entries: Vec<_> =
            typed.map(|((path, ty), it)| (path.clone(), ty, it, row)).collect();
        for at in span(offsets, row) {
            entries.push((self.utf8(paths.stored(at).unwrap_or_default())?, DYNAMIC, values, at));
        }
        entries.sort_by(|a, b| a.0.split('.').cmp(b.0.split('.')));

        self.text.push('{');
        let mut previous: Vec<&str> = Vec::new();
        for (path, ty, column, at) in &entries {
            let parts: Vec<&str> = path.split('.').collect();
            let open = previous.len().saturating_sub(1);
            if previous.is_empty() || !parts.starts_with(&previous) {
                let parents = &parts[..parts.len() - 1];
                let shared =
                    parents.iter().zip(&previous[..open]).take_while(|(a, b)| a == b).count();
                self.text += &"}".repeat(open - shared);
                for parent in &parents[shared..] {
                    self.separate();
                    self.key(parent);
                    self.text.push('{');
                }
                previous.clone_from(&parts);
            }
            self.separate();
            self.key(&parts[previous.len() - 1..].join("."));
            self.value(ty, column, *at)?;
        }
        self.text += &"}".repeat(previous.len().max(1));
        Ok(())
    }

    fn scalar(&mut self, scalar: &Scalar, stored: &[u8]) -> Result<()> {
        match scalar {
            Scalar::Nothing => self.text += "null",
            Scalar::Int { .. } | Scalar::Decimal { .. } | Scalar::Bool => {
                self.text += &scalar.text(stored)
            }
            Scalar::BFloat16 | Scalar::Float32 | Scalar::Float64 => {
                match Scalar::stored_float(stored) {
                    // The debug form keeps the point of a whole number, and so its type.
                    float if float.is_finite() => self.text += &format!("{float:?}"),
                    float if self.lossy == Lossy::Refuse => {
                        return Err(misfit(float, &"JSON text"));
                    }
                    _ => self.quoted(&scalar.text(stored)),
                }
            }
            Scalar::String | Scalar::FixedString(_) => self.quoted(&self.utf8(stored)?),
            _ => self.quoted(&scalar.text(stored)),
        }
        Ok(())
    }

    fn utf8(&self, bytes: &[u8]) -> Result<String> {
        if self.lossy == Lossy::Refuse && str::from_utf8(bytes).is_err() {
            return Err(misfit("bytes that are not UTF-8", &"JSON text"));
        }
        Ok(String::from_utf8_lossy(bytes).into())
    }

    fn separate(&mut self) {
        if !self.text.ends_with(['[', '{']) {
            self.text.push(',');
        }
    }

    fn key(&mut self, key: &str) {
        self.quoted(key);
        self.text.push(':');
    }

    fn quoted(&mut self, text: &str) {
        self.text += &serde_json::Value::from(text).to_string();
    }
}

type Members<'a> = BTreeMap<String, &'a RawValue>;

/// Checks that `text` is an object whose typed paths fit, since the server would wrap a number.
pub(super) fn check_object(ty: &Type, text: &[u8]) -> Result<()> {
    let members: Members =
        serde_json::from_slice(text).map_err(|_| misfit("text that is not a JSON object", ty))?;
    let Type::Json(json) = ty else { return Err(mismatch(ty)) };
    json.typed_paths.iter().try_for_each(|(path, ty)| {
        find(&members, path).map_or(Ok(()), |value| check_value(ty, value.get()))
    })
}

fn find<'a>(members: &Members<'a>, path: &str) -> Option<&'a RawValue> {
    members.get(path).copied().or_else(|| {
        path.match_indices('.').find_map(|(dot, _)| {
            find(&serde_json::from_str(members.get(&path[..dot])?.get()).ok()?, &path[dot + 1..])
        })
    })
}

/// A value of the wrong shape passes, because the server refuses that itself.
fn check_value(ty: &Type, text: &str) -> Result<()> {
    let items = || serde_json::from_str::<Vec<&RawValue>>(text).unwrap_or_default();
    let members = || serde_json::from_str::<Members>(text).unwrap_or_default();
    match ty.plain() {
        _ if text == "null" => Ok(()),
        Type::Scalar(Scalar::String) | Type::Variant(_) | Type::Dynamic { .. } => Ok(()),
        Type::Scalar(scalar) => {
            match (serde_json::from_str::<String>(text), text.parse(), text.parse()) {
                (Ok(text), ..) => scalar.push_text(&text, &mut Ok, &mut Vec::new()),
                (_, Ok(number), _) => scalar.push_int(number, &mut Vec::new()),
                (.., Ok(flag)) => scalar.push_bool(flag, &mut Vec::new()),
                _ => scalar.push_text(text, &mut Ok, &mut Vec::new()),
            }
        }
        Type::Nullable(inner) | Type::LowCardinality(inner) | Type::Alias { inner, .. } => {
            check_value(inner, text)
        }
        Type::Array(item) => items().iter().try_for_each(|it| check_value(item, it.get())),
        Type::Map(_, value) => members().values().try_for_each(|it| check_value(value, it.get())),
        Type::Tuple { names, types } => {
            let members = members();
            let named = names.iter().flatten().zip(types);
            let named = named.filter_map(|(name, ty)| Some((ty, *members.get(name)?)));
            types
                .iter()
                .zip(items())
                .chain(named)
                .try_for_each(|(ty, it)| check_value(ty, it.get()))
        }
        json @ Type::Json(_) => check_object(json, text.as_bytes()),
    }
}
