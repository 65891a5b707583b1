//! The values that cross between JavaScript and Rust.

use alloc::borrow::{Cow, ToOwned};
use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use tightwire::buffer::{self, Uninit};
use tightwire::{Error, Result};

/// A backend reads nested arguments only this deep, because an object may contain itself.
pub const MAX_DEPTH: usize = 8;

/// Fills the whole of a buffer that a backend has allocated.
pub type Writer<'a> = Box<dyn FnOnce(&mut Uninit) -> Result<&mut [u8]> + Send + 'a>;

/// A JavaScript value.
pub enum Value<'a> {
    /// `null`. In an argument, `undefined` becomes this too.
    Null,
    /// A `boolean`.
    Bool(bool),
    /// A `number`.
    Number(f64),
    /// A `bigint`. One that does not fit arrives as [`Self::Other`].
    BigInt(i128),
    /// A `string`.
    Text(Cow<'a, str>),
    /// A `Uint8Array`.
    Bytes(Cow<'a, [u8]>),
    /// A `Uint8Array` of this length. The backend allocates it and the writer fills it in place.
    Unwritten(usize, Writer<'a>),
    /// An array.
    List(Vec<Value<'a>>),
    /// A plain object.
    Record(Vec<(Cow<'static, str>, Value<'a>)>),
    /// The handle of a Rust object that outlives the call. See [`free`](crate::free).
    Handle(u64),
    /// An argument that no call takes, such as a function.
    Other,
}

/// Makes a [`Value::Record`]: `record! { "name": value, ... }`.
#[macro_export]
macro_rules! record {
    ($($name:literal: $value:expr),* $(,)?) => {{
        let mut fields = ::alloc::vec::Vec::with_capacity([$($name),*].len());
        $($crate::Value::push_field(&mut fields, $name, $value);)*
        $crate::Value::Record(fields)
    }};
}

impl<'a> Value<'a> {
    /// Adds a field for [`record!`]. A call for each field takes far less code than building them
    /// all in place.
    #[inline(never)]
    pub fn push_field(
        fields: &mut Vec<(Cow<'static, str>, Self)>,
        name: &'static str,
        value: impl Into<Self>,
    ) {
        fields.push((name.into(), value.into()));
    }

    /// Bytes that `write` puts straight into JavaScript's memory, where the backend allows it.
    pub fn unwritten(
        len: usize,
        write: impl FnOnce(&mut Uninit) -> Result<&mut [u8]> + Send + 'a,
    ) -> Self {
        Self::Unwritten(len, Box::new(write))
    }

    /// JSON text, for TypeScript to parse.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if `value` has no JSON form.
    pub fn json(value: &impl serde::Serialize) -> Result<Self> {
        let failed = |_| Error::invalid_argument("the result cannot be written as JSON");
        serde_json::to_string(value).map(Self::from).map_err(failed)
    }

    /// The same value with nothing borrowed or unwritten, so that it can go to another thread.
    ///
    /// # Errors
    ///
    /// `LIMIT_EXCEEDED` if memory runs out, or the error of a [`Writer`].
    pub fn into_owned(self) -> Result<Value<'static>> {
        Ok(match self {
            Self::Null => Value::Null,
            Self::Other => Value::Other,
            Self::Bool(flag) => flag.into(),
            Self::Number(number) => number.into(),
            Self::BigInt(number) => Value::BigInt(number),
            Self::Handle(handle) => Value::Handle(handle),
            Self::Text(text) => text.into_owned().into(),
            Self::Bytes(Cow::Owned(bytes)) => bytes.into(),
            Self::Bytes(Cow::Borrowed(bytes)) => Value::copy_of(bytes)?,
            Self::Unwritten(len, write) => {
                let mut bytes = Vec::new();
                buffer::append(&mut bytes, len, write)?;
                bytes.into()
            }
            Self::List(items) => {
                Value::List(items.into_iter().map(Self::into_owned).collect::<Result<_>>()?)
            }
            Self::Record(fields) => {
                let own = |(name, value): (_, Self)| Ok((name, value.into_owned()?));
                Value::Record(fields.into_iter().map(own).collect::<Result<_>>()?)
            }
        })
    }

    /// A copy of `bytes`.
    ///
    /// # Errors
    ///
    /// `LIMIT_EXCEEDED` if memory runs out, where `to_vec` would abort the process.
    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut copy = Vec::new();
        buffer::extend(&mut copy, bytes)?;
        Ok(copy.into())
    }
}

/// A name in snake case, as JavaScript writes it: `max_output` becomes `maxOutput`.
pub(crate) fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut spelled = String::from(words.next().unwrap_or_default());
    for word in words {
        let mut letters = word.chars();
        spelled.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        spelled.extend(letters);
    }
    spelled
}

macro_rules! from {
    ($($($source:ty),+ => |$value:pat_param| $result:expr;)*) => {$($(
        impl<'a> From<$source> for Value<'a> {
            fn from($value: $source) -> Self {
                $result
            }
        }
    )+)*};
}

from! {
    () => |()| Self::Null;
    bool => |flag| Self::Bool(flag);
    f64 => |number| Self::Number(number);
    u8, i8, u16, i16, u32, i32 => |number| Self::Number(number.into());
    usize => |count| Self::Number(count as f64);
    u64, i64 => |number| Self::BigInt(number.into());
    &'a str, String => |text| Self::Text(text.into());
    &'a [u8], Vec<u8> => |bytes| Self::Bytes(bytes.into());
    Error => |error| record! {
        "code": error.code().as_str(),
        "message": error.message_spelled(camel_case),
        "offset": error.offset().map(|offset| offset as f64),
        "serverCode": error.server_code(),
        "row": error.row().map(|row| row as f64),
        "column": error.column().map(str::to_owned),
        "attempts": error.attempts(),
        "queryId": error.query_id().map(str::to_owned),
    };
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<'a, T: Into<Value<'a>>> FromIterator<T> for Value<'a> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
