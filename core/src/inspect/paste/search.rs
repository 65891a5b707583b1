//! Reads every likely cell in every likely spelling, and keeps the most convincing result.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use super::Spelling::{self, Base64, Decimal, Escaped, Hex, Hexdump, HexdumpSwapped, Raw, Sql};
use super::cells::{self, Cell, Cells};
use super::loss::Loss;
use super::{Reading, dump, find, is_binary};
use crate::inspect::clickhouse;
use crate::inspect::finding::{Code, Finding};
use crate::inspect::recognise::{self, Match};

/// One way to cut a paste into cells, and the spellings that such cells have.
type Pass = (fn(&[u8]) -> Cells<'_>, &'static [Spelling]);

const QUOTED_PASS: usize = 1;

pub(super) struct Search {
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
    pub fn new(wanted: Option<Spelling>) -> Self {
        Self { wanted, text_len: 0, best: None, several: false }
    }

    pub fn run(&mut self, text: &[u8]) {
        const UNQUOTED: &[Spelling] = &[Raw, Sql, Escaped];
        let whole: &[Spelling] = match dump::looks_swapped(text) {
            true => &[HexdumpSwapped, Hexdump, Decimal, Hex, Base64],
            false => &[Hexdump, HexdumpSwapped, Decimal, Hex, Base64],
        };
        // Between equally good readings, the earlier pass and the earlier spelling win.
        let passes: [Pass; 11] = [
            (cells::whole, whole),
            (cells::quoted, &[Hex, Base64, Sql, Escaped]),
            (cells::bracketed, &[Decimal, Hex]),
            (cells::wrapped_words, &[Hex, Base64]),
            (cells::words, &[Hex, Base64]),
            (cells::number_lists, &[Decimal, Hex]),
            (cells::trimmed_fields, UNQUOTED),
            (cells::whole, UNQUOTED),
            (cells::fields, UNQUOTED),
            (cells::unframed, UNQUOTED),
            (cells::table_cells, &[Raw, Escaped]),
        ];
        self.text_len = text.trim_ascii().len();
        for (pass, (cut, spellings)) in passes.into_iter().enumerate() {
            let mut has_broken_value = [false; Spelling::ALL.len()];
            for cell in cut(text).0 {
                for &spelling in spellings {
                    if self.wanted.is_none_or(|wanted| wanted == spelling) {
                        match self.consider(&cell, spelling, pass) {
                            Match::Sound => break,
                            Match::Likely => has_broken_value[spelling as usize] = true,
                            _ => {}
                        }
                    }
                }
            }
            // A sound row must not hide a broken one.
            self.several |= self.best.as_ref().is_some_and(|best| {
                (best.pass, best.certainty) == (pass, Match::Sound)
                    && has_broken_value[best.spelling as usize]
            });
            // The good blocks of a body must not outshine the whole of it.
            let is_body = |best: &Candidate| clickhouse::starts_like_block(&best.bytes);
            if pass == 0 && self.best.as_ref().is_some_and(is_body) {
                return;
            }
        }
    }

    /// Whether a known format was found in hex or base64, which no table can harm.
    pub fn found_digits(&self) -> bool {
        self.best.as_ref().is_some_and(|best| {
            best.certainty > Match::None && matches!(best.spelling, Hex | Base64)
        })
    }

    pub fn into_reading(self) -> Option<Reading<'static>> {
        let Candidate { bytes, spelling, loss, .. } = self.best?;
        let message = format_args!("The paste holds more than one value.");
        let fault = match loss {
            Some(loss) => Some(loss.finding(bytes.len())),
            None => self.several.then(|| Finding::new(Code::SeveralValues, None, message)),
        };
        Some(Reading { bytes: Cow::Owned(bytes), spelling, fault })
    }

    pub fn certainty(&self) -> Match {
        self.best.as_ref().map_or(Match::None, |best| best.certainty)
    }

    fn consider(&mut self, cell: &Cell<'_>, spelling: Spelling, pass: usize) -> Match {
        // A Venice record has no checksum to show that its escapes are not data.
        if spelling == Raw && find(&cell.text, br"\0").is_some() {
            return Match::None;
        }
        let Ok(decoded) = spelling.decode(&cell.text) else { return Match::None };
        let certainty = recognise::certainty(&decoded.bytes);
        let loss = decoded.loss.or(cell.is_unclosed.then_some(Loss::Unclosed));
        let cell_len = cell.text.len();
        let new = Candidate { bytes: decoded.bytes, spelling, loss, certainty, pass, cell_len };
        if certainty == Match::None && !self.is_evident(&cell.text, &new) {
            return certainty;
        }
        match &self.best {
            Some(best) if best.is_fragment_of(&new) => {
                (self.best, self.several) = (Some(new), false);
            }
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
    /// Quotes that are data in an unquoted body may happen to stand just before one of its blocks.
    fn is_fragment_of(&self, whole: &Self) -> bool {
        self.pass == QUOTED_PASS
            && whole.pass > QUOTED_PASS
            && matches!(whole.spelling, Sql | Escaped)
            && whole.bytes.len() > self.bytes.len()
            && clickhouse::first_block(&whole.bytes)
                .is_some_and(|start| !cells::ends_in_literal(&whole.bytes[..start]))
    }

    /// Two passes may find one value, cut a little differently.
    fn is_other_value(&self, other: &Self) -> bool {
        self.pass == other.pass && self.bytes.trim_ascii() != other.bytes.trim_ascii()
    }
}
