//! The Node addon: `call` on the JavaScript thread, and `callAsync` on Node's thread pool.

mod ffi;

use std::mem;
use std::panic::{self, AssertUnwindSafe};

use napi::bindgen_prelude::{AsyncTask, Unknown};
use napi::{Env, ScopedTask};
use napi_derive::napi;
use tightwire::Result;
use tightwire_js::Value;

/// Runs a call on the caller's own bytes, without copying them.
///
/// # Errors
///
/// Only if Node cannot build the answer. An operation's error is returned as `{error}`.
#[napi(catch_unwind)]
pub fn call<'env>(
    env: &'env Env,
    name: String,
    args: Unknown<'env>,
) -> napi::Result<Unknown<'env>> {
    let leaves = match read(env, args) {
        Ok(args) => answer(env, tightwire_js::call(&name, &args), ffi::Vectors::Copy),
        Err(error) => answer(env, Err(error), ffi::Vectors::Copy),
    };
    leaves?.assemble(env)
}

/// Runs a call on a copy of its arguments, since the caller may change them meanwhile.
#[napi(catch_unwind)]
pub fn call_async(env: &Env, name: String, args: Unknown<'_>) -> AsyncTask<Call> {
    AsyncTask::new(Call { name, args: read(env, args).and_then(Value::into_owned) })
}

/// A call that waits for the thread pool.
pub struct Call {
    name: String,
    args: Result<Value<'static>>,
}

impl<'env> ScopedTask<'env> for Call {
    type Output = Result<Value<'static>>;
    type JsValue = Unknown<'env>;

    fn compute(&mut self) -> napi::Result<Self::Output> {
        let args = mem::replace(&mut self.args, Ok(Value::Null));
        let work = || tightwire_js::call(&self.name, &args?)?.into_owned();
        // napi catches no panic on the thread pool, where one would abort the process.
        panic::catch_unwind(AssertUnwindSafe(work))
            .map_err(|_| napi::Error::from_reason(format!("a bug made {} panic", self.name)))
    }

    fn resolve(&mut self, env: &'env Env, result: Self::Output) -> napi::Result<Unknown<'env>> {
        answer(env, result, ffi::Vectors::HandOver)?.assemble(env)
    }
}

fn read<'env>(env: &Env, args: Unknown<'env>) -> Result<Value<'env>> {
    ffi::Tree::gather(args, 0)
        .and_then(ffi::read)
        .map_err(|cause| ffi::to_limit_error(env, "could not read the arguments", &cause))
}

fn answer<'env>(
    env: &'env Env,
    result: Result<Value<'_>>,
    vectors: ffi::Vectors,
) -> napi::Result<ffi::Tree<'env>> {
    tightwire_js::answer(result, |value| ffi::write(env, value, vectors))
        .map_err(|error| napi::Error::from_reason(error.to_string()))
}
