//! Turns JavaScript values into [`Value`]s and back.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::{ptr, slice};

use napi::bindgen_prelude::{
    BigInt, Buffer, FromNapiValue, JsObjectValue, JsValue, Null, Object, ToNapiValue, Unknown,
};
use napi::{Env, ValueType, check_status, sys};
use tightwire::buffer::{self, Uninit};
use tightwire::{Error, ErrorCode, Result};
use tightwire_js::{MAX_DEPTH, Value};

/// What becomes of bytes that are already in a `Vec`.
#[derive(Clone, Copy, PartialEq)]
pub enum Vectors {
    /// Node frees memory that was handed over only between turns of the event loop, so a loop of
    /// synchronous calls would keep every result.
    Copy,
    /// Spares the event loop a large copy.
    HandOver,
}

/// Below this, a copy costs less than a finalizer.
const HAND_OVER_FROM: usize = 2 << 20;

/// Reads an argument. Bytes are borrowed from JavaScript.
pub fn read<'env>(env: &Env, value: Unknown<'env>, depth: usize) -> Result<Value<'env>> {
    try_read(value, depth).map_err(|cause| refusal(env, "could not read the arguments", &cause))
}

fn try_read(value: Unknown<'_>, depth: usize) -> napi::Result<Value<'_>> {
    Ok(match value.get_type()? {
        ValueType::Undefined | ValueType::Null => Value::Null,
        ValueType::Boolean => bool::from_unknown(value)?.into(),
        ValueType::Number => f64::from_unknown(value)?.into(),
        ValueType::String => String::from_unknown(value)?.into(),
        ValueType::BigInt => match BigInt::from_unknown(value)?.get_i128() {
            (number, true) => Value::BigInt(number),
            _ => Value::Other,
        },
        ValueType::Object if value.is_typedarray()? => borrow_bytes(value)?,
        ValueType::Object if depth == MAX_DEPTH => Value::Other,
        ValueType::Object if value.is_array()? => {
            let items = Vec::<Unknown>::from_unknown(value)?.into_iter();
            items.map(|item| try_read(item, depth + 1)).collect::<napi::Result<_>>()?
        }
        ValueType::Object => {
            let object = Object::from_unknown(value)?;
            let field = |name: String| {
                let value = try_read(object.get_named_property_unchecked(&name)?, depth + 1)?;
                Ok((name.into(), value))
            };
            Value::Record(
                Object::keys(&object)?.into_iter().map(field).collect::<napi::Result<_>>()?,
            )
        }
        _ => Value::Other,
    })
}

fn borrow_bytes(array: Unknown<'_>) -> napi::Result<Value<'_>> {
    let (mut kind, mut len, mut data) = (0, 0, ptr::null_mut());
    let (env, unwanted) = (array.value().env, ptr::null_mut());
    // SAFETY: the handles are live, and Node skips the outputs that are null.
    check_status!(unsafe {
        sys::napi_get_typedarray_info(
            env,
            array.raw(),
            &mut kind,
            &mut len,
            &mut data,
            unwanted,
            ptr::null_mut(),
        )
    })?;
    Ok(match len {
        _ if kind != sys::TypedarrayType::uint8_array => Value::Other,
        0 => Value::Bytes(Cow::Borrowed(&[])),
        // SAFETY: the handle keeps `len` bytes alive and in place for the call. Nothing changes
        // them meanwhile: the TypeScript layer copies shared memory and passes only plain data,
        // so no other thread and no getter can reach them.
        _ => unsafe { slice::from_raw_parts(data.cast::<u8>(), len) }.into(),
    })
}

/// Writes a result.
pub fn write<'env>(env: &'env Env, value: Value<'_>, vectors: Vectors) -> Result<Unknown<'env>> {
    let failed = |cause| refusal(env, "could not make the result", &cause);
    match value {
        Value::Null | Value::Other => Null.into_unknown(env),
        Value::Bool(flag) => flag.into_unknown(env),
        Value::Number(number) => number.into_unknown(env),
        Value::BigInt(number) => number.into_unknown(env),
        Value::Text(text) => text.as_ref().into_unknown(env),
        Value::Bytes(Cow::Owned(bytes))
            if vectors == Vectors::HandOver && bytes.len() >= HAND_OVER_FROM =>
        {
            Buffer::from(bytes).into_unknown(env)
        }
        Value::Bytes(bytes) => {
            return new_buffer(env, bytes.len(), |out| Ok(buffer::copy(&bytes, out)));
        }
        Value::Unwritten(len, fill) => return new_buffer(env, len, fill),
        Value::List(items) => {
            let items = items.into_iter().map(|item| write(env, item, vectors));
            items.collect::<Result<Vec<_>>>()?.into_unknown(env)
        }
        Value::Record(fields) => {
            let mut object = Object::new(env).map_err(failed)?;
            for (name, value) in fields {
                object.set(name, write(env, value, vectors)?).map_err(failed)?;
            }
            object.into_unknown(env)
        }
    }
    .map_err(failed)
}

/// Makes a `Buffer` of `len` and lets `fill` write all of it in place.
fn new_buffer(
    env: &Env,
    len: usize,
    fill: impl FnOnce(&mut Uninit) -> Result<&mut [u8]>,
) -> Result<Unknown<'_>> {
    let (mut data, mut handle) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the environment is live, and both outputs are valid.
    check_status!(unsafe { sys::napi_create_buffer(env.raw(), len, &mut data, &mut handle) })
        .map_err(|cause| {
            refusal(env, &format!("could not make a Buffer of {len} bytes"), &cause)
        })?;
    let out = match len {
        0 => &mut [],
        // SAFETY: the buffer holds `len` bytes and is new, so nothing else can see it.
        _ => unsafe { slice::from_raw_parts_mut(data.cast(), len) },
    };
    assert_eq!(buffer::write_prefix(out, fill)?, len, "uninitialised bytes must not reach Node");
    // SAFETY: the handle was just made in this environment.
    Ok(unsafe { Unknown::from_raw_unchecked(env.raw(), handle) })
}

/// Node refuses only what is too large for it. Its own exception gives way to our error.
fn refusal(env: &Env, what: &str, cause: &napi::Error) -> Error {
    // SAFETY: the environment is live, and the output is valid.
    unsafe { sys::napi_get_and_clear_last_exception(env.raw(), &mut ptr::null_mut()) };
    Error::new(ErrorCode::LimitExceeded, format_args!("Node {what}: {cause}"))
}
