//! The values of a column as Python's.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, intern};
use tightwire::clickhouse::rows::{Column, JsonType, MAX_DEPTH, Moment, Scalar, Type, Variant};
use tightwire::{Error, ErrorCode};

use super::classes::Classes;
use super::fault::Outcome;
use crate::ffi;

/// The digits of a second's fraction that `datetime` and `timedelta` have.
const MICROSECOND_SCALE: u8 = 6;
const STRING: &Type = &Type::Scalar(Scalar::String);
const DYNAMIC: &Type = &Type::Dynamic { max_types: None };

type Object<'py> = Bound<'py, PyAny>;

/// Makes the value of a row. Whatever depends only on the type was settled when it was built.
pub type Reader<'a, 'py> = Box<dyn Fn(usize) -> Outcome<Object<'py>> + 'a>;

#[derive(Clone, Copy)]
pub struct Readers<'py> {
    pub py: Python<'py>,
    pub classes: &'static Classes,
    pub exact: bool,
}

impl<'a, 'py: 'a> Readers<'py> {
    pub fn of(self, ty: &'a Type, column: &'a Column) -> Outcome<Reader<'a, 'py>> {
        let py = self.py;
        Ok(match (ty.plain(), column) {
            (ty, Column::Dictionary { indexes, values }) => {
                let read = cached(values.len(), self.of(ty, values)?);
                Box::new(move |row| read(indexes[row] as usize))
            }
            (Type::Scalar(scalar), _) => self.scalar(scalar, column)?,
            (Type::Nullable(inner), Column::Nullable { nulls, values }) => {
                let read = self.of(inner, values)?;
                Box::new(move |row| if nulls[row] == 0 { read(row) } else { Ok(none(py)) })
            }
            (Type::Array(item), Column::Array { offsets, items }) => {
                let read = self.of(item, items)?;
                Box::new(move |row| list(py, span(offsets, row), &read))
            }
            (Type::Map(key, value), _) => self.map(key, value, column)?,
            (Type::Tuple { names, types }, Column::Tuple(elements)) => {
                self.record(names.as_ref().map(|names| names.iter()), self.each(types, elements)?)
            }
            (Type::Tuple { .. }, _) => Box::new(move |_| Ok(PyTuple::empty(py).into_any())),
            (Type::Variant(types), Column::Variant(values))
            | (_, Column::Dynamic { types, values }) => self.variant(types, values)?,
            (ty @ Type::Json(json), Column::Json { typed, others }) => {
                self.json(ty, json, typed, others)?
            }
            (Type::Json(_), _) => {
                let (read, loads) =
                    (self.of(STRING, column)?, py.import("json")?.getattr("loads")?);
                let damaged =
                    |_| Error::new(ErrorCode::Corrupt, "the text of a JSON value is not JSON");
                Box::new(move |row| Ok(loads.call1((read(row)?,)).map_err(damaged)?))
            }
            _ => return Err(mismatch().into()),
        })
    }

    fn each(
        self,
        types: impl IntoIterator<Item = &'a Type>,
        columns: &'a [Column],
    ) -> Outcome<Vec<Reader<'a, 'py>>> {
        types.into_iter().zip(columns).map(|(ty, column)| self.of(ty, column)).collect()
    }

