//! Tells V8 how much memory Rust holds.
//!
//! V8 collects garbage when its own heap grows. A dropped stream is tiny there and megabytes here,
//! so without this report thousands of them would pile up before the next collection.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicI64, Ordering};

use napi::Env;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes in all live allocations of at least [`COUNTED_FROM`] bytes.
static HELD: AtomicI64 = AtomicI64::new(0);

/// Small allocations add up to little, and threads would contend for the counter.
const COUNTED_FROM: usize = 4096;

thread_local! {
    /// What this thread's V8 was last told. Each worker has its own V8.
    static REPORTED: Cell<i64> = const { Cell::new(0) };
}

/// Brings V8's figure up to date.
pub fn report(env: &Env) -> napi::Result<()> {
    let held = HELD.load(Ordering::Relaxed);
    env.adjust_external_memory(held - REPORTED.replace(held)).map(drop)
}

struct Counting;

/// Counts `allocated` in place of `freed` bytes, unless the allocation has failed.
fn counted(memory: *mut u8, freed: usize, allocated: usize) -> *mut u8 {
    let weight = |size: usize| if size < COUNTED_FROM { 0 } else { size as i64 };
    let change = weight(allocated) - weight(freed);
    if change != 0 && !memory.is_null() {
        HELD.fetch_add(change, Ordering::Relaxed);
    }
    memory
}

// SAFETY: every call goes to the system's allocator with its arguments unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `alloc`.
        counted(unsafe { System.alloc(layout) }, 0, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `alloc_zeroed`.
        counted(unsafe { System.alloc_zeroed(layout) }, 0, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `realloc`.
        counted(unsafe { System.realloc(memory, layout, new_size) }, layout.size(), new_size)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the contract of `dealloc`.
        unsafe { System.dealloc(counted(memory, layout.size(), 0), layout) }
    }
}
