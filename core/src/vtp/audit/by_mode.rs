//! Figures that exist once for the topic as it is, and once for each mode.

use serde::Serialize;

use crate::vtp::Mode;

/// The order of [`ByMode`]'s fields. `None` is the topic as written.
pub(super) const MODES: [Option<Mode>; 4] =
    [None, Some(Mode::SosAndHb), Some(Mode::SosOnly), Some(Mode::None)];

/// One value for the topic as it is, and one for each mode that it could have been written under.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub struct ByMode<T> {
    /// With the headers that the records really have.
    pub as_written: T,
    /// Under `SOS_AND_HB`.
    pub sos_and_hb: T,
    /// Under `SOS_ONLY`.
    pub sos_only: T,
    /// Under `NONE`.
    pub none: T,
}

impl<T> ByMode<T> {
    /// Each value with its name in the JSON form.
    pub fn named(&self) -> [(&'static str, &T); 4] {
        [
            ("AS_WRITTEN", &self.as_written),
            ("SOS_AND_HB", &self.sos_and_hb),
            ("SOS_ONLY", &self.sos_only),
            ("NONE", &self.none),
        ]
    }

    /// The value for `mode`.
    pub fn under(&self, mode: Mode) -> &T {
        match mode {
            Mode::SosAndHb => &self.sos_and_hb,
            Mode::SosOnly => &self.sos_only,
            Mode::None => &self.none,
        }
    }

    pub(super) fn each_mut(&mut self) -> [&mut T; 4] {
        [&mut self.as_written, &mut self.sos_and_hb, &mut self.sos_only, &mut self.none]
    }
}

/// All partitions under one mode.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Total {
    /// See [`Outcome::headers`](super::Outcome::headers).
    pub headers: u64,
    /// See [`Outcome::header_bytes`](super::Outcome::header_bytes).
    pub header_bytes: u64,
    /// See [`Outcome::saved_bytes`](super::Outcome::saved_bytes).
    pub saved_bytes: i64,
    /// See [`Outcome::unsized_headers`](super::Outcome::unsized_headers).
    pub unsized_headers: u64,
    /// Partitions in which a reader from the first offset fails.
    pub failing_partitions: u64,
}
