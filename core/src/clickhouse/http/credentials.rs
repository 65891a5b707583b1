//! The headers that say who is asking, and the secrets that no message may show.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::url::Url;
use crate::{Error, Result};

/// Hiding a shorter password would garble messages, and the gaps would give it away.
const MIN_SECRET_LEN: usize = 4;
/// Any custom header may hold a secret, but a short value is more likely a common word.
const MIN_SECRET_HEADER_LEN: usize = 8;
/// These describe the body or the connection, so only the client can know their values.
const RESERVED_HEADERS: [&str; 5] =
    ["connection", "content-encoding", "content-length", "content-type", "transfer-encoding"];

/// A forward proxy that the host must connect through.
#[derive(Clone)]
pub struct Proxy {
    /// The scheme, host and port.
    pub address: String,
    /// The value of the `Proxy-Authorization` header, if the proxy's URL had a log-in.
    pub authorization: Option<String>,
}

#[derive(Default)]
pub(super) struct Credentials {
    pub headers: Vec<(String, String)>,
    pub proxy: Option<Proxy>,
    /// The longest comes first, since one secret may contain another.
    secrets: Vec<String>,
}

impl Credentials {
    pub fn add_login(&mut self, user: &str, password: &str) -> Result<()> {
        if user.is_empty() && password.is_empty() {
            return Ok(());
        }
        let value = self.basic_scheme(if user.is_empty() { "default" } else { user }, password)?;
        self.authorize(value)
    }

    pub fn add_token(&mut self, token: &str) -> Result<()> {
        // A token that was read from a file usually ends in a line break.
        let token = token.trim_ascii();
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            let problem = "must be one word of printable ASCII, without \"Bearer\" before it";
            return Err(Error::invalid_option("token", problem));
        }
        self.hide(token, MIN_SECRET_LEN);
        self.authorize(format!("Bearer {token}"))
    }

    pub fn add_header(&mut self, name: &str, value: &str) -> Result<()> {
        let refuse = |problem: &str| Err(Error::invalid_option("headers", problem));
        let is_name_byte = |b: u8| b.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&b);
        let value = value.trim_ascii();
        // A bad name is not quoted, since it may be a whole line with the secret in it.
        if name.is_empty() || !name.bytes().all(is_name_byte) {
            return refuse("has a name that HTTP does not allow");
        }
        if !value.bytes().all(|byte| matches!(byte, b'\t' | b' '..=b'~')) {
            return refuse(&format!("has a value for {name} that is not printable ASCII"));
        }
        if RESERVED_HEADERS.iter().any(|reserved| reserved.eq_ignore_ascii_case(name)) {
            return refuse(&format!("cannot have {name}: the client sends it"));
        }
        // The last word is the secret of a value such as "Bearer abc".
        self.hide(value.rsplit(' ').next().unwrap_or(value), MIN_SECRET_HEADER_LEN);
        let is_key = name.eq_ignore_ascii_case("x-clickhouse-key");
        self.hide(value, if is_key { MIN_SECRET_LEN } else { MIN_SECRET_HEADER_LEN });
        if name.eq_ignore_ascii_case("authorization") {
            return self.authorize(value.into());
        }
        self.headers.push((name.into(), value.into()));
        Ok(())
    }

    pub fn add_proxy(&mut self, url: &str) -> Result<()> {
        let Url { origin, path, user, password, parameters } = Url::parse("proxy", url)?;
        if !path.is_empty() || !parameters.is_empty() {
            return Err(Error::invalid_option("proxy", "cannot have a path or parameters"));
        }
        let has_login = !user.is_empty() || !password.is_empty();
        let authorization = has_login.then(|| self.basic_scheme(&user, &password)).transpose()?;
        self.proxy = Some(Proxy { address: origin, authorization });
        Ok(())
    }

    /// Hides the secrets in text from elsewhere: a proxy's error page may echo the request.
    pub fn redact(&self, text: &str) -> String {
        self.secrets.iter().fold(text.into(), |text, secret| text.replace(secret.as_str(), "***"))
    }

    fn basic_scheme(&mut self, user: &str, password: &str) -> Result<String> {
        if user.contains(':') {
            return Err(Error::invalid_argument("HTTP cannot carry a user name with a colon"));
        }
        let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
        self.hide(password, MIN_SECRET_LEN);
        self.hide(&encoded, MIN_SECRET_LEN);
        Ok(format!("Basic {encoded}"))
    }

    fn authorize(&mut self, value: String) -> Result<()> {
        if self.headers.iter().any(|(name, _)| name == "Authorization") {
            return Err(Error::invalid_argument(
                "give only one of a user and password, a token, and an Authorization header",
            ));
        }
        self.headers.push(("Authorization".into(), value));
        Ok(())
    }

    fn hide(&mut self, secret: &str, min_len: usize) {
        if secret.len() >= min_len {
            let place = self.secrets.partition_point(|known| known.len() > secret.len());
            self.secrets.insert(place, secret.into());
        }
    }
}
