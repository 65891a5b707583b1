//! Reads every likely cell in every likely spelling, and keeps the convincing readings.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use super::cells::{self, Cell, Cells};
use super::gtid_sets::{gtid_name, gtid_sets};
use super::loss::Loss;
use super::spelling::Spelling::{
    self, Base64, Decimal, Escaped, Hex, Hexdump, HexdumpSwapped, Raw, Sql,
};
use super::{dump, escapes};
use crate::inspect::formats::bytes::{find, find_ignoring_case, is_binary};
use crate::inspect::formats::position::Start;
use crate::inspect::formats::{Evidence, Grade, clickhouse};
use crate::inspect::input::layers;
use crate::sort;

/// Numbers have little variety, so they match a header far more often than noise does.
const PENALTY_FOR_NUMBERS: u32 = 16;
/// What it is worth that a set's column or variable is named after GTIDs.
const BONUS_FOR_NAME: u32 = 24;

/// Where the searched text stands in the input.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// It has no layout, and the input is `share` times as long.
    Text { share: usize },
    /// It is one of so many `cells` of a table.
    Cell { cells: usize, column: &'a str },
}

/// The bytes that a part of the text spells.
pub struct Reading {
    pub range: Range<usize>,
    pub bytes: Vec<u8>,
    pub spelling: Spelling,
    pub loss: Option<Loss>,
    pub evidence: Evidence,
    pass: Pass,
}

impl Reading {
    /// A reading of all of `text` that is no known format.
    pub fn unknown(text: &[u8], bytes: Vec<u8>, spelling: Spelling, loss: Option<Loss>) -> Self {
        Self {
            range: 0..text.len(),
            bytes,
            spelling,
            loss,
            evidence: Evidence::NONE,
            pass: Pass::Whole,
        }
    }
}

#[derive(Default)]
pub struct Outcome {
    /// The values of known formats, in order. They do not overlap.
    pub readings: Vec<Reading>,
    /// A reading of most of the text whose spelling is plain to see, although its format is not.
    pub unknown: Option<Reading>,
    /// Where the search ran out of the cells that it may try.
    pub stopped_at: Option<usize>,
}

/// The ways to cut a text into cells. Between equally good readings, the earlier pass wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pass {
    Whole,
    Quoted,
    Bracketed,
    WrappedWords,
    Words,
    NumberLists,
    TrimmedFields,
    WholeUnquoted,
    Fields,
    Unframed,
    NamedValues,
    GtidSets,
}

pub fn search(text: &[u8], wanted: Option<Spelling>, place: Place<'_>) -> Outcome {
    /// Nothing shorter spells a value, or a GTID such as `0-1-5`.
    const SHORTEST: usize = 5;
    const UNQUOTED: &[Spelling] = &[Raw, Sql, Escaped];
    let is_cell = matches!(place, Place::Cell { .. });
    if is_cell && (text.len() < SHORTEST || text.len() < 12 && !text.contains(&b'-')) {
        return Outcome::default();
    }
    let whole: &[Spelling] = match dump::looks_swapped(text) {
        true => &[HexdumpSwapped, Hexdump, Decimal, Hex, Base64],
        false => &[Hexdump, HexdumpSwapped, Decimal, Hex, Base64],
    };
    type Cut = fn(&[u8]) -> Cells<'_>;
    let passes: [(Pass, Cut, &[Spelling]); 12] = [
        (Pass::Whole, cells::whole, whole),
        (Pass::Quoted, cells::quoted, &[Hex, Base64, Sql, Escaped]),
        (Pass::Bracketed, cells::bracketed, &[Decimal, Hex]),
        (Pass::WrappedWords, cells::wrapped_words, &[Hex, Base64]),
        (Pass::Words, cells::words, &[Hex, Base64]),
        (Pass::NumberLists, cells::number_lists, &[Decimal, Hex]),
        (Pass::TrimmedFields, cells::trimmed_fields, UNQUOTED),
        (Pass::WholeUnquoted, cells::whole, UNQUOTED),
        (Pass::Fields, cells::fields, UNQUOTED),
        (Pass::Unframed, cells::unframed, UNQUOTED),
        (Pass::NamedValues, cells::named_values, &[Raw, Escaped]),
        (Pass::GtidSets, gtid_sets, &[Raw, Sql]),
    ];
    let mut search = Search {
        text,
        wanted,
        place,
        candidates: Vec::new(),
        tried: BTreeSet::new(),
        outcome: Outcome::default(),
    };
    for (pass, cut, spellings) in passes {
        let mut cells = cut(text);
        if let Some(at) = cells.stopped_at() {
            search.outcome.stopped_at = Some(search.outcome.stopped_at.unwrap_or(at).min(at));
        }
        if pass == Pass::GtidSets {
            search.widen_lone_set(&mut cells);
        }
        cells.list.iter().for_each(|cell| search.consider(cell, spellings, pass));
        // The valid blocks of a damaged body must not be taken for values of their own.
        let is_all = |it: &Reading| {
            it.evidence.grade == Grade::Valid
                || it.evidence.suffices() && clickhouse::starts_like_block(&it.bytes)
        };
        if pass == Pass::Whole && search.candidates.iter().any(is_all) {
            break;
        }
    }
    search.choose()
}

