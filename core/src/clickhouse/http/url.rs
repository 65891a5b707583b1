//! Reads the URLs that users give, and writes those of requests.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::{Error, Result};

/// Everything but RFC 3986's unreserved characters.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A URL's parts, with the percent coding of the log-in and the parameters undone.
pub(super) struct Url {
    /// The scheme, host and port.
    pub origin: String,
    /// Without its leading slash.
    pub path: String,
    pub user: String,
    pub password: String,
    pub parameters: Vec<(String, String)>,
}

impl Url {
    /// Errors name `option` and never quote the URL, which may hold a password.
    pub fn parse(option: &str, url: &str) -> Result<Self> {
        Self::split(url.trim_ascii()).map_err(|problem| Error::invalid_option(option, problem))
    }

    fn split(url: &str) -> core::result::Result<Self, &'static str> {
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        let scheme = ["http", "https"].into_iter().find(|known| known.eq_ignore_ascii_case(scheme));
        let (Some(scheme), Some(rest)) = (scheme, rest.strip_prefix("//")) else {
            return Err("must start with http:// or https://");
        };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let is_forbidden = |c: char| c <= ' ' || matches!(c, '#' | '\\' | '\x7f');
        // An @ after the host most likely ends a password that holds a / or a ?.
        if url.contains(is_forbidden) || path.contains('@') || query.contains('@') {
            return Err("has a blank, #, \\ or misplaced @: percent-encode it");
        }
        let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (name, port) = match host.rsplit_once(':') {
            Some(parts) if !host.ends_with(']') => parts,
            _ => (host, "80"),
        };
        if name.is_empty() || port.starts_with('+') || !matches!(port.parse::<u16>(), Ok(1..)) {
            return Err("needs a host, and any port must be from 1 to 65535");
        }
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let mut parameters = Vec::new();
        for pair in query.replace('+', " ").split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            parameters.push((decode(name)?, decode(value)?));
        }
        let (origin, path) = (format!("{scheme}://{host}"), path.into());
        Ok(Self { origin, path, user: decode(user)?, password: decode(password)?, parameters })
    }
}

/// Adds a parameter to the query string of `url`.
pub(super) fn append_parameter(url: &mut String, name: &str, value: &str) {
    url.push(if url.contains('?') { '&' } else { '?' });
    url.extend(utf8_percent_encode(name, ESCAPED));
    url.push('=');
    url.extend(utf8_percent_encode(value, ESCAPED));
}

fn decode(text: &str) -> core::result::Result<String, &'static str> {
    const PROBLEM: &str = "has a % that does not encode UTF-8: write %25";
    // The library lets a stray % pass, but it shows that a password was pasted without encoding.
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(is_escape) {
        return Err(PROBLEM);
    }
    percent_decode_str(text).decode_utf8().map(String::from).map_err(|_| PROBLEM)
}