    /// Joins values into a dict if they have names, and else into a tuple.
    pub fn record<'n>(
        self,
        names: Option<impl Iterator<Item = &'n String>>,
        readers: Vec<Reader<'a, 'py>>,
    ) -> Reader<'a, 'py> {
        let py = self.py;
        let Some(names) = names else {
            let values = RefCell::new(Vec::with_capacity(readers.len()));
            return Box::new(move |row| {
                let mut values = values.borrow_mut();
                for read in &readers {
                    values.push(read(row)?);
                }
                Ok(PyTuple::new(py, values.drain(..))?.into_any())
            });
        };
        let keys: Vec<_> = names.map(|name| PyString::new(py, name)).collect();
        // A copy has its full size from the start, where a new dict would grow several times.
        let template = OnceCell::new();
        Box::new(move |row| {
            let dict = template.get().map_or_else(|| Ok(PyDict::new(py)), PyDictMethods::copy)?;
            for (key, read) in keys.iter().zip(&readers) {
                dict.set_item(key, read(row)?)?;
            }
            if template.get().is_none() {
                template.set(dict.copy()?).ok();
            }
            Ok(dict.into_any())
        })
    }

    fn map(self, key: &'a Type, value: &'a Type, column: &'a Column) -> Outcome<Reader<'a, 'py>> {
        let py = self.py;
        let (offsets, keys, values) = column.as_map().ok_or_else(mismatch)?;
        let (read_key, read_value) = (self.of(key, keys)?, self.of(value, values)?);
        if self.exact || !is_hashable(key) {
            let read_pair = self.record(None::<std::iter::Empty<_>>, vec![read_key, read_value]);
            return Ok(Box::new(move |row| list(py, span(offsets, row), &read_pair)));
        }
        Ok(Box::new(move |row| {
            let dict = PyDict::new(py);
            let set = |at| -> Outcome { Ok(dict.set_item(read_key(at)?, read_value(at)?)?) };
            span(offsets, row).try_for_each(set)?;
            if dict.len() < span(offsets, row).len() {
                // Of a repeated key, the server's `map[key]` gives the first value.
                span(offsets, row).rev().try_for_each(set)?;
            }
            Ok(dict.into_any())
        }))
    }

    fn variant(self, types: &'a [Type], values: &'a Variant) -> Outcome<Reader<'a, 'py>> {
        let mut members = self.each(types, &values.members)?;
        if self.exact {
            members = types.iter().zip(members).map(|(ty, read)| self.typed(ty, read)).collect();
        }
        Ok(Box::new(move |row| match values.get(row) {
            Some((member, position)) => members[member](position),
            None => Ok(none(self.py)),
        }))
    }

    fn typed(self, ty: &Type, read: Reader<'a, 'py>) -> Reader<'a, 'py> {
        let name = PyString::new(self.py, &ty.to_string());
        Box::new(move |row| Ok(self.classes.typed.bind(self.py).call1((&name, read(row)?))?))
    }

    fn json(
        self,
        ty: &Type,
        json: &'a JsonType,
        typed: &'a [Column],
        others: &'a Column,
    ) -> Outcome<Reader<'a, 'py>> {
        let (offsets, paths, values) = others.as_map().ok_or_else(mismatch)?;
        let read_typed = self.each(json.typed_paths.iter().map(|path| &path.1), typed)?;
        let read_other = self.of(DYNAMIC, values)?;
        let read: Reader<'a, 'py> = Box::new(move |row| {
            let typed = json.typed_paths.iter().zip(&read_typed);
            let typed = typed.map(|((path, _), read)| Ok((path.as_bytes(), read(row)?)));
            let others = span(offsets, row)
                .map(|at| Ok((paths.stored(at).unwrap_or_default(), read_other(at)?)));
            let mut entries = typed.chain(others).collect::<Outcome<Vec<_>>>()?;
            entries.sort_by_key(|entry| entry.0);
            Ok(object(self.py, &entries, if self.exact { 0 } else { MAX_DEPTH })?.into_any())
        });
        Ok(if self.exact { self.typed(ty, read) } else { read })
    }

    fn scalar(self, scalar: &'a Scalar, column: &'a Column) -> Outcome<Reader<'a, 'py>> {
        let (py, classes) = (self.py, self.classes);
        let stored = move |row| column.stored(row).unwrap_or_default();
        let text = move |row| PyString::new(py, &scalar.text(stored(row))).into_any();
        let call =
            move |class: &'static Py<PyAny>, argument| Ok(class.bind(py).call1((argument,))?);
        Ok(match scalar {
            Scalar::Int { bytes: 8, signed: false } => Box::new(move |row| {
                Ok(PyInt::new(py, scalar.stored_int(stored(row)) as u64).into_any())
            }),
            Scalar::Int { bytes: ..=8, .. } => Box::new(move |row| {
                Ok(PyInt::new(py, scalar.stored_int(stored(row)) as i64).into_any())
            }),
            Scalar::Int { .. } => {
                Box::new(move |row| Ok(py.get_type::<PyInt>().call1((text(row),))?))
            }
            Scalar::BFloat16 | Scalar::Float32 | Scalar::Float64 => Box::new(move |row| {
                Ok(PyFloat::new(py, Scalar::stored_float(stored(row))).into_any())
            }),
            Scalar::Bool => {
                Box::new(move |row| Ok(PyBool::new(py, stored(row) != [0]).to_owned().into_any()))
            }
            Scalar::Decimal { .. } => Box::new(move |row| call(&classes.decimal, text(row))),
            Scalar::String => Box::new(move |row| Ok(text_or_bytes(py, stored(row)))),
            Scalar::FixedString(_) => {
                Box::new(move |row| Ok(PyBytes::new(py, stored(row)).into_any()))
            }
            Scalar::Uuid => Box::new(move |row| {
                let number = Scalar::stored_uuid(stored(row)).into_bound_py_any(py)?;
                let safety = classes.unknown_uuid_safety.bind(py);
                let slots = [(intern!(py, "int"), &number), (intern!(py, "is_safe"), safety)];
                Ok(ffi::new_instance(classes.uuid.bind(py), slots)?)
            }),
            Scalar::Ipv4 => Box::new(move |row| {
                call(
                    &classes.ipv4,
                    PyInt::new(py, scalar.stored_int(stored(row)) as u32).into_any(),
                )
            }),
            Scalar::Ipv6 => {
                Box::new(move |row| call(&classes.ipv6, PyBytes::new(py, stored(row)).into_any()))
            }
            Scalar::Enum(members) => {
                let name =
                    move |at: usize| Ok(PyString::new(py, &members.members()[at].0).into_any());
                let name = cached(members.members().len(), Box::new(name));
                Box::new(move |row| name(members.index(scalar.stored_int(stored(row)) as i16)?))
            }
            Scalar::Nothing => Box::new(move |_| Ok(none(py))),
            _ if self.exact && scalar.scale() > MICROSECOND_SCALE => {
                Box::new(move |row| Ok(text(row)))
            }
            // Python's dates end with the years 1 and 9999. One beyond them comes as text.
            Scalar::Date | Scalar::Date32 => Box::new(move |row| {
                match calendar(scalar.stored_int(stored(row)) as i64 * 86_400) {
                    Some((year, [month, day, ..])) => {
                        Ok(classes.date.bind(py).call1((year, month, day))?)
                    }
                    None => Ok(text(row)),
                }
            }),
            Scalar::DateTime { zone } | Scalar::DateTime64 { zone, .. } => {
                let zone =
                    classes.zone_named.bind(py).call1((zone.as_deref().unwrap_or("UTC"),))?;
                Box::new(move |row| {
                    Ok(self
                        .datetime(scalar.stored_time(stored(row)), &zone)?
                        .unwrap_or_else(|| text(row)))
                })
            }
            Scalar::Time | Scalar::Time64 { .. } => Box::new(move |row| {
                let (seconds, nanos) = scalar.stored_time(stored(row));
                let delta = classes.timedelta.bind(py).call1((0, seconds, nanos / 1000));
                Ok(unless_overflow(py, delta)?.unwrap_or_else(|| text(row)))
            }),
        })
    }

    fn datetime(
        self,
        (seconds, nanos): (i64, u32),
        zone: &Object<'py>,
    ) -> PyResult<Option<Object<'py>>> {
        let Some((year, [month, day, hour, minute, second])) = calendar(seconds) else {
            return Ok(None);
        };
        let fields = (year, month, day, hour, minute, second, nanos / 1000, zone);
        let in_utc = self.classes.datetime.bind(self.py).call1(fields)?;
        if zone.is(&self.classes.utc) {
            return Ok(Some(in_utc));
        }
        unless_overflow(self.py, zone.call_method1(intern!(self.py, "fromutc"), (in_utc,)))
    }
}

