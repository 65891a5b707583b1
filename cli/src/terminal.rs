//! Escapes users' bytes, so that a terminal shows them and does not act on them.

use std::fmt::Write as _;
use std::io::{self, Write as _};

/// Returns `bytes` as text, with invalid UTF-8 and control characters escaped, except for
/// newlines and tabs.
pub fn escape(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if needs_escape(character) {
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

fn needs_escape(character: char) -> bool {
    let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders_text || (character.is_control() && !matches!(character, '\n' | '\t'))
}

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{}", escape(line.as_bytes()));
}
