//! The reader's side: where the schema of each record comes from.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::header::find_vtp;
use super::{Envelope, Header, check_schema, peek};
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

/// The result of looking up the schema of one record.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resolution<'a, Schema: ?Sized = [u8]> {
    /// Whether the record can be decoded.
    pub status: Status,
    /// The record's protocol version.
    pub version: u8,
    /// The schema, unless it is missing or its version was given to the cache without one.
    pub schema: Option<&'a Schema>,
    /// The record's headers, without `vtp`.
    pub headers: Vec<Header<'a>>,
    /// Why a header that was needed could not be used.
    pub warning: Option<String>,
}

// A derived `Clone` would demand that `Schema` is `Clone`, which `[u8]` is not.
impl<Schema: ?Sized> Clone for Resolution<'_, Schema> {
    fn clone(&self) -> Self {
        Self { headers: self.headers.clone(), warning: self.warning.clone(), ..*self }
    }
}

/// Resolves schemas as Venice's reader does, and keeps one copy for each version.
///
/// The copy is bytes by default. [`with_schemas`](Self::with_schemas) makes a cache that keeps
/// any other form, such as a parsed schema.
#[derive(Clone, Debug)]
pub struct SchemaCache<Schema = Vec<u8>> {
    /// The versions that the reader can decode. A built-in one may come without its schema.
    versions: BTreeMap<u8, Option<Schema>>,
}

impl SchemaCache {
    /// A cache for a reader that has the schemas of `known_versions` built in.
    pub fn new(known_versions: impl IntoIterator<Item = u8>) -> Self {
        Self::with_schemas(known_versions.into_iter().map(|version| (version, None)))
    }

    /// Finds the schema of a record.
    ///
    /// # Errors
    ///
    /// As [`peek`]. A malformed header gives a warning, not an error.
    pub fn resolve<'a>(
        &'a mut self,
        key: Option<&[u8]>,
        value: Option<&[u8]>,
        headers: &[Header<'a>],
    ) -> Result<Resolution<'a>> {
        let Resolution { status, version, schema, headers, warning } =
            self.resolve_with(key, value, headers, <[u8]>::to_vec)?;
        Ok(Resolution { status, version, schema: schema.map(Vec::as_slice), headers, warning })
    }
}

impl<Schema> SchemaCache<Schema> {
    /// A cache for a reader that has these versions built in, each with its schema or without.
    pub fn with_schemas(known: impl IntoIterator<Item = (u8, Option<Schema>)>) -> Self {
        // `collect` would sort first, which takes a copy of the sort in the wasm file.
        let mut versions = BTreeMap::new();
        versions.extend(known);
        Self { versions }
    }

    /// As [`resolve`](SchemaCache::resolve). `keep` turns a newly learned schema into its copy.
    ///
    /// # Errors
    ///
    /// As [`peek`].
    pub fn resolve_with<'a>(
        &'a mut self,
        key: Option<&[u8]>,
        value: Option<&[u8]>,
        headers: &[Header<'a>],
        keep: impl FnOnce(&[u8]) -> Schema,
    ) -> Result<Resolution<'a, Schema>> {
        let Envelope { version, has_control_key, .. } = peek(key, value)?;
        let (status, warning) = match find_vtp(headers).filter(|_| has_control_key) {
            _ if self.versions.contains_key(&version) => (Status::Known, None),
            None => (Status::Missing, None),
            Some(header) => match check_schema(header.value) {
                Ok(()) => {
                    self.versions.insert(version, header.value.map(keep));
                    (Status::Learned, None)
                }
                Err(error) => (
                    Status::Missing,
                    Some(format!("the vtp header for version {version} is malformed: {error}")),
                ),
            },
        };
        let headers = headers.iter().copied().filter(|header| !header.is_vtp()).collect();
        Ok(Resolution { status, version, schema: self.schema(version), headers, warning })
    }

    /// The schema of `version`, if the cache holds a copy.
    pub fn schema(&self, version: u8) -> Option<&Schema> {
        self.versions.get(&version)?.as_ref()
    }

    /// Drops a version, learned or built in, so that the cache learns it again from the next
    /// header. Returns whether the cache had that version.
    pub fn forget(&mut self, version: u8) -> bool {
        self.versions.remove(&version).is_some()
    }
}
