//! The values of one column, in flat buffers.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::fault::excerpt;
use super::types::{Scalar, Type};
use crate::{Error, ErrorCode, Result};

/// The most types that one Dynamic column may gather, so that finding one stays quick.
const MAX_DYNAMIC_TYPES: usize = 4096;

/// The values of one column. Its [`Type`] says what they mean.
///
/// Offsets start with 0 and have one more entry than there are rows, as in Arrow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Column {
    /// Any scalar but `String`, stored as [`Scalar`] describes. `Tuple()` has one byte a row.
    Fixed {
        /// The bytes of one value.
        width: usize,
        /// All values.
        bytes: Vec<u8>,
    },
    /// `String`, or `JSON` as the text of each object.
    String {
        /// Where each value starts in `bytes`.
        offsets: Vec<u32>,
        /// All values.
        bytes: Vec<u8>,
    },
    /// `Nullable(T)`.
    Nullable {
        /// 1 for each NULL, else 0.
        nulls: Vec<u8>,
        /// A value for every row, with a placeholder for each NULL.
        values: Box<Column>,
    },
    /// `Array(T)`, or a `Map`, whose items are a tuple of the keys and the values.
    Array {
        /// Where each array starts in `items`.
        offsets: Vec<u32>,
        /// The items of all arrays.
        items: Box<Column>,
    },
    /// A `Tuple` with at least one element.
    Tuple(Vec<Column>),
    /// `LowCardinality(T)`, as it is read from Native. A plain column of `T` is as valid.
    Dictionary {
        /// The row of `values` that each row has.
        indexes: Vec<u32>,
        /// A plain column of `T`.
        values: Box<Column>,
    },
    /// `Variant`.
    Variant(Variant),
    /// `Dynamic`.
    Dynamic {
        /// The type of each member of `values`. A type may occur twice.
        types: Vec<Type>,
        /// The values.
        values: Variant,
    },
    /// `JSON`, taken apart into paths.
    Json {
        /// A column for each of the type's typed paths.
        typed: Vec<Column>,
        /// The other paths that each row has, as a `Map(String, Dynamic)` with dotted keys.
        others: Box<Column>,
    },
}

/// Values that each belong to one of several columns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    /// The member that holds each row's value, or [`Variant::NULL`].
    pub choices: Vec<u32>,
    /// Where each row's value is in its member. Within a member these ascend.
    pub positions: Vec<u32>,
    /// A column for each type.
    pub members: Vec<Column>,
}

impl Variant {
    /// The choice of a row that is NULL.
    pub const NULL: u32 = u32::MAX;

    /// Joins members whose values are in the order of the rows.
    pub fn from_choices(choices: Vec<u32>, members: Vec<Column>) -> Self {
        let mut counts = vec![0; members.len()];
        let mut next = |choice: u32| {
            let count: &mut u32 = counts.get_mut(choice as usize)?;
            Some(core::mem::replace(count, *count + 1))
        };
        let positions = choices.iter().map(|&choice| next(choice).unwrap_or(0)).collect();
        Self { choices, positions, members }
    }

    /// Starts a row, and returns the member to which the caller adds its value.
    pub fn choose(&mut self, member: usize) -> &mut Column {
        self.choices.push(member as u32);
        self.positions.push(self.members[member].len() as u32);
        &mut self.members[member]
    }

    /// Adds a NULL.
    pub fn push_null(&mut self) {
        self.choices.push(Self::NULL);
        self.positions.push(0);
    }

    /// The member of a row and its position there, or `None` for NULL.
    pub fn get(&self, row: usize) -> Option<(usize, usize)> {
        let choice = self.choices[row];
        (choice != Self::NULL).then(|| (choice as usize, self.positions[row] as usize))
    }

    /// Keeps the first `rows` rows.
    pub fn truncate(&mut self, rows: usize) {
        for row in (rows..self.choices.len()).rev() {
            if let Some((member, position)) = self.get(row) {
                self.members[member].truncate(position);
            }
        }
        self.choices.truncate(rows);
        self.positions.truncate(rows);
    }

