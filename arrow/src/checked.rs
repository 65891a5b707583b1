//! Reads single cells out of an array of any supported type.
//!
//! arrow-rs's typed arrays are sound only after a validation of the whole array. That would read a
//! shared dictionary, or all the items of a sliced list, again for every batch, and it would refuse
//! ClickHouse's strings, which need not be UTF-8. So this module reads arrow-rs's buffers, and
//! checks each offset and index when it is used. `None` means that one points outside its buffer.

use std::ops::Range;

use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer, i256};
use arrow_data::{ArrayData, ByteView, MAX_INLINE_VIEW_LEN};
use arrow_schema::{DataType, IntervalUnit};
use half::f16;

const _: () = assert!(cfg!(target_endian = "little"), "Arrow's buffers are read as little-endian");

/// The size in bytes of each value of `data_type`, if they all have the same.
pub fn fixed_width(data_type: &DataType) -> Option<usize> {
    match *data_type {
        DataType::FixedSizeBinary(width) => width.try_into().ok(),
        _ => data_type.primitive_width(),
    }
}

/// An array whose offsets and indices are checked as they are read.
pub(crate) struct CheckedArray {
    len: usize,
    offset: usize,
    nulls: Option<NullBuffer>,
    values: Values,
}

enum Values {
    Null,
    Boolean(BooleanBuffer),
    Fixed { bytes: Buffer, width: usize, scalar: Scalar },
    Bytes(Offsets, Buffer),
    Views(Buffer, Vec<Buffer>),
    List(Offsets, Box<CheckedArray>),
    ListView { starts: Offsets, sizes: Offsets, items: Box<CheckedArray> },
    FixedList(usize, Box<CheckedArray>),
    Struct(Vec<CheckedArray>),
    Dictionary { indices: Box<CheckedArray>, values: Box<CheckedArray> },
    Runs { ends: Box<CheckedArray>, values: Box<CheckedArray> },
}

