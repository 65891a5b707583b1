//! Venice's `vtp` header.

use tightwire::Result;

use crate::{Value, unknown_call};

pub fn call<'a>(name: &str, _args: &'a Value<'a>) -> Result<Value<'a>> {
    Err(unknown_call(name))
}
