//! The usual text of each scalar, read and written.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use uuid::Uuid;

use super::time::ToUtc;
use crate::Result;
use crate::clickhouse::rows::fault::{misfit, shown_text};
use crate::clickhouse::rows::types::Scalar;

impl Scalar {
    /// Appends the value that `text` stands for: a number's digits, an ISO time, a UUID, an
    /// address, an Enum's name, or a string itself.
    ///
    /// # Errors
    /// `INVALID_ROW` if it is no value of the type, and any error of `to_utc`.
    pub fn push_text(&self, text: &str, to_utc: ToUtc<'_>, out: &mut Vec<u8>) -> Result<()> {
        let refused = || misfit(shown_text(text), self);
        match self {
            Self::String | Self::FixedString(_) => self.push_bytes(text.as_bytes(), out),
            Self::Int { .. } | Self::Decimal { .. } => self.push_number(text, out),
            Self::BFloat16 | Self::Float32 | Self::Float64 => {
                let value: f64 = text.parse().map_err(|_| refused())?;
                if value.is_infinite() && text.contains(|c: char| c.is_ascii_digit()) {
                    return Err(self.out_of_range(text));
                }
                self.push_float(value, out)
            }
            Self::Bool if text == "1" || text.eq_ignore_ascii_case("true") => self.push_int(1, out),
            Self::Bool if text == "0" || text.eq_ignore_ascii_case("false") => {
                self.push_int(0, out)
            }
            Self::Uuid => {
                self.push_uuid(Uuid::try_parse(text).map_err(|_| refused())?.as_u128(), out)
            }
            Self::Ipv4 | Self::Ipv6 => self.push_address(text.parse().map_err(|_| refused())?, out),
            Self::Date | Self::Date32 | Self::DateTime { .. } | Self::DateTime64 { .. } => {
                self.push_moment_text(text, to_utc, out)
            }
            Self::Time | Self::Time64 { .. } => self.push_duration_text(text, out),
            Self::Enum(members) => {
                self.push_int(members.value(text).ok_or_else(refused)?.into(), out)
            }
            Self::Bool | Self::Nothing => Err(refused()),
        }
    }

    /// Appends bytes to a String or FixedString, or 16 in network order to a UUID or IPv6.
    ///
    /// # Errors
    /// `INVALID_ROW` if there are too many, or the type takes no bytes.
    pub fn push_bytes(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match (self, <[u8; 16]>::try_from(bytes)) {
            (Self::String, _) | (Self::Ipv6, Ok(_)) => out.extend_from_slice(bytes),
            (Self::FixedString(width), _) if bytes.len() <= *width => {
                out.extend_from_slice(bytes);
                out.resize(out.len() + width - bytes.len(), 0);
            }
            (Self::Uuid, Ok(bytes)) => self.push_uuid(u128::from_be_bytes(bytes), out)?,
            _ => return Err(misfit(format_args!("{} bytes", bytes.len()), self)),
        }
        Ok(())
    }

    /// Appends a UUID, given as the number that its hexadecimal digits spell.
    ///
    /// # Errors
    /// `INVALID_ROW` if the type is another.
    #[inline]
    pub fn push_uuid(&self, value: u128, out: &mut Vec<u8>) -> Result<()> {
        if !matches!(self, Self::Uuid) {
            return Err(misfit("a UUID", self));
        }
        out.extend_from_slice(&value.rotate_left(64).to_le_bytes());
        Ok(())
    }

    /// The number that the hexadecimal digits of a stored UUID spell.
    #[inline]
    pub fn stored_uuid(stored: &[u8]) -> u128 {
        u128::from_le_bytes(fixed(stored)).rotate_left(64)
    }

    /// Appends an address. An IPv6 column maps an IPv4 address, as the server does.
    ///
    /// # Errors
    /// `INVALID_ROW` if the type does not take it.
    pub fn push_address(&self, address: IpAddr, out: &mut Vec<u8>) -> Result<()> {
        match (self, address) {
            (Self::Ipv4, IpAddr::V4(address)) => out.extend(address.to_bits().to_le_bytes()),
            (Self::Ipv6, IpAddr::V4(address)) => out.extend(address.to_ipv6_mapped().octets()),
            (Self::Ipv6, IpAddr::V6(address)) => out.extend(address.octets()),
            _ => return Err(misfit(format_args!("the address {address}"), self)),
        }
        Ok(())
    }

    /// The value of a stored BFloat16, Float32 or Float64.
    #[inline]
    pub fn stored_float(stored: &[u8]) -> f64 {
        match *stored {
            [low, high] => f32::from_le_bytes([0, 0, low, high]).into(),
            [_, _, _, _] => f32::from_le_bytes(fixed(stored)).into(),
            _ => f64::from_le_bytes(fixed(stored)),
        }
    }

    /// The usual text of a stored value, which [`push_text`](Self::push_text) takes back. Times
    /// are in UTC. Bytes of a string that are not UTF-8 become U+FFFD.
    pub fn text(&self, stored: &[u8]) -> String {
        match self {
            Self::String | Self::FixedString(_) => String::from_utf8_lossy(stored).into_owned(),
            Self::Int { .. } | Self::Decimal { .. } => self.number_text(stored),
            Self::BFloat16 | Self::Float32 => float_text(Self::stored_float(stored) as f32),
            Self::Float64 => float_text(Self::stored_float(stored)),
            Self::Bool => (stored != [0]).to_string(),
            Self::Uuid => Uuid::from_u128(Self::stored_uuid(stored)).to_string(),
            Self::Ipv4 => Ipv4Addr::from_bits(u32::from_le_bytes(fixed(stored))).to_string(),
            Self::Ipv6 => Ipv6Addr::from(fixed::<16>(stored)).to_string(),
            Self::Enum(members) => match members.name(self.stored_int(stored) as i16) {
                Some(name) => name.into(),
                None => self.number_text(stored),
            },
            Self::Nothing => "NULL".into(),
            _ => self.time_text(stored).unwrap_or_else(|| self.number_text(stored)),
        }
    }
}

#[inline]
fn fixed<const N: usize>(stored: &[u8]) -> [u8; N] {
    stored.try_into().unwrap_or([0; N])
}

/// The debug form has an exponent where the plain one would have hundreds of zeros.
fn float_text(value: impl core::fmt::Debug) -> String {
    let text = format!("{value:?}").to_ascii_lowercase();
    text.strip_suffix(".0").unwrap_or(&text).into()
}
