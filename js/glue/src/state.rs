//! Rust objects that outlive a call. JavaScript holds a handle to one, and frees it with `state.free`.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::Any;

use spin::mutex::SpinMutex as Mutex;
use tightwire::{Error, Result};

use crate::{Operations, Value};

pub const OPERATIONS: Operations = &[("free", |args| {
    free(args.get("state")?);
    Ok(Value::Null)
})];

/// Each object has its own lock, so that a long call on one does not delay the others. A spin lock
/// is enough, because TypeScript makes only one call at a time on an object.
type Shared = Arc<Mutex<dyn Any + Send>>;

struct Table {
    /// Each object with its handle, sorted by handle.
    objects: Vec<(u64, Shared)>,
    /// A handle is never reused, so a call on a freed object cannot reach a newer one.
    last_handle: u64,
}

static TABLE: Mutex<Table> = Mutex::new(Table { objects: Vec::new(), last_handle: 0 });

/// Stores `object` and returns its handle.
pub fn keep(object: impl Any + Send) -> Value<'static> {
    Value::Handle(TABLE.lock().insert(Arc::new(Mutex::new(object))))
}

/// Runs `work` on the object whose handle is the argument `state`.
pub fn with<'a, T: Any, Answer: Into<Value<'a>>>(
    args: &'a Value<'a>,
    work: impl FnOnce(&mut T) -> Result<Answer>,
) -> Result<Value<'a>> {
    let shared = find(args)?;
    let mut object = shared.lock();
    work(object.downcast_mut().ok_or_else(closed)?).map(Into::into)
}

/// As [`with`], for work that cannot fail and has no result.
pub fn update<'a, T: Any>(args: &'a Value<'a>, work: impl FnOnce(&mut T)) -> Result<Value<'a>> {
    with(args, |object| {
        work(object);
        Ok(())
    })
}

/// Frees the object with this handle, unless it has been freed already.
pub fn free(handle: u64) {
    // The variable delays dropping the object until the table is unlocked.
    let _object = TABLE.lock().remove(handle);
}

fn find<'a>(args: &'a Value<'a>) -> Result<Shared> {
    let table = TABLE.lock();
    Ok(table.objects[table.position(args.get("state")?)?].1.clone())
}

impl Table {
    fn insert(&mut self, object: Shared) -> u64 {
        self.last_handle += 1;
        self.objects.push((self.last_handle, object));
        self.last_handle
    }

    fn remove(&mut self, handle: u64) -> Result<Shared> {
        Ok(self.objects.remove(self.position(handle)?).1)
    }

    fn position(&self, handle: u64) -> Result<usize> {
        self.objects.binary_search_by_key(&handle, |entry| entry.0).map_err(|_| closed())
    }
}

fn closed() -> Error {
    Error::invalid_argument("the object is closed")
}
