//! Where requests go, who sends them, and what is known about the server there.

use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::sync::atomic::{AtomicU8, Ordering};

use super::credentials::{Credentials, Proxy};
use super::url::Url;
use crate::{DEFAULT_MAX_OUTPUT, Error, Result};

/// These would put credentials in the URL, or change how the bodies must be read.
const RESERVED_SETTINGS: [&str; 6] =
    ["user", "password", "query", "compress", "decompress", "wait_end_of_query"];

/// What a client is made with.
#[derive(Clone, Copy)]
pub struct EndpointOptions<'a> {
    /// `http://` or `https://`, a host, and optionally a log-in, a port, a path and settings.
    pub url: &'a str,
    /// Wins over a user in the URL.
    pub user: Option<&'a str>,
    /// Wins over a password in the URL.
    pub password: Option<&'a str>,
    /// A bearer token, in place of a user and password.
    pub token: Option<&'a str>,
    /// The database of unqualified names.
    pub database: Option<&'a str>,
    /// The URL of a forward proxy, with any log-in.
    pub proxy: Option<&'a str>,
    /// Further headers for every request.
    pub headers: &'a [(String, String)],
    /// Settings for every statement, which win over the URL's. Only `role` may repeat.
    pub settings: &'a [(String, String)],
    /// The host's timeout. Progress headers are spaced so that they come within it.
    pub timeout_ms: Option<u32>,
    /// How many attempts may follow the first.
    pub retries: u32,
    /// Attempts go on beyond `retries` until the waits between them add up to this.
    pub retry_for_ms: u32,
    /// The most bytes in a query's result, or in one block of a stream.
    pub max_output: usize,
}

impl Default for EndpointOptions<'_> {
    fn default() -> Self {
        Self {
            url: "",
            user: None,
            password: None,
            token: None,
            database: None,
            proxy: None,
            headers: &[],
            settings: &[],
            timeout_ms: None,
            retries: 3,
            retry_for_ms: 0,
            max_output: DEFAULT_MAX_OUTPUT,
        }
    }
}

/// A server and a log-in. Clones are cheap, and share what the version probe has found.
#[derive(Clone)]
pub struct Endpoint(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub address: String,
    pub settings: Settings,
    pub credentials: Credentials,
    pub timeout_ms: Option<u32>,
    pub retries: u32,
    pub retry_for_ms: u32,
    pub max_output: usize,
    /// A [`Dialect`], or 0 before the first probe.
    dialect: AtomicU8,
}

/// What a read may ask of this server as this user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// Nothing. Version 18 answers small queries under `compress=1` with an empty body.
    Plain = 1,
    /// A reply in compressed blocks.
    Blocks,
    /// Blocks, and that an exception is never written as a row of the output format.
    BlocksAndSeparateErrors,
}

impl Endpoint {
    /// Checks the options, and sends nothing.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` for a bad option. No message quotes a URL, token or header value.
    pub fn new(options: &EndpointOptions<'_>) -> Result<Self> {
        let url = Url::parse("url", options.url)?;
        let mut settings = Settings::default();
        settings.overlay(&url.parameters)?;
        if let Some(database) = options.database {
            settings.set("database", database);
        }
        settings.overlay(options.settings)?;

        let mut credentials = Credentials::default();
        let user = options.user.unwrap_or(&url.user);
        credentials.add_login(user, options.password.unwrap_or(&url.password))?;
        if let Some(token) = options.token {
            credentials.add_token(token)?;
        }
        for (name, value) in options.headers {
            credentials.add_header(name, value)?;
        }
        if let Some(proxy) = options.proxy {
            credentials.add_proxy(proxy)?;
        }
        Ok(Self(Arc::new(Shared {
            address: format!("{}/{}", url.origin, url.path),
            settings,
            credentials,
            timeout_ms: options.timeout_ms,
            retries: options.retries,
            retry_for_ms: options.retry_for_ms,
            max_output: options.max_output,
            dialect: AtomicU8::new(0),
        })))
    }

    /// The URL without its log-in and settings.
    pub fn address(&self) -> &str {
        &self.0.address
    }

    /// The forward proxy, if one was given.
    pub fn proxy(&self) -> Option<&Proxy> {
        self.0.credentials.proxy.as_ref()
    }

    pub(super) fn dialect(&self) -> Option<Dialect> {
        let stored = self.0.dialect.load(Ordering::Relaxed);
        let all = [Dialect::Plain, Dialect::Blocks, Dialect::BlocksAndSeparateErrors];
        all.into_iter().find(|&dialect| dialect as u8 == stored)
    }

    pub(super) fn set_dialect(&self, dialect: Dialect) {
        self.0.dialect.store(dialect as u8, Ordering::Relaxed);
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").field("address", &self.address()).finish_non_exhaustive()
    }
}

/// The parameters of a URL, in order.
#[derive(Clone, Debug, Default)]
pub(super) struct Settings(Vec<(String, String)>);

impl Settings {
    /// Adds settings of the user's. Each replaces any earlier one, and roles do so as a group.
    pub fn overlay(&mut self, settings: &[(String, String)]) -> Result<()> {
        if settings.iter().any(|(name, _)| name == "role") {
            self.0.retain(|(name, _)| name != "role");
        }
        for (name, value) in settings {
            if RESERVED_SETTINGS.iter().any(|reserved| reserved.eq_ignore_ascii_case(name)) {
                return Err(Error::invalid_argument(format_args!(
                    "{name} cannot be a setting or a parameter of the url: the client sends it"
                )));
            }
            match name.as_str() {
                "role" => self.0.push((name.clone(), value.clone())),
                _ => self.set(name, value),
            }
        }
        Ok(())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.remove(name);
        self.0.push((name.into(), value.into()));
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(known, _)| known != name);
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find_map(|(known, value)| (known == name).then_some(value))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}
