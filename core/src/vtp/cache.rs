//! The reader's side: where the schema of each record comes from.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::header::find_vtp;
use super::{Header, check_schema, peek};
use crate::Result;

/// Whether a reader has the schema of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    /// It had the schema before this record: from the start, or from an earlier header.
    Known,
    /// It has just taken the schema from this record's header.
    Learned,
    /// It has no schema, so Venice's reader would fail here.
    Missing,
}

impl Status {
    /// `known`, `learned` or `missing`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Known => "known",
            Self::Learned => "learned",
            Self::Missing => "missing",
        }
    }
}

/// What a reader makes of one record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resolution<'a> {
    /// Whether the record can be decoded.
    pub status: Status,
    /// The record's protocol version.
    pub version: u8,
    /// The schema, if it came from a header: this record's or an earlier one's.
    pub schema: Option<&'a [u8]>,
    /// The record's headers, without `vtp`.
    pub headers: Vec<Header<'a>>,
    /// Why a header that was needed could not be used.
    pub warning: Option<String>,
}

/// Resolves schemas as Venice's reader does, and keeps one copy for each version.
#[derive(Clone, Debug)]
pub struct SchemaCache {
    resolver: Resolver,
    learned: Vec<(u8, Vec<u8>)>,
}

impl SchemaCache {
    /// A cache for a reader that has the schemas of `known_versions` built in.
    pub fn new(known_versions: impl IntoIterator<Item = u8>) -> Self {
        Self { resolver: Resolver::new(known_versions), learned: Vec::new() }
    }

    /// Finds the schema of a record. Only a record that [`peek`] refuses is an error.
    pub fn resolve<'a>(
        &'a mut self,
        key: Option<&[u8]>,
        value: Option<&[u8]>,
        headers: &[Header<'a>],
    ) -> Result<Resolution<'a>> {
        let header = find_vtp(headers);
        let (version, status, warning) = self.resolver.resolve(key, value, header)?;
        if let (Status::Learned, Some(schema)) = (status, header.and_then(|header| header.value)) {
            self.learned.push((version, schema.to_vec()));
        }
        let learned = self.learned.iter().find(|(learned, _)| *learned == version);
        let schema = learned.map(|(_, schema)| schema.as_slice());
        let headers = headers.iter().copied().filter(|header| !header.is_vtp()).collect();
        Ok(Resolution { status, version, schema, headers, warning })
    }

    /// Drops a version, learned or built in, so that its next header counts. Says if it was there.
    pub fn forget(&mut self, version: u8) -> bool {
        self.learned.retain(|(learned, _)| *learned != version);
        self.resolver.forget(version)
    }
}

/// The rules of [`SchemaCache`] without its storage, so that a binding can hold the only copy.
#[derive(Clone, Debug)]
pub struct Resolver {
    has_schema: [bool; 256],
}

impl Resolver {
    /// See [`SchemaCache::new`].
    pub fn new(known_versions: impl IntoIterator<Item = u8>) -> Self {
        let mut has_schema = [false; 256];
        for version in known_versions {
            has_schema[usize::from(version)] = true;
        }
        Self { has_schema }
    }

    /// The version, status and warning of a record whose last `vtp` header is `header`.
    pub fn resolve(
        &mut self,
        key: Option<&[u8]>,
        value: Option<&[u8]>,
        header: Option<Header<'_>>,
    ) -> Result<(u8, Status, Option<String>)> {
        let envelope = peek(key, value)?;
        let version = envelope.version;
        let has_schema = &mut self.has_schema[usize::from(version)];
        if *has_schema {
            return Ok((version, Status::Known, None));
        }
        let Some(header) = header.filter(|_| envelope.has_control_key) else {
            return Ok((version, Status::Missing, None));
        };
        if let Err(error) = check_schema(header.value) {
            let warning = format!("the vtp header for version {version} is malformed: {error}");
            return Ok((version, Status::Missing, Some(warning)));
        }
        *has_schema = true;
        Ok((version, Status::Learned, None))
    }

    /// See [`SchemaCache::forget`].
    pub fn forget(&mut self, version: u8) -> bool {
        core::mem::take(&mut self.has_schema[usize::from(version)])
    }
}
