//! Turns what a user pasted or saved into the bytes that it spells.
//!
//! The same text can often be read in several ways, and stands among prompts, headings and other
//! columns. So every likely cell is read in every likely spelling, and the reading wins that is
//! most clearly one of our formats.

mod cells;
mod digits;
mod dump;
mod escapes;
mod loss;
mod search;
mod spelling;
mod text;

use alloc::borrow::Cow;

pub use spelling::Spelling;
pub(super) use text::{find, is_binary};

use self::Spelling::Raw;
use self::loss::Loss;
use self::search::Search;
use super::finding::{Code, Finding};
use super::recognise::{self, Match};
use super::{clickhouse, mysql};

/// The bytes that `input` spells, in the given spelling or else the one that fits best.
///
/// Fails if the paste has lost bytes, holds several values, or is not in the given spelling.
pub fn read_paste(input: &[u8], spelling: Option<Spelling>) -> Result<Cow<'_, [u8]>, Finding> {
    let Reading { bytes, fault, .. } = read(input, spelling);
    fault.map_or(Ok(bytes), Err)
}

/// As much as could be read of a paste.
pub(super) struct Reading<'a> {
    pub bytes: Cow<'a, [u8]>,
    pub spelling: Spelling,
    pub fault: Option<Finding>,
}

impl<'a> Reading<'a> {
    fn raw(bytes: Cow<'a, [u8]>) -> Self {
        Self { bytes, spelling: Raw, fault: None }
    }

    fn lossy(bytes: &[u8], loss: Loss) -> Self {
        Self { fault: Some(loss.finding(bytes.len())), ..Self::raw(Cow::Owned(bytes.to_vec())) }
    }
}

pub(super) fn read(input: &[u8], wanted: Option<Spelling>) -> Reading<'_> {
    if wanted == Some(Raw) || wanted.is_none() && recognise::is_raw_body(input) {
        return Reading::raw(Cow::Borrowed(input));
    }
    let text = text::normalise(input);
    if wanted.is_none() {
        if recognise::is_text_format(&text) {
            return Reading::raw(text);
        }
        // No spelling leaves a zero byte as it is, and every block and short value has one.
        if text[..text.len().min(clickhouse::MAX_PREFIX)].contains(&0) {
            return Reading::raw(match text {
                Cow::Borrowed(text) => Cow::Borrowed(value_after_heading(text).unwrap_or(input)),
                from_utf16 => from_utf16,
            });
        }
    }

    let mut search = Search::new(wanted);
    search.run(&text);
    if search.certainty() < Match::Sound
        && let Some(plain) = text::without_typography(&text)
    {
        search.run(&plain);
    }
    if wanted.is_none()
        && !search.found_digits()
        && let Some(value) = cells::binary_in_table(&text)
    {
        return Reading::lossy(value, Loss::BinaryInTable);
    }
    if search.certainty() == Match::None && is_only_an_address(text.trim_ascii()) {
        return Reading::lossy(&[], Loss::OnlyAnAddress);
    }
    match (search.into_reading(), wanted) {
        (Some(reading), _) => reading,
        (None, Some(spelling)) => misspelt(&text, spelling),
        (None, None) => Reading::raw(text),
    }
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
    addresses.iter().any(|address| text.starts_with(address))
}

fn misspelt(text: &[u8], spelling: Spelling) -> Reading<'static> {
    let mut reading = Reading { spelling, ..Reading::raw(Cow::Borrowed(&[])) };
    if let Err(at) = spelling.decode(text) {
        let line = 1 + memchr::memchr_iter(b'\n', &text[..at]).count();
        let found = text[at..text.len().min(at + 12)].escape_ascii();
        let message = format_args!("Expected {spelling}, found \"{found}\" on line {line}.");
        reading.fault = Some(Finding::new(Code::WrongSpelling, None, message));
    }
    reading
}
