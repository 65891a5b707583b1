//! A program that uses the whole released interface. Add to it, but never change what is there:
//! if it fails, so does some user's.

#![allow(clippy::needless_update, reason = "option structs may gain fields")]

mod clickhouse;
mod error_equality;
mod flips;
mod gtid_sets;
mod inspect;
mod inspect_files;
mod lag;
mod lag_deltas;
mod mysql;
mod own_buffer;
mod parts;
mod row_format;
mod rows;
mod tiering;
mod tiering_feed;
mod vtp;
mod vtp_fields;