fn calendar(seconds: i64) -> Option<(i16, [i8; 5])> {
    Moment::calendar_of(seconds).filter(|(year, _)| *year >= 1)
}

fn unless_overflow<T>(py: Python<'_>, result: PyResult<T>) -> PyResult<Option<T>> {
    match result {
        Err(error) if error.is_instance_of::<PyOverflowError>(py) => Ok(None),
        result => result.map(Some),
    }
}

/// Makes each of `len` immutable values at most once.
fn cached<'a, 'py: 'a>(
    len: usize,
    read: Reader<'a, 'py>,
) -> impl Fn(usize) -> Outcome<Object<'py>> + 'a {
    let made = vec![OnceCell::<Object<'py>>::new(); len];
    move |at| match made[at].get() {
        Some(value) => Ok(value.clone()),
        None => read(at).map(|value| made[at].get_or_init(|| value).clone()),
    }
}

pub fn list<'py>(
    py: Python<'py>,
    rows: Range<usize>,
    read: &Reader<'_, 'py>,
) -> Outcome<Object<'py>> {
    let mut items = Vec::with_capacity(rows.len());
    for row in rows {
        items.push(read(row)?);
    }
    Ok(PyList::new(py, items)?.into_any())
}

/// Nests sorted, dotted paths up to `depth` levels. Below a path that has a value of its own, such
/// as `a` beside `a.b`, they keep their dots.
fn object<'py>(
    py: Python<'py>,
    mut entries: &[(&[u8], Object<'py>)],
    depth: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    while let Some((path, value)) = entries.first() {
        let dot = path.iter().position(|&byte| byte == b'.').filter(|_| depth > 0);
        let parent = dot.map(|dot| (text_or_bytes(py, &path[..dot]), &path[..=dot]));
        match parent {
            Some((key, prefix)) if !dict.contains(&key)? => {
                let below = |(path, value): &(&'_ [u8], Object<'py>)| {
                    path.starts_with(prefix).then(|| value.clone())
                };
                let children: Vec<_> = entries
                    .iter()
                    .map_while(|entry| below(entry).map(|value| (&entry.0[prefix.len()..], value)))
                    .collect();
                dict.set_item(key, object(py, &children, depth - 1)?)?;
                entries = &entries[children.len()..];
            }
            _ => {
                dict.set_item(text_or_bytes(py, path), value)?;
                entries = &entries[1..];
            }
        }
    }
    Ok(dict)
}

fn text_or_bytes<'py>(py: Python<'py>, bytes: &[u8]) -> Object<'py> {
    PyString::from_bytes(py, bytes)
        .map_or_else(|_| PyBytes::new(py, bytes).into_any(), Bound::into_any)
}

fn is_hashable(ty: &Type) -> bool {
    match ty.plain() {
        Type::Scalar(_) => true,
        ty @ (Type::Nullable(_) | Type::Tuple { names: None, .. }) => {
            ty.children().into_iter().all(is_hashable)
        }
        _ => false,
    }
}

fn span(offsets: &[u32], row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}

fn none(py: Python<'_>) -> Object<'_> {
    py.None().into_bound(py)
}

fn mismatch() -> Error {
    Error::invalid_argument("a column is not of its type")
}
