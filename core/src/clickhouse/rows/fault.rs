//! The errors of this module, worded once for every language.

use alloc::string::{String, ToString};
use core::fmt::Display;

use super::quote;
use crate::{Error, ErrorCode};

const EXCERPT_CHARS: usize = 80;

/// An `INVALID_ROW` for a value that a type cannot take. `found` is "null", "a list" or the like.
#[cold]
pub fn misfit(found: impl Display, ty: &impl Display) -> Error {
    invalid_row(format_args!("{} cannot take {found}", excerpt(ty)))
}

/// The same error, with the row and the column in its message and its fields.
#[cold]
pub fn in_cell(error: Error, row: u64, column: &str) -> Error {
    let place = format_args!("row {row}, column {}", shown_name(column));
    prefixed(&error, place).with_row(row).with_column(column)
}

/// The same error, with the row in its message and its fields.
#[cold]
pub fn in_row(error: Error, row: u64) -> Error {
    prefixed(&error, format_args!("row {row}")).with_row(row)
}

#[cold]
pub(super) fn in_column(error: Error, column: &str) -> Error {
    prefixed(&error, format_args!("column {}", shown_name(column))).with_column(column)
}

fn prefixed(error: &Error, place: impl Display) -> Error {
    let mut placed = Error::new(error.code(), format_args!("{place}: {}", error.message()));
    if let Some(column) = error.column() {
        placed = placed.with_column(column);
    }
    match error.offset() {
        Some(offset) => placed.at(offset),
        None => placed,
    }
}

#[cold]
pub(super) fn invalid_row(message: impl Display) -> Error {
    Error::new(ErrorCode::InvalidRow, message)
}

#[cold]
pub(super) fn unsupported_type(name: &str) -> Error {
    let remedy = match name {
        "AggregateFunction" => {
            "read it with finalizeAggregation(), and write it with INSERT SELECT"
        }
        _ => "check the spelling, or CAST it in the query to a type such as String or Int64",
    };
    let message = format_args!("the type {} is not supported: {remedy}", excerpt(name));
    Error::new(ErrorCode::UnsupportedMethod, message)
}

pub(super) fn shown_name(name: &str) -> String {
    excerpt(quote::identifier(name))
}

pub(super) fn shown_text(text: &str) -> String {
    let end = text.char_indices().nth(EXCERPT_CHARS).map_or(text.len(), |(at, _)| at);
    excerpt(quote::string(&text[..end]))
}

/// The start of a user's text, without the characters that could steer a terminal.
pub(super) fn excerpt(text: impl Display) -> String {
    let text = text.to_string();
    let mut chars = text.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c });
    let mut shown: String = chars.by_ref().take(EXCERPT_CHARS).collect();
    shown.extend(chars.next().map(|_| '…'));
    shown
}
