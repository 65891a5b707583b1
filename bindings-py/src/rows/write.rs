//! Python's values into columns of any type.

use std::collections::HashMap;

use pyo3::exceptions::{PyRecursionError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};
use tightwire::clickhouse::rows::{
    Column, JsonType, Kind, Scalar, Type, Variant, dynamic, misfit, push_offset,
};
use tightwire::{Error, ErrorCode};

use super::classes::{is_exactly, refusal, text_of};
use super::fault::{Fault, Outcome};
use super::scalar::ScalarWriter;

/// How deeply a value of a Dynamic column may nest. It also stops a list that contains itself.
const MAX_DYNAMIC_DEPTH: usize = 32;

pub struct ValueWriter {
    pub scalars: ScalarWriter,
    /// The types that `Typed` values have named.
    types: HashMap<String, Type>,
    depth: usize,
}

impl ValueWriter {
    pub fn new(scalars: ScalarWriter) -> Self {
        Self { scalars, types: HashMap::new(), depth: 0 }
    }

    /// Adds `value` to a column that `Column::new(ty)` made. A fault may leave a part of it behind.
    #[inline(always)]
    pub fn push(&mut self, ty: &Type, column: &mut Column, value: &Bound<'_, PyAny>) -> Outcome {
        match (ty, column) {
            (Type::Scalar(scalar), Column::Fixed { bytes, .. }) => {
                self.scalars.push(scalar, value, bytes)
            }
            (Type::Scalar(scalar), Column::String { offsets, bytes }) => {
                self.scalars.push(scalar, value, bytes)?;
                Ok(push_offset(offsets, bytes.len())?)
            }
            (_, column) => self.push_compound(ty, column, value),
        }
    }

    fn push_compound(
        &mut self,
        ty: &Type,
        column: &mut Column,
        value: &Bound<'_, PyAny>,
    ) -> Outcome {
        match (ty, &mut *column) {
            (Type::LowCardinality(inner) | Type::Alias { inner, .. }, _) => {
                self.push(inner, column, value)
            }
            _ if value.is_none() && ty.takes_null() => Ok(column.push_default(ty)?),
            (Type::Nullable(inner), Column::Nullable { nulls, values }) => {
                nulls.push(0);
                self.push(inner, values, value).or_else(|fault| {
                    if !self.scalars.classes.is_missing(value)? {
                        return Err(fault);
                    }
                    nulls.pop();
                    values.truncate(nulls.len());
                    nulls.push(1);
                    Ok(values.push_default(inner)?)
                })
            }
            (Type::Array(item), Column::Array { offsets, items }) => {
                if let Ok(list) = value.cast_exact::<PyList>() {
                    list.iter().try_for_each(|it| self.push(item, items, &it))?;
                } else {
                    self.sequence(value, ty)?
                        .iter()
                        .try_for_each(|it| self.push(item, items, &it))?;
                }
                Ok(push_offset(offsets, items.len())?)
            }
            (Type::Map(key, item), _) => self.push_map(ty, [key, item], column, value),
            (Type::Tuple { names, types }, _) => {
                self.push_tuple(ty, names.as_deref(), types, column, value)
            }
            (Type::Variant(members), Column::Variant(values)) => {
                self.push_variant(ty, members, values, value)
            }
            (Type::Dynamic { .. }, Column::Dynamic { types, values }) => self.deeper(|writer| {
                let (own_type, value) = writer.with_type(value)?;
                let member = values.member_for(types, &own_type)?;
                writer.push(&own_type, values.choose(member), &value)
            }),
            (Type::Json(json), _) => match self.typed(value)? {
                Some((Type::Json(_), paths)) => self.push_json_paths(ty, json, column, &paths),
                _ => self.push_json_text(ty, json, column, value),
            },
            _ => Err(refusal(value, ty)),
        }
    }

