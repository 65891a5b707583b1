//! Where requests go, and who sends them.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt::{self, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::{Error, Result};

/// Parameters that would put credentials in the URL, or change how the bodies are to be read.
const RESERVED: [&str; 6] =
    ["user", "password", "query", "compress", "decompress", "wait_end_of_query"];
/// Hiding a shorter password would garble messages, and give it away by the gaps.
const MIN_HIDDEN_LEN: usize = 4;

/// What a client is made with.
#[derive(Clone, Copy)]
pub struct EndpointOptions<'a> {
    /// `http://` or `https://`, a host, and optionally credentials, a port, a path and settings.
    pub url: &'a str,
    /// Wins over a user in the URL.
    pub user: Option<&'a str>,
    /// Wins over a password in the URL.
    pub password: Option<&'a str>,
    /// The database of unqualified names.
    pub database: Option<&'a str>,
    /// How many attempts may follow the first.
    pub retries: u32,
    /// The most bytes in a query's result, or in one block of a stream.
    pub max_output: usize,
}

/// A server and a log-in.
#[derive(Clone)]
pub struct Endpoint {
    address: String,
    parameters: Vec<(String, String)>,
    authorization: Option<String>,
    secrets: Vec<String>,
    pub(super) retries: u32,
    pub(super) max_output: usize,
}

impl Endpoint {
    /// Checks the options. No error quotes the URL, which may hold a password.
    pub fn new(options: &EndpointOptions<'_>) -> Result<Self> {
        let url = Url::parse(options.url.trim_ascii())?;
        let mut parameters = Vec::new();
        for pair in url.query.split('&').filter(|pair| !pair.is_empty()) {
            let pair = pair.replace('+', " ");
            let (name, value) = pair.split_once('=').unwrap_or((&pair, ""));
            parameters.push((decode(name)?, decode(value)?));
        }
        check_names(&parameters)?;
        parameters.extend(options.database.map(|name| ("database".into(), name.into())));

        let (url_user, url_password) = url.login.split_once(':').unwrap_or((url.login, ""));
        let user = options.user.map_or_else(|| decode(url_user), |user| Ok(user.into()))?;
        let password = options.password.map_or_else(|| decode(url_password), |p| Ok(p.into()))?;
        if user.contains(':') {
            return Err(Error::invalid_argument("HTTP cannot carry a user name with a colon"));
        }
        let token = (!user.is_empty() || !password.is_empty()).then(|| {
            let user = if user.is_empty() { "default" } else { &user };
            BASE64_STANDARD.encode(format!("{user}:{password}"))
        });
        let mut secrets = vec![token.clone().unwrap_or_default(), password];
        secrets.retain(|secret| secret.len() >= MIN_HIDDEN_LEN);
        Ok(Self {
            address: format!("{}://{}/{}", url.scheme, url.host, url.path),
            parameters,
            authorization: token.map(|token| format!("Basic {token}")),
            secrets,
            retries: options.retries,
            max_output: options.max_output,
        })
    }

    /// The URL without credentials or settings.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// The value of the `Authorization` header, if one is needed.
    pub fn authorization(&self) -> Option<&str> {
        self.authorization.as_deref()
    }

    /// The URL with these parameters. Of two with the same name, the later wins.
    pub(super) fn url(
        &self,
        settings: &[(String, String)],
        own: &[(&str, &str)],
    ) -> Result<String> {
        check_names(settings)?;
        let given = self.parameters.iter().chain(settings);
        let given = given.map(|(name, value)| (name.as_str(), value.as_str()));
        let all: Vec<_> = given.chain(own.iter().copied()).collect();
        let mut url = self.address.clone();
        for (index, (name, value)) in all.iter().enumerate() {
            if all[index + 1..].iter().all(|(later, _)| later != name) {
                url.push(if url.len() == self.address.len() { '?' } else { '&' });
                encode(name, &mut url);
                url.push('=');
                encode(value, &mut url);
            }
        }
        Ok(url)
    }

    /// Hides the credentials in text from elsewhere: a proxy's page may echo the request.
    pub(super) fn redact(&self, text: &str) -> String {
        self.secrets.iter().fold(text.into(), |text, secret| text.replace(secret.as_str(), "***"))
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").field("address", &self.address).finish_non_exhaustive()
    }
}

struct Url<'a> {
    scheme: &'static str,
    login: &'a str,
    host: &'a str,
    path: &'a str,
    query: &'a str,
}

impl<'a> Url<'a> {
    fn parse(url: &'a str) -> Result<Self> {
        let bad = |why| Err(Error::invalid_argument(format_args!("url {why}")));
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        let scheme = ["http", "https"].into_iter().find(|known| known.eq_ignore_ascii_case(scheme));
        let (Some(scheme), Some(rest)) = (scheme, rest.strip_prefix("//")) else {
            return bad("must start with http:// or https://");
        };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        // Such an @ most likely ends a password that holds a / or a ?.
        let is_odd = |c: char| c <= ' ' || matches!(c, '#' | '\\' | '\x7f');
        if url.contains(is_odd) || path.contains('@') || query.contains('@') {
            return bad("has a blank, #, \\ or misplaced @: percent-encode it");
        }
        let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (name, port) = match host.rsplit_once(':') {
            Some(parts) if !host.ends_with(']') => parts,
            _ => (host, "80"),
        };
        if name.is_empty() || port.starts_with('+') || !matches!(port.parse::<u16>(), Ok(1..)) {
            return bad("needs a host, and any port must be from 1 to 65535");
        }
        Ok(Self { scheme, login, host, path, query })
    }
}

fn check_names(settings: &[(String, String)]) -> Result<()> {
    let is_reserved = |name: &str| RESERVED.iter().any(|word| word.eq_ignore_ascii_case(name));
    match settings.iter().find(|(name, _)| is_reserved(name)) {
        Some((name, _)) => Err(Error::invalid_argument(format_args!(
            "{name} cannot be a setting or a parameter of the url: the client sends it"
        ))),
        None => Ok(()),
    }
}

fn encode(text: &str, url: &mut String) {
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            url.push(byte.into());
        } else {
            // Writing to a string cannot fail.
            let _ = write!(url, "%{byte:02X}");
        }
    }
}

fn decode(text: &str) -> Result<String> {
    let bad = || Error::invalid_argument("url has a % that does not encode UTF-8: write %25");
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let digit = |at| char::from(*piece.as_bytes().get(at)?).to_digit(16);
        let (high, low) = digit(0).zip(digit(1)).ok_or_else(bad)?;
        bytes.push((high * 16 + low) as u8);
        bytes.extend(&piece.as_bytes()[2..]);
    }
    String::from_utf8(bytes).map_err(|_| bad())
}
