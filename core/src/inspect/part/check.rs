//! The state machine that callers drive.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::folder::{File, Folder};
use super::steps::FolderCheck;
use super::summary;
use crate::clickhouse::part::names;
use crate::inspect::formats::FileOptions;
use crate::inspect::options::Options;
use crate::inspect::report::Report;
use crate::{Error, Result};

/// One file in the listing of a part's folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PartFile {
    /// Its path from that folder, with `/` after a projection's folder.
    pub path: String,
    /// Its length.
    pub size: u64,
}

/// The bytes that a [`PartCheck`] needs next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Piece {
    /// The file's index in the listing.
    pub file: usize,
    /// Where they start in that file.
    pub offset: u64,
    /// How many they are: at least one, and for most pieces at most a mebibyte.
    pub len: usize,
}

/// Checks a MergeTree part whose files the caller reads. Under `std`, `inspect_part` does both.
///
/// ```
/// use tightwire::inspect::{Code, PartCheck, PartFile};
///
/// let files = [("checksums.txt", &b"checksums format version: 9\n"[..])];
/// let listing = files.map(|(path, bytes)| PartFile { path: path.into(), size: bytes.len() as u64 });
/// let mut check = PartCheck::new(listing.into(), &Default::default());
/// while let Some(piece) = check.wanted() {
///     let bytes = &files[piece.file].1[piece.offset as usize..][..piece.len];
///     check.feed(bytes, &Default::default())?;
/// }
/// assert_eq!(check.report()?.findings[0].code, Code::UnknownVersion);
/// # Ok::<(), tightwire::Error>(())
/// ```
pub struct PartCheck {
    listing: Vec<PartFile>,
    /// The part's own folder and then its projections', or none if this is no part.
    folders: Vec<FolderCheck>,
    /// The index of the first folder that is not done.
    current: usize,
}

impl PartCheck {
    /// Starts to check the folder that has the files in `listing`, in any order.
    ///
    /// Of `options`, only `max_output` counts: a block with more content is verified, not decoded.
    pub fn new(listing: Vec<PartFile>, options: &Options) -> Self {
        let mut folders = vec![Folder::default()];
        for (source, PartFile { path, size }) in listing.iter().enumerate() {
            let projection = path.find('/').filter(|&end| path[..end].ends_with(".proj"));
            let (prefix, name) = path.split_at(projection.map_or(0, |end| end + 1));
            let index = folders.partition_point(|folder| folder.prefix.as_str() < prefix);
            if folders.get(index).is_none_or(|folder| folder.prefix != prefix) {
                folders.insert(index, Folder { prefix: prefix.into(), ..Folder::default() });
            }
            folders[index].files.push(File::new(name, source, *size));
        }
        let shows_part = |file: &File| !file.name.contains('/') && names::shows_part(&file.name);
        if !folders[0].files.iter().any(shows_part) {
            folders.clear();
        }
        let folders =
            folders.into_iter().map(|it| FolderCheck::new(it, options.max_output)).collect();
        let mut check = Self { listing, folders, current: 0 };
        check.settle();
        check
    }

    /// What to read next, or nothing once the report is ready.
    pub fn wanted(&self) -> Option<Piece> {
        let check = self.folders.get(self.current)?;
        let (file, offset, len) = check.wanted()?;
        let File { source, base, .. } = check.folder.files[file];
        Some(Piece { file: source, offset: base + offset, len })
    }

    /// Takes the piece that was wanted. Any other length counts as a failure to read it.
    ///
    /// # Errors
    ///
    /// `CANCELLED` if `options.on_progress` stops a deep search. The piece is then still wanted.
    pub fn feed(&mut self, bytes: &[u8], options: &FileOptions<'_>) -> Result<()> {
        match self.wanted() {
            Some(piece) if piece.len == bytes.len() => {
                self.folders[self.current].step(bytes, options)?
            }
            _ => self.fail(&format!(
                "it gave {} bytes, which is not what its size promised",
                bytes.len()
            )),
        }
        self.settle();
        Ok(())
    }

    /// Says that the wanted piece cannot be read, and why. Its file gets an `UNREADABLE_FILE`.
    pub fn fail(&mut self, why: &str) {
        if let Some(check) = self.folders.get_mut(self.current) {
            check.fail(why);
        }
        self.settle();
    }

    /// Runs the steps that need no bytes.
    pub(super) fn settle(&mut self) {
        while let Some(check) =
            self.folders.get_mut(self.current).filter(|it| it.wanted().is_none())
        {
            if check.is_done() {
                self.current += 1;
            } else {
                // Only a search can be cancelled, and these options ask for none.
                let _ = check.step(&[], &FileOptions::default());
            }
        }
    }

    /// The folder that is being checked.
    #[cfg(feature = "std")]
    pub(super) fn current(&mut self) -> Option<&mut FolderCheck> {
        self.folders.get_mut(self.current)
    }

    /// How many of the part's bytes have been checked, and how many it has.
    pub fn progress(&self) -> (u64, u64) {
        let total = self.listing.iter().map(|file| file.size).fold(0, u64::saturating_add);
        let done = self.folders.iter().map(FolderCheck::bytes_done).fold(0, u64::saturating_add);
        (if self.wanted().is_some() { done.min(total) } else { total }, total)
    }

    /// The report, whose format is `clickhouse-part` unless the folder is no part.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` while a piece is still wanted.
    pub fn report(&self) -> Result<Report> {
        if self.wanted().is_some() {
            return Err(Error::invalid_argument("the check of the part has not ended"));
        }
        let folders: Vec<&Folder> = self.folders.iter().map(|check| &check.folder).collect();
        let paths: Vec<&str> = self.listing.iter().map(|file| file.path.as_str()).collect();
        Ok(summary::report(&folders, &paths, self.progress().1))
    }
}
