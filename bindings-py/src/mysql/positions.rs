//! Positions and GTID sets. `tightwire.mysql` wraps what these give in its own classes.

use std::borrow::Cow;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tightwire::mysql::{self, Entry, Flavour, Position};
use tightwire::{DEFAULT_MAX_OUTPUT, Error};

use crate::arguments::{Bytes, detach_if_large};
use crate::error::Result;

/// A position as its flavour's name and the fields of each entry.
type Fields<'py> = (Option<&'static str>, Vec<Bound<'py, PyTuple>>);

#[pyfunction]
pub fn parse_position<'py>(
    py: Python<'py>,
    text: &str,
    flavour: Option<&str>,
) -> Result<Fields<'py>> {
    let bare = named(flavour)?;
    fields(py, detach_if_large(py, text.len(), || mysql::parse_position_as(text, bare))?)
}

#[pyfunction]
pub fn read_position<'py>(
    py: Python<'py>,
    stored: Bytes<'_>,
    flavour: Option<&str>,
) -> Result<Fields<'py>> {
    let bare = named(flavour)?;
    let read = || mysql::read_position(&stored, bare, DEFAULT_MAX_OUTPUT);
    fields(py, detach_if_large(py, stored.len(), read)?)
}

#[pyfunction]
pub fn parse_vgtid<'py>(
    py: Python<'py>,
    text: &str,
) -> Result<Vec<(String, String, Option<Fields<'py>>)>> {
    let shards = detach_if_large(py, text.len(), || mysql::parse_vgtid(text))?.into_iter();
    shards
        .map(|it| Ok((it.keyspace, it.shard, it.position.map(|it| fields(py, it)).transpose()?)))
        .collect()
}

#[pyclass(module = "tightwire._native.mysql", frozen, eq, hash)]
#[derive(PartialEq, Eq, Hash)]
pub struct GtidSet(mysql::GtidSet);

#[pymethods]
impl GtidSet {
    #[staticmethod]
    fn parse(py: Python<'_>, text: &str, flavour: Option<&str>) -> Result<Self> {
        let bare = named(flavour)?;
        Ok(Self(detach_if_large(py, text.len(), || mysql::GtidSet::parse(text, bare))?))
    }

    #[staticmethod]
    fn read(py: Python<'_>, stored: Bytes<'_>, flavour: Option<&str>) -> Result<Self> {
        let bare = named(flavour)?;
        let read = || mysql::GtidSet::read(&stored, bare, DEFAULT_MAX_OUTPUT);
        Ok(Self(detach_if_large(py, stored.len(), read)?))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: Bytes<'_>) -> Result<Self> {
        Ok(Self(detach_if_large(py, data.len(), || mysql::GtidSet::from_bytes(&data))?))
    }

    #[staticmethod]
    fn from_entries(flavour: Option<&str>, entries: Vec<Bound<'_, PyAny>>) -> Result<Self> {
        let flavour = named(flavour)?;
        let entries = entries.iter().map(|fields| entry(flavour, fields)).collect::<Result<_>>()?;
        Ok(Self(mysql::GtidSet::try_from(&Position { flavour, entries })?))
    }

    fn flavour(&self) -> Option<&'static str> {
        self.0.flavour().map(Flavour::as_str)
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn has_tags(&self) -> bool {
        self.0.has_tags()
    }

    fn count(&self) -> Result<u128> {
        Ok(self.0.count()?)
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn position_text(&self) -> String {
        self.0.position_text()
    }

    fn to_bytes(&self) -> Result<Cow<'static, [u8]>> {
        Ok(self.0.to_bytes()?.into())
    }

    fn contains(&self, other: &Self) -> Result<bool> {
        Ok(self.0.contains(&other.0)?)
    }

    fn union(&self, other: &Self) -> Result<Self> {
        Ok(Self(self.0.union(&other.0)?))
    }

    fn intersection(&self, other: &Self) -> Result<Self> {
        Ok(Self(self.0.intersection(&other.0)?))
    }

    fn difference(&self, other: &Self) -> Result<Self> {
        Ok(Self(self.0.difference(&other.0)?))
    }
}

fn named(flavour: Option<&str>) -> Result<Option<Flavour>> {
    Ok(flavour.map(str::parse).transpose()?)
}

fn fields(py: Python<'_>, position: Position) -> Result<Fields<'_>> {
    let entries = position.entries.into_iter().map(|entry| match entry {
        Entry::MySql56 { uuid, tag, intervals } => {
            let intervals = intervals.into_iter().map(|interval| interval.into_inner());
            (uuid, tag, PyTuple::new(py, intervals)?).into_pyobject(py)
        }
        Entry::MariaDb { domain, server, sequence } => (domain, server, sequence).into_pyobject(py),
        Entry::FilePos { file, offset } => (file, offset).into_pyobject(py),
    });
    Ok((position.flavour.map(Flavour::as_str), entries.collect::<PyResult<_>>()?))
}

fn entry(flavour: Option<Flavour>, fields: &Bound<'_, PyAny>) -> Result<Entry> {
    Ok(match flavour {
        Some(Flavour::MySql56) => {
            let (uuid, tag, pairs): (_, _, Vec<(u64, u64)>) = fields.extract()?;
            let intervals = pairs.into_iter().map(|(first, last)| first..=last).collect();
            Entry::MySql56 { uuid, tag, intervals }
        }
        Some(Flavour::MariaDb) => {
            let (domain, server, sequence) = fields.extract()?;
            Entry::MariaDb { domain, server, sequence }
        }
        Some(Flavour::FilePos) => {
            let (file, offset) = fields.extract()?;
            Entry::FilePos { file, offset }
        }
        None => Err(Error::invalid_argument("a position with entries needs a flavour"))?,
    })
}
