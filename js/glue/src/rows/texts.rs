//! The strings of a column, as the `TextsData` of js/src/operations/rows.ts.

use alloc::vec::Vec;

use tightwire::clickhouse::rows::Column;

use crate::{Value, record};

/// JavaScript decodes about this many bytes into one string, and takes the values as its slices.
/// A slice keeps all of that string alive, so it is not larger.
const PIECE_BYTES: usize = 32 << 10;

/// A value that is not UTF-8 stays bytes.
pub fn strings(column: &Column) -> Value<'static> {
    let mut texts = Texts { utf8: Vec::with_capacity(column.byte_size()), ..Texts::default() };
    for row in 0..column.len() {
        let stored = column.stored(row).unwrap_or_default();
        match str::from_utf8(stored) {
            Ok(text) => texts.push(text),
            Err(_) => {
                texts.binary.extend_from_slice(stored);
                push_number(&mut texts.binary_rows, row);
                push_number(&mut texts.lengths, stored.len());
            }
        }
    }
    texts.finish()
}

#[derive(Default)]
pub struct Texts {
    utf8: Vec<u8>,
    piece_start: usize,
    piece_sizes: Vec<u8>,
    lengths: Vec<u8>,
    binary: Vec<u8>,
    binary_rows: Vec<u8>,
}

impl Texts {
    pub fn push(&mut self, text: &str) {
        let piece_size = self.utf8.len() - self.piece_start;
        if piece_size > 0 && piece_size + text.len() > PIECE_BYTES {
            self.end_piece();
        }
        self.utf8.extend_from_slice(text.as_bytes());
        let length = if text.is_ascii() { text.len() } else { text.encode_utf16().count() };
        push_number(&mut self.lengths, length);
    }

    pub fn finish(mut self) -> Value<'static> {
        self.end_piece();
        record! {
            "kind": "texts",
            "utf8": self.utf8,
            "pieceSizes": self.piece_sizes,
            "lengths": self.lengths,
            "binary": self.binary,
            "binaryRows": self.binary_rows,
        }
    }

    fn end_piece(&mut self) {
        push_number(&mut self.piece_sizes, self.utf8.len() - self.piece_start);
        self.piece_start = self.utf8.len();
    }
}

/// Appends to the bytes of a `Uint32Array`.
fn push_number(numbers: &mut Vec<u8>, number: usize) {
    numbers.extend_from_slice(&(number as u32).to_le_bytes());
}