/// One value, whatever layout it was stored in.
#[derive(Clone)]
pub(crate) enum Cell<'a> {
    Null,
    Boolean(bool),
    Fixed(Scalar, &'a [u8]),
    Bytes(&'a [u8]),
    /// These rows of the items.
    List(&'a CheckedArray, Range<usize>),
    /// This row of each field.
    Struct(&'a [CheckedArray], usize),
}

/// What the bytes of a fixed-width value mean.
#[derive(Clone, Copy)]
pub(crate) enum Scalar {
    /// Also times and decimals, as counts of their unit.
    Signed,
    Unsigned,
    Float,
    Binary,
    /// Signed integers of these widths.
    Interval(&'static [usize]),
}

impl Scalar {
    pub(crate) fn of(data_type: &DataType) -> Self {
        match data_type {
            DataType::FixedSizeBinary(_) => Self::Binary,
            DataType::Interval(IntervalUnit::DayTime) => Self::Interval(&[4, 4]),
            DataType::Interval(IntervalUnit::MonthDayNano) => Self::Interval(&[4, 4, 8]),
            _ if data_type.is_floating() => Self::Float,
            _ if data_type.is_unsigned_integer() => Self::Unsigned,
            _ => Self::Signed,
        }
    }

    /// The value of a signed or unsigned integer of 1 to 32 bytes.
    #[inline]
    pub(crate) fn integer(self, bytes: &[u8]) -> i256 {
        let is_signed = !matches!(self, Self::Unsigned);
        match (bytes.try_into(), bytes.try_into()) {
            (Ok(word), _) if is_signed => i64::from_le_bytes(word).into(),
            (_, Ok(word)) if is_signed => i32::from_le_bytes(word).into(),
            _ => {
                let is_negative = is_signed && bytes[bytes.len() - 1] >= 0x80;
                let mut wide = [if is_negative { 0xff } else { 0 }; size_of::<i256>()];
                wide[..bytes.len()].copy_from_slice(bytes);
                i256::from_le_bytes(wide)
            }
        }
    }
}

/// The value of a float of 2, 4 or 8 bytes.
#[inline]
pub(crate) fn float(bytes: &[u8]) -> f64 {
    match *bytes {
        [low, high] => f16::from_le_bytes([low, high]).into(),
        [a, b, c, d] => f32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.try_into().map_or(f64::NAN, f64::from_le_bytes),
    }
}

impl CheckedArray {
    pub(crate) fn new(data: &ArrayData) -> Option<Self> {
        use DataType as T;
        let buffer = |index: usize| data.buffers().get(index).cloned();
        let child = |index: usize| Self::new(data.child_data().get(index)?).map(Box::new);
        let offsets = |index| match data.data_type() {
            T::LargeUtf8 | T::LargeBinary | T::LargeList(_) | T::LargeListView(_) => {
                Some(Offsets::Large(buffer(index)?.into()))
            }
            _ => Some(Offsets::Small(buffer(index)?.into())),
        };
        let fixed = |data_type| {
            let (width, scalar) = (fixed_width(data_type)?, Scalar::of(data_type));
            Some(Values::Fixed { bytes: buffer(0)?, width, scalar })
        };
        let (len, offset) = (data.len(), data.offset());
        let values = match data.data_type() {
            T::Null => Values::Null,
            T::Boolean => Values::Boolean(BooleanBuffer::new(buffer(0)?, offset, len)),
            T::Utf8 | T::Binary | T::LargeUtf8 | T::LargeBinary => {
                Values::Bytes(offsets(0)?, buffer(1)?)
            }
            T::Utf8View | T::BinaryView => Values::Views(buffer(0)?, data.buffers()[1..].to_vec()),
            T::List(_) | T::LargeList(_) | T::Map(..) => Values::List(offsets(0)?, child(0)?),
            T::ListView(_) | T::LargeListView(_) => {
                Values::ListView { starts: offsets(0)?, sizes: offsets(1)?, items: child(0)? }
            }
            T::FixedSizeList(_, size) => Values::FixedList((*size).try_into().ok()?, child(0)?),
            T::Struct(_) => {
                Values::Struct(data.child_data().iter().map(Self::new).collect::<Option<_>>()?)
            }
            T::Dictionary(index, _) => {
                let indices = Box::new(Self { len, offset, nulls: None, values: fixed(index)? });
                Values::Dictionary { indices, values: child(0)? }
            }
            T::RunEndEncoded(..) => Values::Runs { ends: child(0)?, values: child(1)? },
            other => fixed(other)?,
        };
        Some(Self { len, offset, nulls: data.nulls().cloned(), values })
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Option<Cell<'_>> {
        let slot = (row < self.len).then_some(self.offset + row)?;
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return Some(Cell::Null);
        }
        match &self.values {
            Values::Fixed { bytes, width, scalar } => {
                Some(Cell::Fixed(*scalar, bytes.get(slot * width..(slot + 1) * width)?))
            }
            Values::Bytes(offsets, bytes) => Some(Cell::Bytes(bytes.get(offsets.range(slot)?)?)),
            _ => self.get_valid(row, slot),
        }
    }

    /// The less usual layouts. They are apart so that `get` is small enough to inline.
    fn get_valid(&self, row: usize, slot: usize) -> Option<Cell<'_>> {
        Some(match &self.values {
            Values::Fixed { .. } | Values::Bytes(..) => self.get(row)?,
            Values::Null => Cell::Null,
            Values::Boolean(bits) => Cell::Boolean(bits.value(row)),
            Values::Views(views, buffers) => {
                Cell::Bytes(viewed(views.as_chunks().0.get(slot)?, buffers)?)
            }
            Values::List(offsets, items) => Cell::List(items, offsets.range(slot)?),
            Values::ListView { starts, sizes, items } => {
                let start = starts.get(slot)?;
                Cell::List(items, start..start + sizes.get(slot)?)
            }
            Values::FixedList(size, items) => Cell::List(items, slot * size..(slot + 1) * size),
            Values::Struct(fields) => Cell::Struct(fields, slot),
            Values::Dictionary { indices, values } => values.get(indices.index(row)?)?,
            Values::Runs { ends, values } => values.get(ends.first_above(slot)?)?,
        })
    }

    /// In a column of integers, the value at `row`.
    #[inline]
    fn index(&self, row: usize) -> Option<usize> {
        let Cell::Fixed(scalar, bytes) = self.get(row)? else { return None };
        scalar.integer(bytes).as_i128().try_into().ok()
    }

    /// In a column of run ends, the run that holds `slot`.
    fn first_above(&self, slot: usize) -> Option<usize> {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = low.midpoint(high);
            if self.index(middle)? > slot { high = middle } else { low = middle + 1 }
        }
        Some(low)
    }
}

/// A view holds a short value after its length, and points to a long one.
fn viewed<'a>(view: &'a [u8; size_of::<u128>()], buffers: &'a [Buffer]) -> Option<&'a [u8]> {
    let ByteView { length, buffer_index, offset, .. } = u128::from_le_bytes(*view).into();
    let (bytes, start) = match length {
        ..=MAX_INLINE_VIEW_LEN => (&view[..], size_of_val(&length)),
        _ => (buffers.get(buffer_index as usize)?.as_slice(), offset as usize),
    };
    bytes.get(start..start + length as usize)
}

enum Offsets {
    Small(ScalarBuffer<i32>),
    Large(ScalarBuffer<i64>),
}

impl Offsets {
    #[inline]
    fn get(&self, slot: usize) -> Option<usize> {
        match self {
            Self::Small(offsets) => (*offsets.get(slot)?).try_into().ok(),
            Self::Large(offsets) => (*offsets.get(slot)?).try_into().ok(),
        }
    }

    #[inline]
    fn range(&self, slot: usize) -> Option<Range<usize>> {
        let (start, end) = (self.get(slot)?, self.get(slot + 1)?);
        (start <= end).then_some(start..end)
    }
}