struct Search<'a> {
    text: &'a [u8],
    wanted: Option<Spelling>,
    place: Place<'a>,
    candidates: Vec<Reading>,
    /// Several passes cut the same cell. Each is read once in each spelling.
    tried: BTreeSet<(usize, usize, u8, bool)>,
    outcome: Outcome,
}

impl<'a> Search<'a> {
    /// A set that starts a cell or a single line owns the rest of it, so that junk there is a fault.
    ///
    /// Bare sets after it are its own later entries, which that junk has cut off.
    fn widen_lone_set(&self, cells: &mut Cells<'a>) {
        let whole = cells::unquoted(self.text.trim_ascii());
        let widened = cells.cell(whole);
        let is_cell = matches!(self.place, Place::Cell { .. });
        if let [set, later @ ..] = &cells.list[..]
            && later.iter().all(|it| Start::of(&it.text) == Some(Start::Uuid))
            && set.range.start == widened.range.start
            && self
                .text
                .get(set.range.end..widened.range.end)
                .is_some_and(|rest| is_cell && !later.is_empty() || !rest.contains(&b'\n'))
            && Start::of(whole) != Some(Start::Triple)
        {
            cells.list = Vec::from([widened]);
        }
    }

    /// Keeps the best reading of `cell`.
    fn consider(&mut self, cell: &Cell<'_>, spellings: &[Spelling], pass: Pass) {
        let mut best: Option<Reading> = None;
        for &spelling in spellings {
            let key = (cell.range.start, cell.range.end, spelling as u8, pass == Pass::GtidSets);
            // Raw bytes have no checksum to show whether a backslash is data or an escape.
            let is_escaped = || {
                find(&cell.text, br"\0").is_some()
                    || pass == Pass::GtidSets && cell.text.contains(&b'\\')
            };
            if self.wanted.is_some_and(|wanted| wanted != spelling)
                || spelling == Raw && is_escaped()
                || !self.tried.insert(key)
            {
                continue;
            }
            let Some(reading) = self.read(cell, spelling, pass) else { continue };
            if reading.evidence.grade == Grade::None {
                if self.outcome.unknown.is_none() && self.is_evident(&cell.text, &reading) {
                    self.outcome.unknown = Some(reading);
                }
            } else if best.as_ref().is_none_or(|best| best.evidence.grade < reading.evidence.grade)
            {
                let is_valid = reading.evidence.grade == Grade::Valid;
                best = Some(reading);
                if is_valid {
                    break;
                }
            }
        }
        self.candidates.extend(best);
    }

    fn read(&self, cell: &Cell<'_>, spelling: Spelling, pass: Pass) -> Option<Reading> {
        let mut decoded = spelling.decode(&cell.text).ok()?;
        // The other passes would take one line of a set for all of it.
        if spelling.keeps_text()
            && pass != Pass::GtidSets
            && Start::of(decoded.bytes.trim_ascii_start()).is_some()
        {
            return None;
        }
        let mut evidence = layers::evidence(&decoded.bytes);
        if spelling == Escaped
            && evidence.grade < Grade::Valid
            && let Some(as_string) = escapes::of_string(&cell.text)
        {
            let other = layers::evidence(&as_string.bytes);
            if other.grade > evidence.grade {
                (decoded, evidence) = (as_string, other);
            }
        }
        if spelling == Decimal || spelling == Hex && !cell.text.iter().any(u8::is_ascii_alphabetic)
        {
            evidence.bits = evidence.bits.saturating_sub(PENALTY_FOR_NUMBERS);
        }
        if pass == Pass::GtidSets && self.is_named_set(cell) {
            evidence =
                Evidence::new(evidence.grade.max(Grade::Likely), evidence.bits + BONUS_FOR_NAME);
        }
        let loss = decoded.loss.or(cell.is_unclosed.then_some(Loss::Unclosed));
        Some(Reading {
            range: cell.range.clone(),
            bytes: decoded.bytes,
            spelling,
            loss,
            evidence,
            pass,
        })
    }

