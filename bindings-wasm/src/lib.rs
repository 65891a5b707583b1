//! The WebAssembly module: one `call`, and the conversion of JavaScript values.

#![cfg_attr(target_arch = "wasm32", no_std)]

extern crate alloc;

#[cfg(target_arch = "wasm32")]
mod runtime;

use alloc::vec::Vec;

use js_sys::{Array, Object, Uint8Array};
use tightwire::{Error, ErrorCode, Result, buffer};
use tightwire_js::{MAX_DEPTH, Value};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// An object from the TypeScript layer that allocates results and receives the answer.
    pub type Host;

    /// Copies `bytes` into a `Buffer` under Node, and into a `Uint8Array` elsewhere.
    #[wasm_bindgen(method, catch)]
    fn copy(host: &Host, bytes: &[u8]) -> core::result::Result<JsValue, JsValue>;

    #[wasm_bindgen(method, setter)]
    fn set_answer(host: &Host, answer: JsValue);

    type Record;

    /// js-sys gives a `u32`, which wraps at 4 GiB.
    #[wasm_bindgen(method, getter)]
    fn length(record: &Record) -> f64;

    #[wasm_bindgen(method, indexing_getter)]
    fn get(record: &Record, name: &JsValue) -> JsValue;

    #[wasm_bindgen(method, indexing_setter)]
    fn set(record: &Record, name: &str, value: JsValue);
}

/// Runs a call on a copy of its arguments, and leaves the answer with `host`.
///
/// Node 20 crashes if it deoptimises the caller of a wasm function that returns a JavaScript value.
#[wasm_bindgen]
pub fn call(name: &str, args: &JsValue, host: &Host) {
    let args = read(args, 0);
    let result =
        args.as_ref().map_err(Error::clone).and_then(|args| tightwire_js::call(name, args));
    host.set_answer(tightwire_js::answer(result, |value| write(value, host)).unwrap_or_default());
}

fn read(value: &JsValue, depth: usize) -> Result<Value<'static>> {
    Ok(if value.is_null_or_undefined() {
        Value::Null
    } else if let Some(array) = value.dyn_ref::<Uint8Array>() {
        let (mut bytes, len) = (Vec::new(), array.unchecked_ref::<Record>().length() as usize);
        buffer::append(&mut bytes, len, |out| Ok(array.copy_to_uninit(out)))?;
        bytes.into()
    } else if let Some(number) = value.as_f64() {
        number.into()
    } else if let Some(text) = value.as_string() {
        text.into()
    } else if let Some(flag) = value.as_bool() {
        flag.into()
    } else if value.is_bigint() {
        i128::try_from(value.clone()).map_or(Value::Other, Value::BigInt)
    } else if !value.is_object() || depth == MAX_DEPTH {
        Value::Other
    } else if let Some(items) = value.dyn_ref::<Array>() {
        items.iter().map(|item| read(&item, depth + 1)).collect::<Result<_>>()?
    } else {
        let field = |name: JsValue| {
            let value = read(&value.unchecked_ref::<Record>().get(&name), depth + 1)?;
            Ok((name.as_string().unwrap_or_default().into(), value))
        };
        let names = Object::keys(value.unchecked_ref::<Object>());
        Value::Record(names.iter().map(field).collect::<Result<_>>()?)
    })
}

fn write(value: Value<'_>, host: &Host) -> Result<JsValue> {
    Ok(match value {
        Value::Null | Value::Other => JsValue::NULL,
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => number.into(),
        Value::BigInt(number) => number.into(),
        Value::Handle(handle) => (handle as f64).into(),
        Value::Text(text) => text.as_ref().into(),
        Value::Bytes(bytes) => host.copy(&bytes).map_err(|_| {
            let len = bytes.len();
            Error::new(ErrorCode::LimitExceeded, format_args!("out of memory for {len} more bytes"))
        })?,
        Value::Unwritten(..) => write(value.into_owned()?, host)?,
        Value::List(items) => {
            items.into_iter().map(|item| write(item, host)).collect::<Result<Array>>()?.into()
        }
        Value::Record(fields) => {
            let record = Object::new().unchecked_into::<Record>();
            for (name, value) in fields {
                record.set(&name, write(value, host)?);
            }
            record.into()
        }
    })
}
