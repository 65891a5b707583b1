//! Proves that the core is `no_std`: if anything in its graph links `std`, two panic handlers
//! clash and this crate does not compile.
//!
//! Build it alone, with `--features probe`. In a workspace build the other members turn `std` on.

#![no_std]

pub use tightwire;

#[cfg(feature = "probe")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
