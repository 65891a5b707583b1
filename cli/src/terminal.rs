//! Keeps users' bytes from steering the terminal.

use std::fmt::Write as _;
use std::io::{self, Write as _};

/// `bytes` as text, with control characters and invalid UTF-8 escaped. Lines and tabs stay.
pub fn escape(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if steers(character) {
                text.extend(character.escape_default());
            } else {
                text.push(character);
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

fn steers(character: char) -> bool {
    let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders_text || (character.is_control() && !matches!(character, '\n' | '\t'))
}

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{}", escape(line.as_bytes()));
}
