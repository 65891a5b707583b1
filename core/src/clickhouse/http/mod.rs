//! ClickHouse's HTTP interface without the sockets: what to send, what a reply means, and whether
//! to try again. The Python and JavaScript clients drive it; it is not a stable interface.
//!
//! A host makes a [`Call`] from its [`Endpoint`], and then for each attempt:
//!
//! 1. posts to [`Call::url`] and gives the status and headers to [`Call::begin`];
//! 2. gives each chunk to [`Call::feed`], and passes on what [`Call::read`] returns;
//! 3. calls [`Call::end`] or [`Call::interrupt`], and reads again;
//! 4. asks [`Call::verdict`] whether it is done, has failed, or should wait and repeat.

mod blocks;
mod call;
mod endpoint;
pub(crate) mod exception;
mod failure;
mod head;
mod holdback;
mod reader;
mod statement;
mod text;

pub use call::{Call, Kind, Request};
pub use endpoint::{Endpoint, EndpointOptions};
pub use exception::Exception;
pub use failure::Interruption;
