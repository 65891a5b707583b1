//! The allocator and the panic handler, which a program without `std` must supply itself.

#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

/// `std`'s handler prints nothing in wasm either, but it keeps every message and source location in
/// the file. This one lets the optimiser drop them.
#[panic_handler]
fn trap(_: &core::panic::PanicInfo<'_>) -> ! {
    core::arch::wasm32::unreachable()
}
