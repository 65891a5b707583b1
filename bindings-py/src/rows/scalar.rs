//! Python's values into the stored bytes of a scalar.

use std::collections::HashMap;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyString};
use tightwire::clickhouse::rows::{Kind, Scalar, misfit};

use super::classes::{Classes, is_exactly, refusal, text_of};
use super::fault::{Fault, Outcome};

const SECONDS_PER_DAY: i64 = 86_400;
/// What `date.toordinal` gives for the first day of 1970.
const EPOCH_ORDINAL: i64 = 719_163;

pub struct ScalarWriter {
    pub classes: &'static Classes,
    /// The zone of a naive time whose column names none.
    default_zone: String,
    zones: HashMap<String, Py<PyAny>>,
}

impl ScalarWriter {
    pub fn new(py: Python<'_>, default_zone: String) -> PyResult<Self> {
        Ok(Self { classes: Classes::get(py)?, default_zone, zones: HashMap::new() })
    }

    /// Takes the commonest pairs of a type and a class at once, and passes the others on.
    #[inline(always)]
    pub fn push(
        &mut self,
        scalar: &Scalar,
        value: &Bound<'_, PyAny>,
        out: &mut Vec<u8>,
    ) -> Outcome {
        match *scalar {
            Scalar::Int { bytes, signed } if value.is_exact_instance_of::<PyInt>() => {
                let pushed = push_small_int(bytes, signed, value, out);
                return pushed.map_or_else(|| self.push_any(scalar, value, out), Ok);
            }
            Scalar::Float64 => {
                if let Ok(float) = value.cast_exact::<PyFloat>() {
                    out.extend_from_slice(&float.value().to_le_bytes());
                    return Ok(());
                }
            }
            Scalar::String => {
                if let Ok(Ok(text)) = value.cast_exact::<PyString>().map(|text| text.to_str()) {
                    out.extend_from_slice(text.as_bytes());
                    return Ok(());
                }
            }
            Scalar::Uuid if is_exactly(value, &self.classes.uuid) => {
                return push_uuid(scalar, value, out);
            }
            Scalar::DateTime { .. } | Scalar::DateTime64 { .. }
                if is_exactly(value, &self.classes.datetime) =>
            {
                return self.push_datetime(scalar, value, out);
            }
            _ => {}
        }
        self.push_any(scalar, value, out)
    }

    fn push_any(
        &mut self,
        scalar: &Scalar,
        value: &Bound<'_, PyAny>,
        out: &mut Vec<u8>,
    ) -> Outcome {
        let py = value.py();
        let Some(kind) = self.classes.kind(value) else {
            let simple = self.classes.simplify(value, scalar, matches!(scalar, Scalar::Enum(_)))?;
            return self.push_any(scalar, &simple, out);
        };
        let is_number = matches!(
            scalar,
            Scalar::Int { .. }
                | Scalar::Decimal { .. }
                | Scalar::BFloat16
                | Scalar::Float32
                | Scalar::Float64
        );
        let takes_text = match kind {
            Kind::Int | Kind::Decimal => is_number,
            Kind::Uuid => *scalar == Scalar::String,
            Kind::Ipv4 | Kind::Ipv6 => {
                matches!(scalar, Scalar::String | Scalar::Ipv4 | Scalar::Ipv6)
            }
            Kind::Date => matches!(scalar, Scalar::DateTime { .. } | Scalar::DateTime64 { .. }),
            _ => kind == Kind::Text,
        };
        if let Some(number) = (kind == Kind::Int).then(|| value.extract::<i64>().ok()).flatten() {
            return Ok(scalar.push_int(number.into(), out)?);
        }
        match kind {
            _ if takes_text => self.push_text(scalar, value, out)?,
            Kind::Int => return Err(misfit("so large a number", scalar).into()),
            Kind::Bool => scalar.push_bool(value.is_truthy()?, out)?,
            Kind::Float => scalar.push_float(value.extract()?, out)?,
            Kind::Bytes => {
                scalar.push_bytes(value.cast::<PyBytes>().map_err(PyErr::from)?.as_bytes(), out)?
            }
            Kind::Uuid => push_uuid(scalar, value, out)?,
            Kind::Instant => self.push_datetime(scalar, value, out)?,
            Kind::Date => {
                let ordinal: i64 = value.call_method0(intern!(py, "toordinal"))?.extract()?;
                scalar.push_days(ordinal - EPOCH_ORDINAL, out)?;
            }
            Kind::Duration => {
                let (seconds, nanos) = seconds_and_nanos(value)?;
                scalar
                    .push_duration(i128::from(seconds) * 1_000_000_000 + i128::from(nanos), out)?;
            }
            _ => return Err(refusal(value, scalar)),
        }
        Ok(())
    }

