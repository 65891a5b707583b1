//! Drives a [`PartCheck`] over the file system, on all cores.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::ControlFlow;
use core::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use core::time::Duration;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, mpsc};
use std::{fs, thread};

use super::check::{PartCheck, PartFile};
use super::steps::{FileScan, FolderCheck};
use crate::inspect::formats::FileOptions;
use crate::inspect::options::Options;
use crate::inspect::report::Report;
use crate::{Error, ErrorCode, parallel};

/// Fewer bytes are scanned sooner than a thread starts.
const MIN_PARALLEL_LEN: u64 = 256 << 10;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);

/// Takes the bytes that are done and all the bytes, and may stop the check.
pub type PartProgress<'a> = &'a dyn Fn(u64, u64) -> ControlFlow<()>;

/// Checks the MergeTree part in `folder`. Damage and unreadable files give findings, not an error.
///
/// `on_progress` is called on the calling thread, many times a second. During a deep search,
/// `file.on_progress` is called in its place.
///
/// # Errors
///
/// The system's error if a folder cannot be listed, and a wrapped `CANCELLED` if either function
/// stops the check.
pub fn inspect_part(
    folder: &Path,
    options: &Options,
    file: &FileOptions<'_>,
    on_progress: PartProgress<'_>,
) -> io::Result<Report> {
    let (listing, paths): (Vec<_>, Vec<_>) = list_part(folder)?.into_iter().unzip();
    let mut check = PartCheck::new(listing, options);
    let mut reader = Reader::new(&paths);
    let mut was_scanning = false;
    while let Some(piece) = check.wanted() {
        let (done, total) = check.progress();
        let mut flow = on_progress(done, total);
        // The threads take a folder's scans once. What they leave, such as a file that they cannot
        // read, is done below, so that a failure is reported in one place.
        let scanning = check.current().filter(|current| !current.scans.is_empty());
        let starts_scanning = scanning.is_some() && !was_scanning;
        was_scanning = scanning.is_some();
        match scanning.filter(|_| starts_scanning) {
            _ if flow.is_break() => {}
            Some(current) => {
                flow = scan_in_parallel(current, &paths, &|more| on_progress(done + more, total));
                check.settle();
            }
            None => match reader.read(piece.file, piece.offset, piece.len) {
                Ok(bytes) => check.feed(bytes, file)?,
                Err(error) => check.fail(&error.to_string()),
            },
        }
        if flow.is_break() {
            return Err(Error::new(ErrorCode::Cancelled, "the caller stopped the work").into());
        }
    }
    Ok(check.report()?)
}

/// The files in `folder` and in the folders directly inside it, each with its place on disk.
///
/// # Errors
///
/// The system's error if a folder cannot be listed.
pub fn list_part(folder: &Path) -> io::Result<Vec<(PartFile, PathBuf)>> {
    fn add(folder: &Path, prefix: &str, files: &mut Vec<(PartFile, PathBuf)>) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let path: String = format!("{prefix}{}", entry.file_name().to_string_lossy());
            // A link that leads nowhere is listed, and fails when it is read.
            let metadata = fs::metadata(entry.path()).or_else(|_| entry.metadata())?;
            if metadata.is_dir() && prefix.is_empty() {
                add(&entry.path(), &(path + "/"), files)?;
            } else if !metadata.is_dir() {
                files.push((PartFile { path, size: metadata.len() }, entry.path()));
            }
        }
        Ok(())
    }
    let mut files = Vec::new();
    add(folder, "", &mut files).map(|()| files)
}

/// Keeps the file at hand open, and one buffer for all its pieces.
struct Reader<'a> {
    paths: &'a [PathBuf],
    open: Option<(usize, fs::File)>,
    buffer: Vec<u8>,
}

impl<'a> Reader<'a> {
    fn new(paths: &'a [PathBuf]) -> Self {
        Self { paths, open: None, buffer: Vec::new() }
    }

    fn read(&mut self, index: usize, offset: u64, len: usize) -> io::Result<&[u8]> {
        let (_, file) = match &mut self.open {
            Some(open) if open.0 == index => open,
            other => other.insert((index, fs::File::open(&self.paths[index])?)),
        };
        if self.buffer.len() < len {
            self.buffer.try_reserve_exact(len - self.buffer.len())?;
            self.buffer.resize(len, 0);
        }
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut self.buffer[..len])?;
        Ok(&self.buffer[..len])
    }
}

/// Runs the scans as far as their files can be read. The calling thread only reports the progress.
fn scan_in_parallel(
    FolderCheck { folder, scans, .. }: &mut FolderCheck,
    paths: &[PathBuf],
    on_progress: &dyn Fn(u64) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let files = &folder.files;
    if scans.iter().map(|it| files[it.file].size).fold(0, u64::saturating_add) < MIN_PARALLEL_LEN {
        return ControlFlow::Continue(());
    }
    let threads = parallel::thread_count(None).min(scans.len());
    // With the longest files first, the threads end at about the same time.
    let mut jobs: Vec<&mut FileScan> = scans.iter_mut().collect();
    jobs.sort_by_key(|job| Reverse(files[job.file].size));
    let queue = Mutex::new(jobs.into_iter());
    let take_job = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let (done, is_stopped) = (AtomicU64::new(0), AtomicBool::new(false));
    let work = || {
        let mut reader = Reader::new(paths);
        while let Some(FileScan { file, scan }) = take_job() {
            let file = &files[*file];
            while let Some((offset, len)) = scan.wanted().filter(|_| !is_stopped.load(Relaxed)) {
                let Ok(piece) = reader.read(file.source, file.base + offset, len) else { break };
                let before = scan.position();
                scan.feed(piece);
                done.fetch_add(scan.position() - before, Relaxed);
            }
        }
    };
    thread::scope(|scope| {
        // Nothing is sent: the channel closes when the last thread drops its end.
        let (running, ended) = mpsc::channel::<()>();
        for running in alloc::vec![running; threads] {
            // If the system refuses a thread, the others, or else the caller, do its share.
            let _ = thread::Builder::new().spawn_scoped(scope, || {
                work();
                drop(running);
            });
        }
        while ended.recv_timeout(PROGRESS_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
            if on_progress(done.load(Relaxed)).is_break() {
                is_stopped.store(true, Relaxed);
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    })
}