    /// The items of a list, a tuple, or anything that simplifies to one.
    fn sequence<'py>(&self, value: &Bound<'py, PyAny>, ty: &Type) -> Outcome<Bound<'py, PyTuple>> {
        match (value.cast::<PyTuple>(), value.cast::<PyList>()) {
            (Ok(tuple), _) => Ok(tuple.clone()),
            (_, Ok(list)) => Ok(list.to_tuple()),
            _ => self.sequence(&self.scalars.classes.simplify(value, ty, false)?, ty),
        }
    }

    fn push_map(
        &mut self,
        ty: &Type,
        [key, item]: [&Type; 2],
        column: &mut Column,
        value: &Bound<'_, PyAny>,
    ) -> Outcome {
        if !value.is_exact_instance_of::<PyDict>() && self.scalars.classes.kind(value).is_none() {
            let simple = self.scalars.classes.simplify(value, ty, false)?;
            return self.push_map(ty, [key, item], column, &simple);
        }
        let (offsets, keys, items) = column.as_map_mut().ok_or_else(|| refusal(value, ty))?;
        if let Ok(dict) = value.cast_exact::<PyDict>() {
            for pair in dict {
                self.push(key, keys, &pair.0)?;
                self.push(item, items, &pair.1)?;
            }
        } else {
            for pair in self.sequence(value, ty)? {
                let pair = self.sequence(&pair, ty)?;
                if pair.len() != 2 {
                    return Err(
                        misfit(format_args!("an entry of {} values", pair.len()), ty).into()
                    );
                }
                self.push(key, keys, &pair.get_item(0)?)?;
                self.push(item, items, &pair.get_item(1)?)?;
            }
        }
        Ok(push_offset(offsets, keys.len())?)
    }

    fn push_tuple(
        &mut self,
        ty: &Type,
        names: Option<&[String]>,
        types: &[Type],
        column: &mut Column,
        value: &Bound<'_, PyAny>,
    ) -> Outcome {
        if self.scalars.classes.kind(value).is_none() {
            let simple = self.scalars.classes.simplify(value, ty, names.is_some())?;
            return self.push_tuple(ty, names, types, column, &simple);
        }
        if let (Some(names), Ok(dict), Column::Tuple(elements)) =
            (names, value.cast::<PyDict>(), &mut *column)
        {
            let mut unknown = dict.len();
            for ((name, ty), element) in names.iter().zip(types).zip(elements) {
                match dict.get_item(name)? {
                    Some(value) => {
                        unknown = unknown.saturating_sub(1);
                        self.push(ty, element, &value)?;
                    }
                    None => element.push_default(ty)?,
                }
            }
            return if unknown == 0 { Ok(()) } else { Err(unknown_key(dict, names, ty)) };
        }
        let values = self.sequence(value, ty)?;
        match column {
            _ if values.len() != types.len() => {
                Err(misfit(format_args!("{} values", values.len()), ty).into())
            }
            Column::Tuple(elements) => (types.iter().zip(elements).zip(values))
                .try_for_each(|((ty, element), value)| self.push(ty, element, &value)),
            empty => Ok(empty.push_default(ty)?),
        }
    }

    fn push_variant(
        &mut self,
        ty: &Type,
        members: &[Type],
        values: &mut Variant,
        value: &Bound<'_, PyAny>,
    ) -> Outcome {
        if let Some((own_type, value)) = self.typed(value)? {
            let member = members.iter().position(|member| *member == own_type);
            let member = member.ok_or_else(|| misfit(format_args!("a {own_type}"), ty))?;
            return self.push(&own_type, values.choose(member), &value);
        }
        let (kind, value) = self.with_kind(value, ty)?;
        let (rows, mut first_fault) = (values.choices.len(), None);
        for member in kind.candidates(members) {
            match self.push(&members[member], values.choose(member), &value) {
                Err(fault @ Fault::Ours(_)) => first_fault.get_or_insert(fault),
                result => return result,
            };
            values.truncate(rows);
        }
        Err(first_fault.unwrap_or_else(|| refusal(&value, ty)))
    }

    fn with_kind<'py>(
        &self,
        value: &Bound<'py, PyAny>,
        ty: &Type,
    ) -> Outcome<(Kind, Bound<'py, PyAny>)> {
        match self.scalars.classes.kind(value) {
            Some(kind) => Ok((kind, value.clone())),
            None => self.with_kind(&self.scalars.classes.simplify(value, ty, false)?, ty),
        }
    }

    /// The type and the content of a `Typed` value.
    fn typed<'py>(
        &mut self,
        value: &Bound<'py, PyAny>,
    ) -> Outcome<Option<(Type, Bound<'py, PyAny>)>> {
        if !is_exactly(value, &self.scalars.classes.typed) {
            return Ok(None);
        }
        let name = value.getattr(intern!(value.py(), "type"))?.str()?;
        let name = name.to_str()?;
        if !self.types.contains_key(name) {
            let ty =
                Type::parse(name).map_err(|it| Error::new(ErrorCode::InvalidRow, it.message()))?;
            self.types.insert(name.into(), ty);
        }
        Ok(Some((self.types[name].clone(), value.getattr(intern!(value.py(), "value"))?)))
    }

    /// The type that a value gets in a Dynamic column, and the value to store under it.
    fn with_type<'py>(&mut self, value: &Bound<'py, PyAny>) -> Outcome<(Type, Bound<'py, PyAny>)> {
        const ANY: Type = Type::Dynamic { max_types: None };
        match self.typed(value)? {
            Some((ty, _)) if ty.takes_null() => {
                return Err(misfit(format_args!("a {ty}"), &ANY).into());
            }
            Some(typed) => return Ok(typed),
            None => {}
        }
        let (kind, value) = self.with_kind(value, &ANY)?;
        let mut types_of = |items: &Bound<'py, PyAny>| -> Outcome<Vec<Option<Type>>> {
            let type_of = |item: PyResult<Bound<'py, PyAny>>| match item? {
                item if item.is_none() => Ok(None),
                item if is_exactly(&item, &self.scalars.classes.typed) => Ok(Some(ANY)),
                item => self.deeper(|writer| Ok(Some(writer.with_type(&item)?.0))),
            };
            items.try_iter()?.map(type_of).collect()
        };
        let digits = || text_of(&value, &ANY);
        let ty = match kind {
            Kind::Int => dynamic::of_int(digits()?.to_str()?),
            Kind::Decimal => dynamic::of_decimal(digits()?.to_str()?),
            Kind::List => dynamic::of_list(types_of(&value)?),
            Kind::Tuple => dynamic::of_tuple(types_of(&value)?),
            Kind::Mapping => {
                dynamic::of_map(types_of(&value)?, types_of(&value.call_method0("values")?)?)
            }
            _ => dynamic::of_kind(kind),
        };
        Ok((ty, value))
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.depth == MAX_DYNAMIC_DEPTH {
            let found = format_args!("a value nested more than {MAX_DYNAMIC_DEPTH} levels deep");
            return Err(misfit(found, &"Dynamic").into());
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Sends an object as text, so that the server gives its paths the types that JSONEachRow would.
    fn push_json_text(
        &mut self,
        ty: &Type,
        json: &JsonType,
        column: &mut Column,
        value: &Bound<'_, PyAny>,
    ) -> Outcome {
        let (py, classes) = (value.py(), self.scalars.classes);
        let Column::String { offsets, bytes } = column else { return Err(mixed_json(ty)) };
        let is_bad_value = |error: &PyErr| {
            error.is_instance_of::<PyValueError>(py)
                || error.is_instance_of::<PyTypeError>(py)
                || error.is_instance_of::<PyRecursionError>(py)
        };
        let converted =
            classes.json_text.bind(py).call1((value,)).map_err(|error| match error {
                _ if value.is_none() => refusal(value, ty),
                _ if is_bad_value(&error) => {
                    misfit(format_args!("this value: {}", error.value(py)), ty).into()
                }
                _ => error.into(),
            })?;
        for (path, path_type) in &json.typed_paths {
            let values = classes.values_at.bind(py).call1((converted.get_item(1)?, path))?;
            for found in values.try_iter()? {
                let found = found?;
                // The server also puts a number or an object into a String, as its text.
                if found.is_none() || path_type.scalar() != Some(&Scalar::String) {
                    self.push(path_type, &mut Column::new(path_type), &found)?;
                }
            }
        }
        self.scalars.push(&Scalar::String, &converted.get_item(0)?, bytes)?;
        Ok(push_offset(offsets, bytes.len())?)
    }

    /// Sends an object that an exact read gave, with the type of each path.
    fn push_json_paths(
        &mut self,
        ty: &Type,
        json: &JsonType,
        column: &mut Column,
        paths: &Bound<'_, PyAny>,
    ) -> Outcome {
        let paths = paths.cast::<PyDict>().map_err(|_| refusal(paths, ty))?.copy()?;
        if let Column::String { .. } = column {
            let rows = column.len();
            if (0..rows).any(|row| column.stored(row) != Some(b"{}")) {
                return Err(mixed_json(ty));
            }
            *column = Column::json_paths(ty);
            (0..rows).try_for_each(|_| column.push_default(ty))?;
        }
        let Column::Json { typed, others } = column else { return Err(mixed_json(ty)) };
        for ((path, ty), column) in json.typed_paths.iter().zip(typed) {
            match paths.get_item(path)? {
                Some(value) => {
                    self.push(ty, column, &value)?;
                    paths.del_item(path)?;
                }
                None => column.push_default(ty)?,
            }
        }
        self.push_map(
            ty,
            [&Scalar::String.into(), &Type::Dynamic { max_types: None }],
            others,
            &paths,
        )
    }
}

fn mixed_json(ty: &Type) -> Fault {
    misfit("both Typed and plain objects in one insert", ty).into()
}

fn unknown_key(dict: &Bound<'_, PyDict>, names: &[String], ty: &Type) -> Fault {
    let is_known = |key: &Bound<'_, PyAny>| {
        key.cast::<PyString>().is_ok_and(|key| names.iter().any(|name| key == name.as_str()))
    };
    let key = dict.keys().iter().find(|key| !is_known(key));
    match key.map(|key| key.repr().map(|text| text.to_string_lossy().into_owned())).transpose() {
        Ok(key) => misfit(format_args!("the key {}", key.unwrap_or_default()), ty).into(),
        Err(error) => error.into(),
    }
}
