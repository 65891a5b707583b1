//! ClickHouse's types, and rows in the formats Native and RowBinary.
//!
//! A [`Type`] describes a column, and a [`Column`] holds its values in flat buffers. A [`Block`]
//! is some named columns of one length.
//!
//! - To write rows, fill a [`Batch`] one row at a time, or hand finished buffers to
//!   [`Block::new`]. [`Scalar`] turns a number or a text into the bytes that its column stores.
//! - To read rows, use [`read_native`], [`NativeReader`] or [`RowBinaryReader`].
//! - [`Table`] has what a client asks and tells the server around an insert.
//! - [`RowFormat`] joins rows that are already serialised.
//!
//! ```
//! use tightwire::clickhouse::rows::{Batch, Column, parse_structure, read_native};
//!
//! let mut batch = Batch::new(parse_structure("id UInt32")?);
//! if let Column::Fixed { bytes, .. } = &mut batch.columns_mut()[0] {
//!     bytes.extend(7_u32.to_le_bytes());
//! }
//! batch.finish_row()?;
//! let mut native = Vec::new();
//! batch.write_native(&mut native)?;
//! assert_eq!(read_native(&native)?[0].cell_text(0, 0, 80), "7");
//! # Ok::<(), tightwire::Error>(())
//! ```

mod batch;
mod block;
mod cell_text;
mod column;
pub mod dynamic;
mod fault;
mod format;
mod input;
mod kind;
mod native;
mod quote;
mod row_binary;
mod scalar;
mod table;
mod types;

pub use batch::{BLOCK_BYTES, Batch};
pub use block::Block;
pub use column::{Column, Variant, push_offset};
pub use fault::{in_cell, in_row, misfit};
pub use format::RowFormat;
pub use kind::Kind;
pub use native::{NativeReader, read_native};
pub use row_binary::RowBinaryReader;
pub use scalar::{Moment, ToUtc};
pub use table::{INSERT_SETTINGS, NULL_AS_DEFAULT, READ_PARAMETERS, SERVER_ZONE_QUERY, Table};
pub use types::{Enum, Field, JsonType, MAX_DEPTH, Scalar, Type, parse_structure};
