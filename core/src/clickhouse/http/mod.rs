//! ClickHouse's HTTP interface without the sockets: what to send, what a reply means, and whether
//! to try again.
//!
//! # Theory of operation
//!
//! A *host* is the program that owns the sockets, such as the Python client. It keeps one
//! [`Endpoint`] for each client, and makes one [`Call`] for each statement. It then asks
//! [`Call::next_event`] what to do until the call is done or has failed, and reports what the
//! network did through [`Call::receive`]. The host decides nothing. The call never blocks and reads
//! no clock, so blocking and asynchronous hosts drive it alike.
//!
//! One call may send several requests, and the host cannot tell them apart:
//!
//! ```text
//!             the endpoint's first read
//!   start ─────────────────────────────▶ version probe
//!     │                                        │
//!     ▼                                        │
//!   statement ◀────────────────────────────────┘
//!     │  ▲  └── it succeeded ──▶ Done
//!     │  └────────────────────────────── Retry ◀──┐
//!     ▼ it failed                                 │ a repeat is safe, and may help
//!   KILL QUERY, if a read may still be running ───┤
//!                                                 └──▶ the error
//! ```
//!
//! Each request is a [`Send`](Event::Send), then the reply's [`Head`](Input::Head), then
//! [`Data`](Input::Data) for each [`NeedData`](Event::NeedData) until the [`End`](Input::End).
//! [`Failed`](Input::Failed) may take the place of any input. An input out of turn is refused and
//! changes nothing. A host that stops early calls [`Call::cancel`].
//!
//! ```
//! use tightwire::clickhouse::http::{Call, Endpoint, EndpointOptions, Event, Input, Kind, Statement};
//!
//! let options = EndpointOptions { url: "http://localhost:8123", ..Default::default() };
//! let statement = Statement::new(Kind::Query, "DROP TABLE visits");
//! let mut call = Call::new(&Endpoint::new(&options)?, &statement, [7; 16])?;
//! let summary = loop {
//!     match call.next_event()? {
//!         // A real host posts the request here, and passes on what comes back.
//!         Event::Send(_request) => call.receive(Input::Head { status: 200, headers: &[] })?,
//!         Event::NeedData => call.receive(Input::End)?,
//!         Event::Rows(_) | Event::Retry { .. } => {}
//!         Event::Done(summary) => break summary,
//!     }
//! };
//! assert_eq!(summary.attempts, 1);
//! # Ok::<(), tightwire::Error>(())
//! ```
//!
//! # Batching
//!
//! An inserter gathers single rows, and makes a call for each batch of them. Its [`Batcher`] says
//! when. The user's calls ask for [`room`](Batcher::room) and say what they have
//! [`filled`](Batcher::filled), and one sender does what [`next_step`](Batcher::next_step) says.
//!
//! This module serves tightwire's own clients, and may change in any release.

mod batcher;
mod call;
mod credentials;
mod endpoint;
mod event;
mod exception;
mod failure;
mod file_name;
mod form;
mod head;
mod holdback;
mod params;
mod reply;
mod request;
mod retry;
mod saved;
mod sql;
mod statement;
mod text;
mod url;

pub use batcher::{BatchOptions, Batcher, Cause, Loss, Room, Shipment, Step};
pub use call::Call;
pub use credentials::Proxy;
pub use endpoint::{Endpoint, EndpointOptions};
pub use event::{Event, HttpRequest, Input, Interruption, Summary};
pub use exception::Exception;
pub use file_name::is_gzip_file;
pub use head::idle_limit_ms;
pub use params::Param;
pub use saved::SavedReply;
pub use statement::{Kind, Statement};
