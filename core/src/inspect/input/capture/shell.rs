//! Splits a command into words, as a POSIX shell or Windows' cmd.exe would. Nothing is run.

use alloc::vec::Vec;

use crate::inspect::formats::bytes::{find, head, is_binary};
use crate::inspect::input::paste::Spelling;
use crate::inspect::input::text::lines;

/// One command, and what follows it.
#[derive(Default)]
pub struct Command<'a> {
    pub words: Vec<Vec<u8>>,
    pub rest: &'a [u8],
    /// The text ends inside a quotation.
    pub is_unclosed: bool,
    pub is_for_cmd: bool,
    /// How many characters a browser could not write for cmd.exe.
    pub lost: usize,
}

impl<'a> Command<'a> {
    pub fn read(text: &'a [u8]) -> Self {
        let first_line = lines(text).next().unwrap_or_default().trim_ascii_end();
        let is_for_cmd = find(head(text, 32), b" ^\"").is_some() || first_line.ends_with(b" ^");
        let mut command = Self { rest: text, is_for_cmd, ..Self::default() };
        if is_for_cmd {
            command.split_for_cmd();
        } else {
            while let Some(word) = command.posix_word() {
                command.words.push(word);
            }
        }
        command
    }

    /// Two programs read the line: cmd.exe takes off the carets, and then curl the quotes.
    fn split_for_cmd(&mut self) {
        let line = self.without_carets();
        let (mut rest, mut word, mut is_quoted) = (&line[..], None::<Vec<u8>>, false);
        loop {
            rest = match rest {
                [] => break,
                [b' ' | b'\t', rest @ ..] if !is_quoted => {
                    self.words.extend(word.take());
                    rest
                }
                // Browsers double every backslash, and older ones double a quote.
                [b'\\', next @ (b'\\' | b'"'), rest @ ..] | [b'"', next @ b'"', rest @ ..]
                    if is_quoted =>
                {
                    word.get_or_insert_default().push(*next);
                    rest
                }
                [b'"', rest @ ..] => {
                    word.get_or_insert_default();
                    is_quoted = !is_quoted;
                    rest
                }
                [next, rest @ ..] => {
                    word.get_or_insert_default().push(*next);
                    rest
                }
            };
        }
        self.words.extend(word);
        self.is_unclosed = is_quoted;
    }

    fn without_carets(&mut self) -> Vec<u8> {
        let mut line = Vec::new();
        loop {
            self.rest = match self.rest {
                [] | [b'\r' | b'\n', ..] | [b' ', b'&', b'\r' | b'\n', ..] => return line,
                // A caret joins two lines. With an empty line after it, it stands for a line feed.
                [b'^', b'\n', b'\n', rest @ ..] | [b'^', b'\r', b'\n', b'\r', b'\n', rest @ ..] => {
                    line.push(b'\n');
                    rest
                }
                [b'^', b'\n', rest @ ..] | [b'^', b'\r', b'\n', rest @ ..] => rest,
                [b'^', next, rest @ ..] => {
                    // Chrome puts a caret before an unusual character, and then blanks that out.
                    self.lost += usize::from(*next == b' ' || is_binary(*next));
                    line.push(*next);
                    rest
                }
                [next, rest @ ..] => {
                    line.push(*next);
                    rest
                }
            };
        }
    }

    /// The next word, or `None` at the end of the command.
    fn posix_word(&mut self) -> Option<Vec<u8>> {
        let mut word: Option<Vec<u8>> = None;
        loop {
            self.rest = match self.rest {
                [b'\\', b'\n', rest @ ..] | [b'\\', b'\r', b'\n', rest @ ..] => rest,
                [b' ' | b'\t', rest @ ..] if word.is_none() => rest,
                [] | [b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|', ..] => return word,
                [b'$', b'\'', rest @ ..] => {
                    let (inside, rest) = self.quoted(rest, b'\'', true);
                    let decoded = Spelling::Escaped.decode(inside);
                    word.get_or_insert_default()
                        .extend(decoded.map_or_else(|_| inside.to_vec(), |it| it.bytes));
                    rest
                }
                [b'\'', rest @ ..] => {
                    let (inside, rest) = self.quoted(rest, b'\'', false);
                    word.get_or_insert_default().extend_from_slice(inside);
                    rest
                }
                [b'"', rest @ ..] => {
                    let (mut inside, rest) = self.quoted(rest, b'"', true);
                    let word = word.get_or_insert_default();
                    while let [b'\\', next @ (b'"' | b'\\' | b'$' | b'`'), after @ ..]
                    | [next, after @ ..] = inside
                    {
                        word.push(*next);
                        inside = after;
                    }
                    rest
                }
                [b'\\', next, rest @ ..] | [next, rest @ ..] => {
                    word.get_or_insert_default().push(*next);
                    rest
                }
            };
        }
    }

    /// What stands before the closing `quote`, and what follows it.
    fn quoted(&mut self, text: &'a [u8], quote: u8, has_escapes: bool) -> (&'a [u8], &'a [u8]) {
        let mut end = 0;
        while end < text.len() && text[end] != quote {
            end += if has_escapes && text[end] == b'\\' { 2 } else { 1 };
        }
        self.is_unclosed |= end >= text.len();
        (&text[..end.min(text.len())], text.get(end + 1..).unwrap_or_default())
    }
}
