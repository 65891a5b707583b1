//! Decides whether an input is a value as it stands, or a text that holds values.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use super::cut::Content;
use super::paste::{Loss, Spelling};
use super::value::{Input, Value};
use super::{capture, cut, text};
use crate::clickhouse::http::Exception;
use crate::inspect::formats::bytes::{find, head, is_binary, is_text, range_in};
use crate::inspect::formats::position::Start;
use crate::inspect::formats::{self, clickhouse, mysql};
use crate::inspect::report::{Code, Finding, Unexamined, secrets};

/// The bytes of the one value in `input`, in the given spelling or else the one that fits best.
///
/// GTID sets that only accompany a binary value, as in a change event, are passed over.
///
/// # Errors
///
/// The paste has lost bytes, holds several values, or is not in the given spelling.
pub fn read_paste(input: &[u8], spelling: Option<Spelling>) -> Result<Cow<'_, [u8]>, Finding> {
    let mut values = read_text(input, spelling, Content::Unknown).values;
    let is_binary = |value: &Value<'_>| Start::of(&value.bytes).is_none();
    if let Some(column) = values.iter().find(|value| is_binary(value)).map(|it| it.column.clone()) {
        values.retain(|value| is_binary(value) || value.column == column);
    }
    let count = values.len();
    match values.pop() {
        Some(Value { bytes, fault, .. }) if count == 1 => fault.map_or(Ok(bytes), Err),
        _ => {
            let message = format_args!("The paste holds {count} values.");
            Err(Finding::new(Code::SeveralValues, None, message).with_hint(
                "Select one row and one column, or use `tightwire inspect` to list them.",
            ))
        }
    }
}

/// One of the values that [`read_values`] finds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PastedValue {
    /// Whose value it is, such as `id=2, workflow=orders` or `line 3`. A lone value may have none.
    pub label: String,
    /// The name of its column or key. It is empty if the input gives none.
    pub column: String,
    /// The other cells of its row, each as its column's name and its text.
    pub cells: Vec<(String, String)>,
    /// The bytes that it spells, which are not decompressed, or how the paste has damaged them.
    pub bytes: Result<Vec<u8>, Finding>,
}

/// Every value in a client's output: a table, a `\G` listing, batch output, lines or JSON.
///
/// If a column holds a known format in one row, each of its cells is a value, so that a damaged
/// row cannot hide. An empty cell or a `NULL` gives no bytes. An input in which nothing is
/// recognised is one value. If there are too many values, the last is `LIMIT_EXCEEDED`.
pub fn read_values(input: &[u8], spelling: Option<Spelling>) -> Vec<PastedValue> {
    pasted_values(read_text(input, spelling, Content::Unknown))
}

/// Like [`read_values`], for the output of a query that has a Vitess position in each row.
///
/// If a column is named after `pos`, each of its cells is one value, and other cells are none. A
/// row that has lost its position, and an error that the client printed, are values with a fault.
pub fn read_position_rows(input: &[u8], spelling: Option<Spelling>) -> Vec<PastedValue> {
    pasted_values(read_text(input, spelling, Content::PositionRows))
}

fn pasted_values(Input { values, findings, .. }: Input<'_>) -> Vec<PastedValue> {
    let errors = findings.into_iter().filter(Finding::is_error);
    let past_the_limit =
        errors.map(|error| Value::new(Cow::Borrowed(&[]), Spelling::Raw, Some(error)));
    let pasted = |Value { bytes, fault, label, column, cells, .. }: Value<'_>| PastedValue {
        label,
        column,
        cells,
        bytes: fault.map_or(Ok(bytes.into_owned()), Err),
    };
    values.into_iter().chain(past_the_limit).map(pasted).collect()
}