    /// Finds the member of a Dynamic column that has the type `ty`, or adds one.
    ///
    /// # Errors
    /// `LIMIT_EXCEEDED` beyond 4,096 types.
    pub fn member_for(&mut self, types: &mut Vec<Type>, ty: &Type) -> Result<usize> {
        if let Some(member) = types.iter().position(|known| known == ty) {
            return Ok(member);
        }
        if types.len() >= MAX_DYNAMIC_TYPES {
            let message = format_args!("a Dynamic column has over {MAX_DYNAMIC_TYPES} types");
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        types.push(ty.clone());
        self.members.push(Column::new(ty));
        Ok(types.len() - 1)
    }

    fn fits(&self, types: &[Type]) -> bool {
        let lens: Vec<usize> = self.members.iter().map(Column::len).collect();
        let is_inside = |(member, position)| lens.get(member).is_some_and(|&len| position < len);
        self.members.len() == types.len()
            && self.members.iter().zip(types).all(|(member, ty)| member.fits(ty, member.len()))
            && self.positions.len() == self.choices.len()
            && (0..self.choices.len()).filter_map(|row| self.get(row)).all(is_inside)
    }
}

/// Ends a string or an array at `end`.
///
/// # Errors
/// `LIMIT_EXCEEDED` if the column has outgrown its 32-bit offsets.
#[inline]
pub fn push_offset(offsets: &mut Vec<u32>, end: usize) -> Result<()> {
    let too_large = |_| Error::new(ErrorCode::LimitExceeded, "a column of one block is over 4 GiB");
    offsets.push(end.try_into().map_err(too_large)?);
    Ok(())
}

impl Column {
    /// An empty column. `LowCardinality` starts as a plain column, and `JSON` as text.
    pub fn new(ty: &Type) -> Self {
        match ty {
            Type::Scalar(scalar) => match scalar.width() {
                Some(width) => Self::Fixed { width, bytes: Vec::new() },
                None => Self::strings(),
            },
            Type::Json(_) => Self::strings(),
            Type::LowCardinality(inner) | Type::Alias { inner, .. } => Self::new(inner),
            Type::Nullable(inner) => {
                Self::Nullable { nulls: Vec::new(), values: Self::new(inner).into() }
            }
            Type::Array(item) => Self::Array { offsets: vec![0], items: Self::new(item).into() },
            Type::Map(key, value) => Self::map(vec![0], Self::new(key), Self::new(value)),
            Type::Tuple { types, .. } if types.is_empty() => Self::new(&Scalar::Nothing.into()),
            Type::Tuple { types, .. } => Self::Tuple(types.iter().map(Self::new).collect()),
            Type::Variant(types) => {
                let members = types.iter().map(Self::new).collect();
                Self::Variant(Variant { members, ..Variant::default() })
            }
            Type::Dynamic { .. } => Self::Dynamic { types: Vec::new(), values: Variant::default() },
        }
    }

    /// An empty column of the `JSON` type `ty` that holds paths and not text.
    pub fn json_paths(ty: &Type) -> Self {
        let typed = ty.plain().children().into_iter().map(Self::new).collect();
        let values = Self::new(&Type::Dynamic { max_types: None });
        Self::Json { typed, others: Self::map(vec![0], Self::strings(), values).into() }
    }

    /// A `Map` column.
    pub fn map(offsets: Vec<u32>, keys: Self, values: Self) -> Self {
        Self::Array { offsets, items: Self::Tuple(vec![keys, values]).into() }
    }

    pub(super) fn strings() -> Self {
        Self::String { offsets: vec![0], bytes: Vec::new() }
    }

    /// The offsets, keys and values of a `Map` column.
    pub fn as_map(&self) -> Option<(&[u32], &Self, &Self)> {
        let Self::Array { offsets, items } = self else { return None };
        let Self::Tuple(pair) = &**items else { return None };
        let [keys, values] = &pair[..] else { return None };
        Some((offsets, keys, values))
    }