    fn push_text(
        &mut self,
        scalar: &Scalar,
        value: &Bound<'_, PyAny>,
        out: &mut Vec<u8>,
    ) -> Outcome {
        let text = text_of(value, scalar)?;
        let text = text.to_str().map_err(|_| misfit("text with a lone surrogate", scalar))?;
        let mut raised = None;
        let mut to_utc = |seconds| {
            self.utc_seconds(value.py(), scalar, seconds, false).map_err(|error| {
                raised = Some(error);
                misfit("a naive time", scalar)
            })
        };
        let result = scalar.push_text(text, &mut to_utc, out);
        raised.map_or(result.map_err(Fault::from), |error| Err(error.into()))
    }

    fn push_datetime(
        &mut self,
        scalar: &Scalar,
        value: &Bound<'_, PyAny>,
        out: &mut Vec<u8>,
    ) -> Outcome {
        let py = value.py();
        let zone = value.getattr(intern!(py, "tzinfo"))?;
        let is_naive = zone.is_none();
        if !is_naive && matches!(scalar, Scalar::Date | Scalar::Date32) {
            // Midnight is midnight where the value is, whatever the time is in UTC.
            let wall_clock = self.classes.datetime.bind(py).call_method1(
                intern!(py, "combine"),
                (value, value.call_method0(intern!(py, "time"))?),
            )?;
            return self.push_datetime(scalar, &wall_clock, out);
        }
        let epoch = if is_naive { &self.classes.naive_epoch } else { &self.classes.epoch };
        let (mut seconds, nanos) = seconds_and_nanos(&value.sub(epoch)?)?;
        if is_naive && !matches!(scalar, Scalar::Date | Scalar::Date32) && !self.is_utc(scalar) {
            let is_second_reading = value.getattr(intern!(py, "fold"))?.is_truthy()?;
            seconds = self.utc_seconds(py, scalar, seconds, is_second_reading)?;
        }
        Ok(scalar.push_instant(seconds, nanos, out)?)
    }

    fn is_utc(&self, scalar: &Scalar) -> bool {
        matches!(scalar.zone().unwrap_or(&self.default_zone), "UTC" | "Etc/UTC")
    }

    fn utc_seconds(
        &mut self,
        py: Python<'_>,
        scalar: &Scalar,
        seconds: i64,
        fold: bool,
    ) -> PyResult<i64> {
        if self.is_utc(scalar) {
            return Ok(seconds);
        }
        let name = scalar.zone().unwrap_or(&self.default_zone);
        if !self.zones.contains_key(name) {
            self.zones.insert(name.into(), self.classes.zone_named.call1(py, (name,))?);
        }
        self.classes.to_utc.bind(py).call1((seconds, &self.zones[name], fold))?.extract()
    }
}

/// Gives `None`, and adds nothing, unless the type has at most 64 bits and holds the value.
#[inline(always)]
fn push_small_int(
    bytes: u8,
    signed: bool,
    value: &Bound<'_, PyAny>,
    out: &mut Vec<u8>,
) -> Option<()> {
    let number = || value.extract::<i64>().ok();
    match (bytes, signed) {
        (1, false) => out.push(number()?.try_into().ok()?),
        (1, true) => out.extend_from_slice(&i8::try_from(number()?).ok()?.to_le_bytes()),
        (2, false) => out.extend_from_slice(&u16::try_from(number()?).ok()?.to_le_bytes()),
        (2, true) => out.extend_from_slice(&i16::try_from(number()?).ok()?.to_le_bytes()),
        (4, false) => out.extend_from_slice(&u32::try_from(number()?).ok()?.to_le_bytes()),
        (4, true) => out.extend_from_slice(&i32::try_from(number()?).ok()?.to_le_bytes()),
        (8, false) => out.extend_from_slice(&value.extract::<u64>().ok()?.to_le_bytes()),
        (8, true) => out.extend_from_slice(&number()?.to_le_bytes()),
        _ => return None,
    }
    Some(())
}

fn push_uuid(scalar: &Scalar, value: &Bound<'_, PyAny>, out: &mut Vec<u8>) -> Outcome {
    Ok(scalar.push_uuid(value.getattr(intern!(value.py(), "int"))?.extract()?, out)?)
}

/// A `timedelta` as whole seconds, rounded down, and the nanoseconds after them.
fn seconds_and_nanos(delta: &Bound<'_, PyAny>) -> PyResult<(i64, u32)> {
    let py = delta.py();
    let part = |name| delta.getattr(name)?.extract::<i64>();
    let seconds = part(intern!(py, "days"))? * SECONDS_PER_DAY + part(intern!(py, "seconds"))?;
    Ok((seconds, part(intern!(py, "microseconds"))? as u32 * 1000))
}