    fn is_named_set(&self, cell: &Cell<'_>) -> bool {
        let is_in_named_column = matches!(self.place, Place::Cell { column, .. } if find_ignoring_case(column.as_bytes(), b"gtid").is_some());
        is_in_named_column || gtid_name(&self.text[..cell.range.start]).is_some()
    }

    /// Whether the text alone shows its spelling, although the bytes are nothing that we know.
    fn is_evident(&self, text: &[u8], reading: &Reading) -> bool {
        // A table pads its heading and draws three rules, all as wide as the value.
        let is_marked = text.starts_with(b"0x") || text.starts_with(br"\x");
        let share = if is_marked { 8 } else { 2 };
        if matches!(self.place, Place::Cell { .. })
            || text.len() * share + 4 < self.text.trim_ascii().len()
        {
            return false;
        }
        if self.wanted.is_some() {
            return reading.pass <= Pass::Bracketed
                || text.len() * 2 > self.text.trim_ascii().len();
        }
        // An odd length or an open quote more likely means that the text is not bytes at all.
        let is_doubtful =
            matches!(reading.loss, Some(Loss::HalfByte | Loss::Unclosed | Loss::MissingLines));
        let holds = |class: fn(&u8) -> bool| text.iter().any(class);
        match reading.spelling {
            Hex if is_marked && !holds(|next| matches!(next, b',' | b' ' | b'\t')) => true,
            _ if is_doubtful => false,
            Raw | Sql => text.is_empty(),
            Hex => {
                holds(u8::is_ascii_digit)
                    && holds(u8::is_ascii_alphabetic)
                    && reading.bytes.len() > 1
            }
            Decimal => reading.pass == Pass::Bracketed && reading.bytes.len() > 1,
            Hexdump | HexdumpSwapped => dump::starts_at_zero(text),
            Escaped => {
                !holds(|&next| is_binary(next))
                    && (find(text, br"\x").is_some() || find(text, br"\0").is_some())
            }
            Base64 => {
                text.len() >= 16
                    && !holds(|next| matches!(next, b' ' | b'\t'))
                    && holds(u8::is_ascii_uppercase)
                    && holds(u8::is_ascii_lowercase)
                    && holds(|next| matches!(next, b'0'..=b'9' | b'+' | b'='))
            }
        }
    }

    /// Keeps the readings whose evidence rules out chance, and of those that overlap, the best.
    fn choose(mut self) -> Outcome {
        let outer = match self.place {
            Place::Text { share } => share,
            Place::Cell { cells, .. } => cells,
        };
        let (len, tried) = (self.text.trim_ascii().len(), self.tried.len());
        self.candidates.retain(|reading| {
            let is_main_part = reading.range.len() * 2 >= len;
            reading.evidence.suffices_among(outer.saturating_mul(if is_main_part {
                1
            } else {
                tried
            }))
        });
        drop_fragments(&mut self.candidates);
        // A set inside another value is only that value's content.
        sort::sort_by_key(&mut self.candidates, |it| {
            (it.pass == Pass::GtidSets, Reverse(it.evidence.grade), it.pass)
        });
        let mut chosen: BTreeMap<usize, Reading> = BTreeMap::new();
        for reading in self.candidates {
            let before = chosen.range(..reading.range.end).next_back();
            if before.is_none_or(|(_, other)| other.range.end <= reading.range.start) {
                chosen.insert(reading.range.start, reading);
            }
        }
        Outcome { readings: chosen.into_values().collect(), ..self.outcome }
    }
}

/// Quotes that are data in an unquoted body may happen to stand just before one of its blocks.
fn drop_fragments(candidates: &mut Vec<Reading>) {
    const MAX_BODIES: usize = 256;
    let is_unquoted_body = |reading: &&Reading| {
        reading.pass > Pass::Quoted
            && matches!(reading.spelling, Sql | Escaped)
            && clickhouse::first_block(&reading.bytes)
                .is_some_and(|start| !cells::ends_in_literal(&reading.bytes[..start]))
    };
    let bodies = candidates.iter().filter(is_unquoted_body).take(MAX_BODIES);
    let bodies: Vec<_> = bodies.map(|body| (body.range.clone(), body.bytes.len())).collect();
    candidates.retain(|it| {
        let is_inside = |(range, len): &(Range<usize>, usize)| {
            range.contains(&it.range.start) && *len > it.bytes.len()
        };
        it.pass != Pass::Quoted || !bodies.iter().any(is_inside)
    });
}
