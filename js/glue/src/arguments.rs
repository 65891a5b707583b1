//! Reads the arguments of a call as Rust types, and names the argument that does not fit.

use alloc::vec::Vec;

use tightwire::{Error, Result};

use crate::Value;

impl<'a> Value<'a> {
    /// The field `name` of a record. A missing field reads as `null`.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if the field has another type, or is out of range for `T`.
    pub fn get<T: Argument<'a>>(&'a self, name: &str) -> Result<T> {
        T::read(self.field(name), name)
    }

    /// The field `name`, or `default` if it is missing or `null`.
    ///
    /// # Errors
    ///
    /// As [`get`](Self::get).
    pub fn get_or<T: Argument<'a>>(&'a self, name: &str, default: T) -> Result<T> {
        Ok(self.get::<Option<T>>(name)?.unwrap_or(default))
    }

    fn field(&self, name: &str) -> &Self {
        let Self::Record(fields) = self else { return &Self::Null };
        fields.iter().find(|(key, _)| key == name).map_or(&Self::Null, |(_, value)| value)
    }

    fn mismatch(&self, name: &str, expected: &str) -> Error {
        let found = match self {
            Self::Null => "nothing",
            Self::Bool(_) => "a boolean",
            Self::Number(number) if number.is_nan() => "NaN",
            Self::Number(number) if !is_whole(*number) => "a fraction",
            Self::Number(_) | Self::BigInt(_) => "a number",
            Self::Text(_) => "a string",
            Self::Bytes(_) | Self::Unwritten(..) => "bytes",
            Self::List(_) => "an array",
            Self::Record(_) => "an object",
            Self::Handle(_) | Self::Other => "an unusable value",
        };
        Error::invalid_argument(format_args!("{name} must be {expected}, found {found}"))
    }

    fn integer(&self, name: &str) -> Result<i128> {
        match *self {
            Self::BigInt(number) => Ok(number),
            Self::Handle(handle) => Ok(handle.into()),
            // The cast saturates, so `Infinity` is the largest value.
            Self::Number(number) if is_whole(number) => Ok((number as i64).into()),
            _ => Err(self.mismatch(name, "an integer")),
        }
    }
}

/// A type that a field can be read as. `name` is the field's name, for the error message.
pub trait Argument<'a>: Sized {
    fn read(value: &'a Value<'a>, name: &str) -> Result<Self>;
}

macro_rules! arguments {
    ($($target:ty, $expected:literal: $pattern:pat => $result:expr;)*) => {$(
        impl<'a> Argument<'a> for $target {
            fn read(value: &'a Value<'a>, name: &str) -> Result<Self> {
                match value {
                    $pattern => Ok($result),
                    _ => Err(value.mismatch(name, $expected)),
                }
            }
        }
    )*};
}

arguments! {
    bool, "a boolean": Value::Bool(flag) => *flag;
    f64, "a number": Value::Number(number) => *number;
    &'a str, "a string": Value::Text(text) => text;
    &'a [u8], "bytes": Value::Bytes(bytes) => bytes;
    &'a [Value<'a>], "an array": Value::List(items) => items;
}

macro_rules! integers {
    ($($target:ty),*) => {$(
        impl Argument<'_> for $target {
            fn read(value: &Value<'_>, name: &str) -> Result<Self> {
                let number = value.integer(name)?;
                Self::try_from(number).map_err(|_| out_of_range(name, number))
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64);

/// Saturates, so that a limit of 8 GiB is as valid in 32-bit wasm as in the addon.
impl Argument<'_> for usize {
    fn read(value: &Value<'_>, name: &str) -> Result<Self> {
        Ok(u64::read(value, name)?.try_into().unwrap_or(Self::MAX))
    }
}

impl<'a> Argument<'a> for &'a Value<'a> {
    fn read(value: &'a Value<'a>, _name: &str) -> Result<Self> {
        Ok(value)
    }
}

impl<'a, T: Argument<'a>> Argument<'a> for Option<T> {
    fn read(value: &'a Value<'a>, name: &str) -> Result<Self> {
        match value {
            Value::Null => Ok(None),
            _ => T::read(value, name).map(Some),
        }
    }
}

impl<'a, T: Argument<'a>> Argument<'a> for Vec<T> {
    fn read(value: &'a Value<'a>, name: &str) -> Result<Self> {
        <&[Value]>::read(value, name)?.iter().map(|item| T::read(item, name)).collect()
    }
}

/// The infinities count as whole. `core` has no `f64::trunc`.
fn is_whole(number: f64) -> bool {
    number.abs() >= i64::MAX as f64 || number as i64 as f64 == number
}

fn out_of_range(name: &str, number: i128) -> Error {
    let (sign, size) = (if number < 0 { "-" } else { "" }, number.unsigned_abs());
    let size = u64::try_from(size).unwrap_or(u64::MAX);
    Error::invalid_argument(format_args!("{name} is out of range: {sign}{size}"))
}
