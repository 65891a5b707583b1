//! The file of `curl --trace`, which has every byte of both directions as a hex dump.

use alloc::vec::Vec;

use super::curl_log::{starts_like_log, without_prefix};
use super::exchange::{Exchange, Message};
use super::raw;
use crate::inspect::formats::bytes::{head, span};
use crate::inspect::input::paste::Spelling;
use crate::inspect::input::text::lines;
use crate::inspect::report::{Code, Finding};

const BYTES_PER_LINE: usize = 16;

pub fn read(text: &[u8]) -> Option<Vec<Exchange<'static>>> {
    let announces_bytes = |line| announced_len(line).is_some();
    (starts_like_log(text) && lines(head(text, 1 << 20)).any(announces_bytes)).then_some(())?;
    let (mut stream, mut left) = (Vec::new(), 0);
    for line in lines(text) {
        if left == 0 {
            left = announced_len(line).unwrap_or(0);
            continue;
        }
        let len = left.min(BYTES_PER_LINE);
        let Some(bytes) = dumped_bytes(line, len) else { break };
        stream.extend(bytes);
        left -= len;
    }
    let Some(exchanges) = raw::read(&stream).filter(|_| left == 0) else {
        let message =
            format_args!("The trace is cut short, or is from --trace-ascii, which loses bytes.");
        let finding = Finding::new(Code::IncompletePaste, None, message)
            .with_hint("Run curl with --trace FILE, and inspect that file.");
        return Some(Vec::from([Exchange::unreadable(finding)]));
    };
    let owned = |Exchange { request, reply }| Exchange {
        request: request.map(Message::into_owned),
        reply: reply.map(Message::into_owned),
    };
    Some(exchanges.into_iter().map(owned).collect())
}

/// The length on a line such as `=> Send data, 5 bytes (0x5)`. The records of TLS are left out.
fn announced_len(line: &[u8]) -> Option<usize> {
    let line = without_prefix(line);
    let kind = line.strip_prefix(b"=> Send ").or(line.strip_prefix(b"<= Recv "))?;
    let len = kind.strip_prefix(b"header, ").or(kind.strip_prefix(b"data, "))?;
    str::from_utf8(&len[..span(len, |next| next.is_ascii_digit())]).ok()?.parse().ok()
}

/// The `len` bytes on a line such as `0000: 68 69    hi`.
fn dumped_bytes(line: &[u8], len: usize) -> Option<Vec<u8>> {
    let digits = line[span(line, |next| next.is_ascii_hexdigit())..].strip_prefix(b": ")?;
    let bytes = Spelling::Hex.decode(digits.get(..3 * len - 1)?).ok()?.bytes;
    (bytes.len() == len).then_some(bytes)
}
