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
mod spelling;
mod text;

use alloc::borrow::Cow;
use alloc::vec::Vec;

pub use spelling::Spelling;
pub(super) use text::{find, is_binary};

use self::Spelling::{Base64, Decimal, Escaped, Hex, Hexdump, HexdumpSwapped, Raw, Sql};
use self::cells::{Cell, Cells};
use self::loss::Loss;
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

    let mut search = Search { wanted, text_len: 0, best: None, several: false };
    search.run(&text);
    if search.certainty() < Match::Sound {
        if let Some(value) = cells::binary_in_table(&text).filter(|_| wanted.is_none()) {
            return Reading::lossy(value, Loss::BinaryInTable);
        }
        if let Some(plain) = text::without_typography(&text) {
            search.run(&plain);
        }
    }
    if search.certainty() == Match::None && is_only_an_address(text.trim_ascii()) {
        return Reading::lossy(&[], Loss::OnlyAnAddress);
    }
    match (search.best, wanted) {
        (Some(best), _) => best.into_reading(search.several),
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

/// One way to cut a paste into cells, and the spellings that such cells have.
type Pass = (fn(&[u8]) -> Cells<'_>, &'static [Spelling]);

struct Search {
    wanted: Option<Spelling>,
    text_len: usize,
    best: Option<Candidate>,
    several: bool,
}

struct Candidate {
    bytes: Vec<u8>,
    spelling: Spelling,
    loss: Option<Loss>,
    certainty: Match,
    pass: usize,
    cell_len: usize,
}

impl Search {
    fn run(&mut self, text: &[u8]) {
        let whole: &[Spelling] = match dump::looks_swapped(text) {
            true => &[HexdumpSwapped, Hexdump, Decimal, Hex, Base64],
            false => &[Hexdump, HexdumpSwapped, Decimal, Hex, Base64],
        };
        // Between equally good readings, the earlier pass and the earlier spelling win.
        let passes: [Pass; 9] = [
            (cells::whole, whole),
            (cells::quoted, &[Hex, Base64, Sql, Escaped]),
            (cells::bracketed, &[Decimal, Hex]),
            (cells::wrapped_words, &[Hex, Base64]),
            (cells::words, &[Hex, Base64]),
            (cells::number_lists, &[Decimal, Hex]),
            (cells::unframed, &[Raw, Sql, Escaped]),
            (cells::fields, &[Raw, Sql, Escaped]),
            (cells::table_cells, &[Raw, Escaped]),
        ];
        self.text_len = text.trim_ascii().len();
        for (pass, (cut, spellings)) in passes.into_iter().enumerate() {
            for cell in cut(text).0 {
                for &spelling in spellings {
                    if self.wanted.is_none_or(|wanted| wanted == spelling)
                        && self.consider(&cell, spelling, pass) == Match::Sound
                    {
                        break;
                    }
                }
            }
            // The good blocks of a body must not outshine the whole of it.
            let is_body = |best: &Candidate| clickhouse::starts_like_block(&best.bytes);
            if pass == 0 && self.best.as_ref().is_some_and(is_body) {
                return;
            }
        }
    }

    fn certainty(&self) -> Match {
        self.best.as_ref().map_or(Match::None, |best| best.certainty)
    }

    fn consider(&mut self, cell: &Cell<'_>, spelling: Spelling, pass: usize) -> Match {
        let Ok(decoded) = spelling.decode(&cell.text) else { return Match::None };
        let certainty = recognise::certainty(&decoded.bytes);
        let loss = decoded.loss.or(cell.is_unclosed.then_some(Loss::Unclosed));
        let cell_len = cell.text.len();
        let new = Candidate { bytes: decoded.bytes, spelling, loss, certainty, pass, cell_len };
        if certainty == Match::None && !self.is_evident(&cell.text, &new) {
            return certainty;
        }
        match &self.best {
            Some(best) if best.certainty == Match::Sound => {
                self.several |= certainty == Match::Sound && best.is_other_value(&new);
            }
            Some(best) if best.certainty > certainty => {}
            Some(best)
                if best.certainty == certainty
                    && (best.pass != pass || best.cell_len >= cell_len) => {}
            _ => self.best = Some(new),
        }
        certainty
    }

    /// Whether the text alone shows its spelling, although the bytes are nothing that we know.
    fn is_evident(&self, text: &[u8], candidate: &Candidate) -> bool {
        // A table pads its heading and draws three rules, all as wide as the value.
        let is_marked = text.starts_with(b"0x") || text.starts_with(br"\x");
        let share = if is_marked { 8 } else { 2 };
        let is_main_part = text.len() * share + 4 >= self.text_len;
        let holds = |class: fn(&u8) -> bool| text.iter().any(class);
        is_main_part
            && match candidate.spelling {
                _ if self.wanted.is_some() => candidate.pass < 3 || text.len() * 2 > self.text_len,
                Raw | Sql => text.is_empty(),
                Hex => is_marked || holds(u8::is_ascii_digit) && candidate.bytes.len() > 1,
                Decimal => candidate.bytes.len() > 1,
                Hexdump | HexdumpSwapped => true,
                Escaped => {
                    !text.iter().any(|&next| is_binary(next))
                        && (find(text, br"\x").is_some() || find(text, br"\0").is_some())
                }
                Base64 => {
                    text.len() >= 16
                        && !text.contains(&b' ')
                        && holds(u8::is_ascii_uppercase)
                        && holds(u8::is_ascii_lowercase)
                        && holds(|next| matches!(next, b'0'..=b'9' | b'+' | b'='))
                }
            }
    }
}

impl Candidate {
    /// Two passes may find one value, cut a little differently.
    fn is_other_value(&self, other: &Self) -> bool {
        self.pass == other.pass && self.bytes.trim_ascii() != other.bytes.trim_ascii()
    }

    fn into_reading(self, several: bool) -> Reading<'static> {
        let message = format_args!("The paste holds more than one value.");
        let fault = match self.loss {
            Some(loss) => Some(loss.finding(self.bytes.len())),
            None => several.then(|| Finding::new(Code::SeveralValues, None, message)),
        };
        Reading { bytes: Cow::Owned(self.bytes), spelling: self.spelling, fault }
    }
}
