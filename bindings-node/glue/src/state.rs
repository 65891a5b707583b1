//! Rust objects that outlive a call. JavaScript holds a number, and frees it with `state.free`.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tightwire::{Error, Result};

use crate::Value;

/// Each has its own lock, so that a long call on one holds up no other.
type Shared = Arc<Mutex<dyn Any + Send>>;

struct Table {
    objects: BTreeMap<u64, Shared>,
    /// A number is never given out twice, so a late call cannot reach another's object.
    last_number: u64,
}

static TABLE: Mutex<Table> = Mutex::new(Table { objects: BTreeMap::new(), last_number: 0 });

/// Keeps `object`, and returns the number that stands for it.
pub fn keep(object: impl Any + Send) -> Value<'static> {
    insert(Arc::new(Mutex::new(object)))
}

/// Runs `work` on the object that the argument `state` stands for.
pub fn with<'a, T: Any>(
    args: &'a Value<'a>,
    work: impl FnOnce(&mut T) -> Result<Value<'a>>,
) -> Result<Value<'a>> {
    let shared = find(args.get("state")?)?;
    let mut object = lock(&shared);
    work(object.downcast_mut().ok_or_else(closed)?)
}

pub fn free<'a>(args: &'a Value<'a>) -> Result<Value<'a>> {
    lock(&TABLE).objects.remove(&args.get("state")?);
    Ok(Value::Null)
}

fn insert(object: Shared) -> Value<'static> {
    let Table { objects, last_number } = &mut *lock(&TABLE);
    *last_number += 1;
    objects.insert(*last_number, object);
    Value::Number(*last_number as f64)
}

fn find(number: u64) -> Result<Shared> {
    lock(&TABLE).objects.get(&number).cloned().ok_or_else(closed)
}

fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn closed() -> Error {
    Error::invalid_argument("the object is closed")
}
