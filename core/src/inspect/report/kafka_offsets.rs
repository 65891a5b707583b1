//! Serialises an audit with its Kafka offsets as strings, since JavaScript would round them.

use serde::ser::{Serialize, SerializeSeq, SerializeStruct, SerializeTuple, Serializer};

/// The fields of an audit whose `i64`s are Kafka offsets.
const OFFSET_FIELDS: [&str; 5] =
    ["offset", "first_offset", "last_offset", "first_failure", "failing_starts"];

pub fn as_strings<T: Serialize, S: Serializer>(
    audit: &T,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    audit.serialize(Wrapped { inner: serializer, is_offset: false })
}

/// A value or a serialiser, and whether it is inside one of the [`OFFSET_FIELDS`].
struct Wrapped<T> {
    inner: T,
    is_offset: bool,
}

impl<T: Serialize + ?Sized> Serialize for Wrapped<&T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.inner.serialize(Wrapped { inner: serializer, is_offset: self.is_offset })
    }
}

/// Hands the given methods on to the inner serialiser as they are.
macro_rules! forward {
    ($($method:ident $(<$generic:ident>)? ($($name:ident: $type:ty),*) -> $output:ident;)*) => {$(
        fn $method $(<$generic: Serialize + ?Sized>)? (self, $($name: $type),*) -> Result<S::$output, S::Error> {
            self.inner.$method($($name),*)
        }
    )*};
}

impl<S: Serializer> Serializer for Wrapped<S> {
    type Ok = S::Ok;
    type Error = S::Error;
    type SerializeSeq = Wrapped<S::SerializeSeq>;
    type SerializeTuple = Wrapped<S::SerializeTuple>;
    type SerializeStruct = Wrapped<S::SerializeStruct>;
    type SerializeTupleStruct = S::SerializeTupleStruct;
    type SerializeTupleVariant = S::SerializeTupleVariant;
    type SerializeMap = S::SerializeMap;
    type SerializeStructVariant = S::SerializeStructVariant;

    fn serialize_i64(self, number: i64) -> Result<S::Ok, S::Error> {
        if self.is_offset {
            self.inner.collect_str(&number)
        } else {
            self.inner.serialize_i64(number)
        }
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.inner.serialize_some(&Wrapped { inner: value, is_offset: self.is_offset })
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Self::SerializeSeq, S::Error> {
        Ok(Wrapped { inner: self.inner.serialize_seq(len)?, is_offset: self.is_offset })
    }

    fn serialize_tuple(self, len: usize) -> Result<Self::SerializeTuple, S::Error> {
        Ok(Wrapped { inner: self.inner.serialize_tuple(len)?, is_offset: self.is_offset })
    }

    fn serialize_struct(
        self,
        name: &'static str,
        len: usize,
    ) -> Result<Self::SerializeStruct, S::Error> {
        Ok(Wrapped { inner: self.inner.serialize_struct(name, len)?, is_offset: false })
    }

    forward! {
        serialize_bool(value: bool) -> Ok;
        serialize_i8(value: i8) -> Ok;
        serialize_i16(value: i16) -> Ok;
        serialize_i32(value: i32) -> Ok;
        serialize_u8(value: u8) -> Ok;
        serialize_u16(value: u16) -> Ok;
        serialize_u32(value: u32) -> Ok;
        serialize_u64(value: u64) -> Ok;
        serialize_u128(value: u128) -> Ok;
        serialize_f32(value: f32) -> Ok;
        serialize_f64(value: f64) -> Ok;
        serialize_char(value: char) -> Ok;
        serialize_str(value: &str) -> Ok;
        serialize_bytes(value: &[u8]) -> Ok;
        serialize_none() -> Ok;
        serialize_unit() -> Ok;
        serialize_unit_struct(name: &'static str) -> Ok;
        serialize_unit_variant(name: &'static str, index: u32, variant: &'static str) -> Ok;
        serialize_newtype_struct<T>(name: &'static str, value: &T) -> Ok;
        serialize_newtype_variant<T>(name: &'static str, index: u32, variant: &'static str, value: &T) -> Ok;
        serialize_tuple_struct(name: &'static str, len: usize) -> SerializeTupleStruct;
        serialize_tuple_variant(name: &'static str, index: u32, variant: &'static str, len: usize) -> SerializeTupleVariant;
        serialize_map(len: Option<usize>) -> SerializeMap;
        serialize_struct_variant(name: &'static str, index: u32, variant: &'static str, len: usize) -> SerializeStructVariant;
    }
}

impl<S: SerializeSeq> SerializeSeq for Wrapped<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), S::Error> {
        self.inner.serialize_element(&Wrapped { inner: value, is_offset: self.is_offset })
    }

    fn end(self) -> Result<S::Ok, S::Error> {
        self.inner.end()
    }
}

impl<S: SerializeTuple> SerializeTuple for Wrapped<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), S::Error> {
        self.inner.serialize_element(&Wrapped { inner: value, is_offset: self.is_offset })
    }

    fn end(self) -> Result<S::Ok, S::Error> {
        self.inner.end()
    }
}

impl<S: SerializeStruct> SerializeStruct for Wrapped<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        key: &'static str,
        value: &T,
    ) -> Result<(), S::Error> {
        self.inner.serialize_field(
            key,
            &Wrapped { inner: value, is_offset: OFFSET_FIELDS.contains(&key) },
        )
    }

    fn end(self) -> Result<S::Ok, S::Error> {
        self.inner.end()
    }
}