    /// The offsets, keys and values of a `Map` column, to add to.
    pub fn as_map_mut(&mut self) -> Option<(&mut Vec<u32>, &mut Self, &mut Self)> {
        let Self::Array { offsets, items } = self else { return None };
        let Self::Tuple(pair) = &mut **items else { return None };
        let [keys, values] = &mut pair[..] else { return None };
        Some((offsets, keys, values))
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Fixed { width, bytes } => bytes.len().checked_div(*width).unwrap_or(0),
            Self::String { offsets, .. } | Self::Array { offsets, .. } => {
                offsets.len().saturating_sub(1)
            }
            Self::Nullable { nulls, .. } => nulls.len(),
            Self::Tuple(elements) => elements.first().map_or(0, Self::len),
            Self::Dictionary { indexes, .. } => indexes.len(),
            Self::Variant(values) | Self::Dynamic { values, .. } => values.choices.len(),
            Self::Json { others, .. } => others.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The stored bytes of a row of a scalar column, `Nullable` and `LowCardinality` ones included.
    /// Gives `None` for NULL and for any other column.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn stored(&self, row: usize) -> Option<&[u8]> {
        match self {
            Self::Fixed { width, bytes } => Some(&bytes[row * width..][..*width]),
            Self::String { offsets, bytes } => {
                Some(&bytes[offsets[row] as usize..offsets[row + 1] as usize])
            }
            Self::Nullable { nulls, values } if nulls[row] == 0 => values.stored(row),
            Self::Dictionary { indexes, values } => values.stored(indexes[row] as usize),
            _ => None,
        }
    }

    /// Adds a value to a `Fixed` or `String` column, given the bytes that it stores.
    pub(super) fn push_stored(&mut self, stored: &[u8]) -> Result<()> {
        match self {
            Self::Fixed { bytes, .. } => bytes.extend_from_slice(stored),
            Self::String { offsets, bytes } => {
                bytes.extend_from_slice(stored);
                push_offset(offsets, bytes.len())?;
            }
            _ => return Err(mismatch(&"a scalar")),
        }
        Ok(())
    }

    /// About how many bytes the values take in Native.
    pub fn byte_size(&self) -> usize {
        let sum = |columns: &[Self]| columns.iter().map(Self::byte_size).sum::<usize>();
        match self {
            Self::Fixed { bytes, .. } => bytes.len(),
            Self::String { bytes, .. } => bytes.len() + self.len(),
            Self::Nullable { values, .. } | Self::Dictionary { values, .. } => {
                self.len() + values.byte_size()
            }
            Self::Array { items, .. } => 8 * self.len() + items.byte_size(),
            Self::Tuple(elements) => sum(elements),
            Self::Variant(values) | Self::Dynamic { values, .. } => {
                self.len() + sum(&values.members)
            }
            Self::Json { typed, others } => sum(typed) + others.byte_size(),
        }
    }

    /// Keeps the first `rows` rows. It also removes what a half-written row left behind.
    pub fn truncate(&mut self, rows: usize) {
        let cut = |offsets: &mut Vec<u32>| {
            offsets.truncate(rows.saturating_add(1));
            offsets.last().map_or(0, |&end| end as usize)
        };
        match self {
            Self::Fixed { width, bytes } => bytes.truncate(rows.saturating_mul(*width)),
            Self::String { offsets, bytes } => bytes.truncate(cut(offsets)),
            Self::Nullable { nulls, values } => {
                nulls.truncate(rows);
                values.truncate(rows);
            }
            Self::Array { offsets, items } => items.truncate(cut(offsets)),
            Self::Tuple(elements) => elements.iter_mut().for_each(|it| it.truncate(rows)),
            Self::Dictionary { indexes, .. } => indexes.truncate(rows),
            Self::Variant(values) | Self::Dynamic { values, .. } => values.truncate(rows),
            Self::Json { typed, others } => {
                typed.iter_mut().for_each(|it| it.truncate(rows));
                others.truncate(rows);
            }
        }
    }

