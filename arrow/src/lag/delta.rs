//! Subtracts each lagged value from its value.

use std::ops::RangeInclusive;

use arrow_buffer::{MutableBuffer, NullBufferBuilder, i256};
use arrow_data::ArrayData;
use arrow_schema::{DECIMAL128_MAX_PRECISION, DECIMAL256_MAX_PRECISION, DataType, Field, TimeUnit};
use tightwire::lag::{self, Delta};
use tightwire::{Error, Result};

use super::describe;
use super::rows::malformed;
use crate::checked::{Cell, CheckedArray, Scalar, float};

const SECONDS_PER_DAY: i64 = 86_400;

/// The deltas of one value column.
pub(super) struct DeltaColumn {
    value: Field,
    kind: Delta,
    pub(super) data_type: DataType,
}

impl DeltaColumn {
    /// `value` is free of dictionaries and runs.
    pub(super) fn new(value: &Field, kind: Delta) -> Result<Self> {
        use DataType as T;
        // A point in time is not reset to zero, so it has only differences.
        let elapsed = |unit| (T::Duration(unit), Delta::Difference);
        // A difference of two decimals can have one more digit than either.
        let widened = |precision: u8, max: u8| precision.saturating_add(1).min(max);
        let (data_type, kind) = match *value.data_type() {
            T::UInt8 | T::UInt16 | T::UInt32 | T::UInt64 if kind == Delta::Counter => {
                (T::UInt64, kind)
            }
            ref integer if integer.is_integer() => (T::Int64, kind),
            T::Float16 | T::Float32 | T::Float64 => (T::Float64, kind),
            T::Decimal32(digits, scale)
            | T::Decimal64(digits, scale)
            | T::Decimal128(digits, scale) => {
                (T::Decimal128(widened(digits, DECIMAL128_MAX_PRECISION), scale), kind)
            }
            T::Decimal256(digits, scale) => {
                (T::Decimal256(widened(digits, DECIMAL256_MAX_PRECISION), scale), kind)
            }
            T::Duration(unit) => (T::Duration(unit), kind),
            T::Timestamp(unit, _) | T::Time32(unit) | T::Time64(unit) => elapsed(unit),
            T::Date32 => elapsed(TimeUnit::Second),
            T::Date64 => elapsed(TimeUnit::Millisecond),
            ref other => {
                return Err(Error::invalid_argument(format_args!(
                    "expected numbers or times in {:?} for its delta, found {other}",
                    value.name()
                )));
            }
        };
        Ok(Self { value: value.clone(), kind, data_type })
    }

    /// The deltas of a batch whose first row is `first_row` of the stream, counted from 0.
    pub(super) fn build(
        &self,
        values: &CheckedArray,
        lagged: &lag::Column,
        first_row: u64,
    ) -> Result<ArrayData> {
        let width = self.data_type.primitive_width().expect("a delta has a fixed width");
        let mut bytes = MutableBuffer::new(values.len() * width);
        let (mut nulls, range) = (NullBufferBuilder::new(values.len()), self.range());
        for (row, previous) in lagged.iter().enumerate() {
            let (Some(previous), Some(Cell::Fixed(scalar, current))) = (previous, values.get(row))
            else {
                nulls.append_null();
                bytes.extend_zeros(width);
                continue;
            };
            nulls.append_non_null();
            if let Scalar::Float = scalar {
                let delta = self.kind.between(float(previous), float(current), |a, b| Some(a - b));
                bytes.push(delta.unwrap_or(f64::NAN));
                continue;
            }
            let counts = [previous, current].map(|bytes| scalar.integer(bytes));
            let delta = self.exact(counts).filter(|delta| range.contains(delta));
            let delta = delta.ok_or_else(|| self.overflow(counts, first_row + row as u64))?;
            bytes.extend_from_slice(&delta.to_le_bytes()[..width]);
        }
        let array = ArrayData::builder(self.data_type.clone()).len(values.len());
        let array = array.add_buffer(bytes.into()).nulls(nulls.finish());
        array.build().map_err(|_| malformed(&self.value))
    }

    fn exact(&self, [previous, current]: [i256; 2]) -> Option<i256> {
        let delta = self.kind.between(previous, current, i256::checked_sub)?;
        match self.value.data_type() {
            DataType::Date32 => delta.checked_mul(SECONDS_PER_DAY.into()),
            _ => Some(delta),
        }
    }

    /// The counts that the type of the deltas can hold.
    fn range(&self) -> RangeInclusive<i256> {
        match self.data_type {
            DataType::UInt64 => i256::ZERO..=i256::from_i128(u64::MAX.into()),
            DataType::Decimal128(digits, _) | DataType::Decimal256(digits, _) => {
                let max = i256::from(10).wrapping_pow(digits.into()).wrapping_sub(i256::ONE);
                max.wrapping_neg()..=max
            }
            _ => i64::MIN.into()..=i64::MAX.into(),
        }
    }

    fn overflow(&self, counts: [i256; 2], row: u64) -> Error {
        let values = counts.map(|count| describe::count(count, self.value.data_type()));
        Delta::overflow(self.value.name(), row, values, &self.data_type)
    }
}