/// Cuts `input` into values. A capture's bodies decode to at most `max_output` bytes together.
pub fn read(input: &[u8], wanted: Option<Spelling>, max_output: usize) -> Input<'_> {
    let captured = match text::normalise(input) {
        Cow::Borrowed(text) => capture::read(text, max_output),
        Cow::Owned(text) => capture::read(&text, max_output).map(Input::into_owned),
    };
    if let Some(captured) = captured {
        return captured;
    }
    let mut found = read_text(input, wanted, Content::Unknown);
    // A command above its output is no part of the value, and may hold a password.
    if let [Value { spelling: Spelling::Raw, .. }] = &found.values[..]
        && let Some(output) = capture::output_of_command(input).filter(|_| wanted.is_none())
    {
        found = read_text(output, wanted, Content::Unknown);
    }
    // The text above an exception is shown as its rows, but it may as well be a session's log.
    if let [value @ Value { spelling: Spelling::Raw, .. }] = &mut found.values[..]
        && let Some(len) = len_of_lines_with_secrets(&value.bytes)
    {
        value.bytes = value.bytes[len..].to_vec().into();
        found.unexamined = Some(Unexamined { size: len as u64, line: 1 });
    }
    // A capture may itself be pasted, as when Wireshark shows a stream as a hex dump.
    if let [Value { bytes, spelling, fault: None, .. }] = &found.values[..]
        && let Some(mut captured) = capture::read(bytes, max_output)
    {
        captured.values.iter_mut().for_each(|value| value.spelling = *spelling);
        return captured.into_owned();
    }
    found
}

/// If `text` ends in an exception, its length up to the last line above that may hold a secret.
///
/// Lines that look like a query's rows are content, which is shown as it is.
fn len_of_lines_with_secrets(text: &[u8]) -> Option<usize> {
    const MAX_LINES: usize = 200;
    is_text(head(text, 4096)).then_some(())?;
    let above = &text[..Exception::find(text)?.start];
    let is_row = |line: &[u8]| {
        line.contains(&b'\t') || line.starts_with(b"{") || find(line, b",\"").is_some()
    };
    let lines = text::lines(above).take(MAX_LINES).filter(|line| !is_row(line));
    let last = lines.filter(|line| secrets::start(line).is_some()).last()?;
    Some((range_in(above, last).end + 1).min(above.len()))
}

fn read_text(input: &[u8], wanted: Option<Spelling>, content: Content) -> Input<'_> {
    // No spelling has the zero bytes of a block's sizes.
    if wanted == Some(Spelling::Raw) || wanted.is_none() && clickhouse::starts_like_block(input) {
        return Value::raw(Cow::Borrowed(input)).into();
    }
    let text = text::normalise(input);
    if wanted.is_none() {
        if formats::is_text_format(&text) {
            return Value::raw(text).into();
        }
        // No spelling leaves a zero byte as it is, and every block and short value has one.
        if head(&text, clickhouse::MAX_PREFIX).contains(&0) {
            let bytes = match text {
                Cow::Borrowed(text) => Cow::Borrowed(value_after_heading(text).unwrap_or(input)),
                from_utf16 => from_utf16,
            };
            return Value::raw(bytes).into();
        }
    }

    let mut pieces = cut::cut(&text, wanted, content);
    if !pieces.are_all_valid()
        && let Some(plain) = text::without_typography(&text)
    {
        pieces = pieces.or_better(cut::cut(&plain, wanted, content));
    }
    let mut found = pieces.input;
    if found.values.is_empty() {
        found.values.push(match wanted {
            _ if is_only_an_address(text.trim_ascii()) => {
                Value::new(Cow::Borrowed(&[]), Spelling::Raw, Some(Loss::OnlyAnAddress.finding(0)))
            }
            Some(spelling) => Value::new(Cow::Borrowed(&[]), spelling, spelling.mismatch(&text)),
            None => Value::raw(text),
        });
    }
    found
}

/// `mysql --raw` prints the column's name above the value.
fn value_after_heading(text: &[u8]) -> Option<&[u8]> {
    let heading_len = text.iter().take(256).position(|&next| next == b'\n' || is_binary(next));
    let below = heading_len.and_then(|len| text[len..].strip_prefix(b"\n"));
    let places = [Some(text), below, Some(text.trim_ascii_start())];
    places.into_iter().flatten().find(|value| mysql::starts_like_value(value))
}

fn is_only_an_address(text: &[u8]) -> bool {
    let addresses: [&[u8]; 4] = [b"[B@", b"<memory at 0x", b"System.Byte[]", b"[object "];
    text.len() < 64 && addresses.iter().any(|address| text.starts_with(address))
}
