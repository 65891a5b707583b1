//! A program that uses the whole released interface. Add to it, but never change what is there:
//! if it fails, so does some user's.

mod clickhouse;
mod inspect;
mod lag;
mod mysql;
mod tiering;
mod vtp;
