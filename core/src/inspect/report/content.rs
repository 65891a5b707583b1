//! What a body holds once it is decoded, and where that has holes.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde::Serialize;

use super::words::Hex;

/// The decoded content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Content {
    /// How many bytes could be decoded.
    pub size: u64,
    /// Whether that is all of them.
    pub complete: bool,
    /// `text` if the preview is the content itself, or `hex`.
    pub encoding: &'static str,
    /// The start: 64 KiB of text or 1 KiB of other data. Control characters are not escaped.
    pub preview: String,
    /// Where content is missing or may be wrong, in order.
    pub holes: Vec<Hole>,
}

/// A stretch of the content that is missing, or that no checksum vouches for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hole {
    /// What is wrong with it.
    pub kind: HoleKind,
    /// Its first and last block, counted from 1, if it is made of blocks.
    pub blocks: Option<[u64; 2]>,
    /// Its place in the decoded content. The range of missing content is empty.
    pub range: [u64; 2],
    /// The same facts in a sentence.
    pub message: String,
}

/// What is wrong with a [`Hole`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HoleKind {
    /// It could not be decoded, and is left out.
    Missing,
    /// It is there, but its checksum is wrong or absent.
    Unverified,
}

impl Content {
    pub(crate) const PREVIEW_LEN: usize = 64 << 10;
    const HEX_PREVIEW_LEN: usize = 1 << 10;

    /// Describes `size` bytes of content that begin with `start`.
    pub(crate) fn new(start: &[u8], size: u64, holes: Vec<Hole>) -> Self {
        let complete = holes.iter().all(|hole| hole.kind != HoleKind::Missing);
        let head = &start[..start.len().min(Self::PREVIEW_LEN)];
        let (encoding, preview) = match as_text(head, size > head.len() as u64 || !complete) {
            Some(text) => ("text", text.into()),
            None => ("hex", Hex(&head[..head.len().min(Self::HEX_PREVIEW_LEN)]).to_string()),
        };
        Self { size, complete, encoding, preview, holes }
    }
}

/// `bytes` as text, unless they are binary. A stray NUL does not make text binary.
fn as_text(bytes: &[u8], may_end_inside_a_character: bool) -> Option<&str> {
    let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let spare = if may_end_inside_a_character && !text.is_empty() { 3 } else { 0 };
    let controls = || bytes.iter().filter(|byte| matches!(byte, 0..=8 | 14..=31)).count();
    let is_binary = bytes.contains(&0) && controls() * 8 > bytes.len().min(512 + bytes.len() / 8);
    (text.len() + spare >= bytes.len() && !is_binary).then_some(text)
}
