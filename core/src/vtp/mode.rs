//! The writer's side: which records get the header.

use alloc::format;
use alloc::string::String;
use core::fmt;
use core::str::FromStr;

use super::{Header, peek};
use crate::{Error, Result};

/// The values of `venice.writer.vtp.header.emission.mode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    /// A producer's first record and every heartbeat.
    #[default]
    SosAndHb,
    /// A producer's first record, but no heartbeat.
    SosOnly,
    /// No record.
    None,
}

impl Mode {
    /// Every mode, from the one that writes the most headers to the one that writes none.
    pub const ALL: [Self; 3] = [Self::SosAndHb, Self::SosOnly, Self::None];

    /// Venice's name for it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::SosAndHb => "SOS_AND_HB",
            Self::SosOnly => "SOS_ONLY",
            Self::None => "NONE",
        }
    }

    /// Reads the setting as Venice does: an unknown value gives the default and a warning.
    pub fn from_setting(setting: Option<&str>) -> (Self, Option<String>) {
        let default = Self::default();
        match setting.map_or(Ok(default), str::parse) {
            Ok(mode) => (mode, None),
            Err(error) => (default, Some(format!("{}; using {default}", error.message()))),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Takes Venice's exact names only.
impl FromStr for Mode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|mode| mode.as_str() == name).ok_or_else(|| {
            Error::invalid_argument(format_args!(
                "mode must be SOS_AND_HB, SOS_ONLY or NONE, found {name:?}"
            ))
        })
    }
}

/// Whether a writer attaches the header to this record.
pub fn should_attach(mode: Mode, segment: i32, sequence: i32, is_heartbeat: bool) -> bool {
    let is_first = segment == 0 && sequence == 0;
    match mode {
        Mode::SosAndHb => is_first,
        Mode::SosOnly => is_first && !is_heartbeat,
        Mode::None => false,
    }
}

/// The header to send with a record, if it gets one. If `schema` is empty, no record does.
///
/// # Errors
///
/// As [`peek`].
pub fn headers_for<'a>(
    mode: Mode,
    key: Option<&[u8]>,
    value: Option<&[u8]>,
    schema: &'a [u8],
) -> Result<Option<Header<'a>>> {
    let record = peek(key, value)?;
    let is_due = should_attach(mode, record.segment, record.sequence, record.is_heartbeat);
    Ok((is_due && !schema.is_empty()).then_some(Header::vtp(Some(schema))))
}
