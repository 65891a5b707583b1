//! Converts the leaves of a [`Tree`]. Nothing here runs JavaScript code.

use std::borrow::Cow;
use std::{ptr, slice};

use napi::bindgen_prelude::{
    BigInt, Buffer, External, ExternalRef, FromNapiValue, JsValue, Null, ToNapiValue, Unknown,
};
use napi::{Env, ValueType, check_status, sys};
use tightwire::buffer::{self, Uninit};
use tightwire::{Error, ErrorCode, Result};
use tightwire_js::Value;

use super::memory;
use super::tree::Tree;

/// A Rust object that one JavaScript thread owns. Node drops this when that thread ends, which
/// frees the objects that a worker leaves behind.
struct Owned(u64);

impl Drop for Owned {
    fn drop(&mut self) {
        tightwire_js::free(self.0);
    }
}

/// How a result that is already in a `Vec` becomes a `Buffer`.
#[derive(Clone, Copy, PartialEq)]
pub enum Vectors {
    /// Copy the bytes, as synchronous calls must. Node frees memory that was handed over only
    /// between turns of the event loop, so a loop of such calls would keep every result.
    Copy,
    /// Give a large `Vec` to Node, so that the event loop does not have to copy it.
    HandOver,
}

/// Below this size, a copy costs less than a finalizer.
const HAND_OVER_FROM: usize = 2 << 20;

/// Reads the arguments. Their bytes are borrowed from JavaScript, so no JavaScript code may run
/// until the value is dropped.
pub fn read(tree: Tree<'_>) -> napi::Result<Value<'_>> {
    match tree {
        Tree::Leaf(value) => read_leaf(value),
        Tree::List(items) => items.into_iter().map(read).collect(),
        Tree::Record(fields) => {
            let fields = fields.into_iter().map(|(name, value)| Ok((name, read(value)?)));
            fields.collect::<napi::Result<_>>().map(Value::Record)
        }
    }
}

fn read_leaf(value: Unknown<'_>) -> napi::Result<Value<'_>> {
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
        ValueType::External => Value::Handle(ExternalRef::<Owned>::from_unknown(value)?.0),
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
        // SAFETY: the handle keeps `len` bytes alive and in place while no JavaScript code runs,
        // and the TypeScript layer has copied any `SharedArrayBuffer`. One writer remains that
        // nothing here can see: a pending call on Node's thread pool, such as `crypto.randomFill`
        // or `fs.read`. As with Node's own zlib, the caller must not pass a buffer that such a
        // call is still filling. docs/javascript.md says so.
        _ => unsafe { slice::from_raw_parts(data.cast::<u8>(), len) }.into(),
    })
}

/// Makes the leaves of a result.
pub fn write<'env>(env: &'env Env, value: Value<'_>, vectors: Vectors) -> Result<Tree<'env>> {
    let failed = |cause| to_limit_error(env, "could not make the result", &cause);
    match value {
        Value::Null | Value::Other => Null.into_unknown(env),
        Value::Bool(flag) => flag.into_unknown(env),
        Value::Number(number) => number.into_unknown(env),
        Value::BigInt(number) => number.into_unknown(env),
        Value::Handle(handle) => {
            let owned = External::new(Owned(handle));
            memory::report(env).and_then(|()| owned.into_unknown(env))
        }
        Value::Text(text) => text.as_ref().into_unknown(env),
        Value::Bytes(Cow::Owned(bytes))
            if vectors == Vectors::HandOver && bytes.len() >= HAND_OVER_FROM =>
        {
            Buffer::from(bytes).into_unknown(env)
        }
        Value::Bytes(bytes) => {
            return new_buffer(env, bytes.len(), |out| Ok(buffer::copy(&bytes, out)))
                .map(Tree::Leaf);
        }
        Value::Unwritten(len, fill) => return new_buffer(env, len, fill).map(Tree::Leaf),
        Value::List(items) => {
            let items = items.into_iter().map(|item| write(env, item, vectors));
            return items.collect::<Result<_>>().map(Tree::List);
        }
        Value::Record(fields) => {
            let fields =
                fields.into_iter().map(|(name, value)| Ok((name, write(env, value, vectors)?)));
            return fields.collect::<Result<_>>().map(Tree::Record);
        }
    }
    .map(Tree::Leaf)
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
            to_limit_error(env, &format!("could not make a Buffer of {len} bytes"), &cause)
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

/// Replaces Node's own exception with our error. Node refuses only what is too large for it.
pub fn to_limit_error(env: &Env, what: &str, cause: &napi::Error) -> Error {
    // SAFETY: the environment is live, and the output is valid.
    unsafe { sys::napi_get_and_clear_last_exception(env.raw(), &mut ptr::null_mut()) };
    Error::new(ErrorCode::LimitExceeded, format_args!("Node {what}: {cause}"))
}