    /// Adds the type's own default: zero, empty, NULL, or an Enum's lowest value.
    ///
    /// # Errors
    /// `INVALID_ARGUMENT` if the column is not of the type `ty`.
    pub fn push_default(&mut self, ty: &Type) -> Result<()> {
        match (self, ty.plain()) {
            (Self::Fixed { width, bytes }, Type::Scalar(Scalar::Enum(members))) => {
                bytes.extend(members.members()[0].1.to_le_bytes().into_iter().take(*width));
            }
            (Self::Fixed { width, bytes }, _) => bytes.resize(bytes.len() + *width, 0),
            (column @ Self::String { .. }, Type::Json(_)) => column.push_stored(b"{}")?,
            (Self::String { offsets, .. } | Self::Array { offsets, .. }, _) => {
                offsets.push(offsets.last().copied().unwrap_or(0));
            }
            (Self::Nullable { nulls, values }, Type::Nullable(inner)) => {
                nulls.push(1);
                values.push_default(inner)?;
            }
            (Self::Tuple(elements), Type::Tuple { types, .. }) => {
                elements.iter_mut().zip(types).try_for_each(|(it, ty)| it.push_default(ty))?;
            }
            (Self::Dictionary { indexes, values }, _) => {
                push_offset(indexes, values.len())?;
                values.push_default(ty)?;
            }
            (Self::Variant(values) | Self::Dynamic { values, .. }, _) => values.push_null(),
            (Self::Json { typed, others }, Type::Json(json)) => {
                let mut paths = typed.iter_mut().zip(&json.typed_paths);
                paths.try_for_each(|(column, (_, ty))| column.push_default(ty))?;
                others.push_default(ty)?;
            }
            _ => return Err(mismatch(ty)),
        }
        Ok(())
    }

    /// Checks that the buffers hold `rows` values of the type `ty`, and agree with each other.
    /// It does not check the range of a scalar.
    ///
    /// # Errors
    /// `INVALID_ARGUMENT` if they do not.
    pub fn validate(&self, ty: &Type, rows: usize) -> Result<()> {
        if self.fits(ty, rows) { Ok(()) } else { Err(mismatch(ty)) }
    }

    fn fits(&self, ty: &Type, rows: usize) -> bool {
        let ends_at = |offsets: &[u32]| {
            (offsets.first() == Some(&0) && offsets.is_sorted()).then(|| offsets[rows] as usize)
        };
        let fits_map = |map: &Self, key: &Type, value: &Type| {
            map.as_map().is_some_and(|(offsets, keys, values)| {
                ends_at(offsets).is_some_and(|end| keys.fits(key, end) && values.fits(value, end))
            })
        };
        let all_fit = |columns: &[Self], types: Vec<&Type>| {
            columns.len() == types.len()
                && columns.iter().zip(types).all(|(column, ty)| column.fits(ty, rows))
        };
        self.len() == rows
            && match (self, ty) {
                (_, Type::Alias { inner, .. }) => self.fits(inner, rows),
                (Self::Dictionary { indexes, values }, Type::LowCardinality(inner)) => {
                    let len = values.len();
                    values.fits(inner, len) && indexes.iter().all(|&index| (index as usize) < len)
                }
                (_, Type::LowCardinality(inner)) => self.fits(inner, rows),
                (Self::Fixed { width, bytes }, Type::Scalar(scalar)) => {
                    scalar.width() == Some(*width) && bytes.len() == rows * width
                }
                (Self::Fixed { width: 1, .. }, Type::Tuple { types, .. }) => types.is_empty(),
                (Self::String { offsets, bytes }, Type::Scalar(Scalar::String) | Type::Json(_)) => {
                    ends_at(offsets) == Some(bytes.len())
                }
                (Self::Nullable { nulls, values }, Type::Nullable(inner)) => {
                    nulls.iter().all(|&flag| flag <= 1) && values.fits(inner, rows)
                }
                (Self::Array { offsets, items }, Type::Array(item)) => {
                    ends_at(offsets).is_some_and(|end| items.fits(item, end))
                }
                (_, Type::Map(key, value)) => fits_map(self, key, value),
                (Self::Tuple(elements), Type::Tuple { .. }) => all_fit(elements, ty.children()),
                (Self::Variant(values), Type::Variant(types))
                | (Self::Dynamic { types, values }, Type::Dynamic { .. }) => values.fits(types),
                (Self::Json { typed, others }, Type::Json(_)) => {
                    all_fit(typed, ty.children())
                        && fits_map(
                            others,
                            &Scalar::String.into(),
                            &Type::Dynamic { max_types: None },
                        )
                }
                _ => false,
            }
    }
}

#[cold]
pub(super) fn mismatch(ty: &impl core::fmt::Display) -> Error {
    Error::invalid_argument(format_args!("the buffers are not a column of {}", excerpt(ty)))
}
