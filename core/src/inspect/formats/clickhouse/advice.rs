//! Fits a finding's hint to where the blocks come from.
//!
//! A code's own hint speaks to someone who sends or receives blocks. An operator with a broken file
//! needs other advice, and where the source cannot be told, the hint must serve both.

use crate::inspect::formats::file_options::Interface;
use crate::inspect::report::{Code, Finding};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// An HTTP capture, or a session of the native protocol.
    Network,
    Disk,
    Unknown,
}

impl Source {
    /// What a message calls the bytes.
    pub fn noun(self) -> &'static str {
        if self == Self::Disk { "file" } else { "body" }
    }

    /// Replaces the hint of `finding`, unless it has a particular one already.
    pub fn advise(self, finding: &mut Finding) {
        let hint = match self {
            _ if finding.hint != finding.code.hint() => None,
            Self::Network => network_hint(finding.code),
            Self::Disk => disk_hint(finding.code),
            Self::Unknown => neutral_hint(finding.code),
        };
        finding.hint = hint.unwrap_or(finding.hint);
    }
}

impl Finding {
    /// The same finding, with advice about a file on disk.
    pub(crate) fn for_disk(mut self) -> Self {
        Source::Disk.advise(&mut self);
        self
    }
}

fn network_hint(code: Code) -> Option<&'static str> {
    (code == Code::ZeroFill).then_some(
        "Look for a buffer that is longer than its data, or was sent before it was filled.",
    )
}

fn disk_hint(code: Code) -> Option<&'static str> {
    Some(match code {
        Code::BitFlip => {
            "A repair mends it without loss. Test the machine's memory and disk, which may do it again."
        }
        Code::ZeroFill => {
            "What stood there is lost: restore it from a replica or a backup. The usual causes are a \
             power loss before the data was synced, a failing disk and a file system's repair."
        }
        Code::Truncated => {
            "Restore it from a replica or a backup. The usual causes are a power loss, a full disk \
             and a copy that broke off."
        }
        Code::UnsupportedMethod => {
            "Unless a later server wrote it with a new codec, restore it from a replica or a backup."
        }
        Code::BadRow => {
            "The server cannot send this file. Insert its rows again from their source."
        }
        Code::ChecksumMismatch
        | Code::Corrupt
        | Code::TrailingBytes
        | Code::ZeroChecksum
        | Code::LengthMismatch
        | Code::EmptyBlock => {
            "Restore it from a replica or a backup, and look in the kernel's log for errors of the disk."
        }
        _ => return None,
    })
}

fn neutral_hint(code: Code) -> Option<&'static str> {
    Some(match code {
        Code::BitFlip => {
            "The writer is right. Repair it or get another copy, and suspect the memory, disk or network."
        }
        Code::ChecksumMismatch => {
            "Compare with another copy. Suspect the disk, or a step that treats the bytes as text."
        }
        Code::Truncated => {
            "Get the whole of it again. Look for a size limit, a missing flush, a full disk or a crash."
        }
        Code::TrailingBytes => {
            "Compare with another copy: something has added these bytes, or has overwritten a block."
        }
        Code::Corrupt => "Compare with another copy: if they are equal, the writer is at fault.",
        Code::UnsupportedMethod => {
            "A writer should use 0x82 (LZ4), 0x90 (ZSTD) or 0x02 (NONE). Otherwise, suspect damage."
        }
        Code::MixedMethods => {
            "If this is a request, use one method for all of it, even where the data does not shrink."
        }
        _ => return None,
    })
}

/// The hint for a block that only a deep search would try.
pub(super) fn how_to_search(interface: Interface) -> &'static str {
    match interface {
        Interface::Rust => "Set FileOptions::deep to search it. One flipped bit can be repaired.",
        Interface::Command => "Add --deep to search it. If one bit has flipped, --repair mends it.",
        Interface::Python => "Pass deep=True to search it. One flipped bit can be repaired.",
        Interface::JavaScript => "Pass deep: true to search it. One flipped bit can be repaired.",
        Interface::Page => "Press \"Search for a flipped bit\". One flipped bit can be repaired.",
    }
}
