//! A file or standard input, with a progress bar for long work.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use same_file::Handle;
use tightwire::{Error, ErrorCode};

use crate::closed_pipe;
use crate::failure::while_doing;

/// Work that ends sooner than this shows no progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

/// Where a command reads.
pub struct Input {
    handle: Handle,
    name: String,
    bytes_read: u64,
    started: Instant,
    progress: Option<ProgressBar>,
    may_show_progress: bool,
}

impl Input {
    /// Opens `path`, or standard input for no path or `-`.
    pub fn open(path: Option<&Path>) -> io::Result<Self> {
        let (handle, name) = match path.filter(|&path| path != Path::new("-")) {
            Some(path) => {
                (File::open(path).and_then(Handle::from_file), path.display().to_string())
            }
            None => (Handle::stdin(), "standard input".to_owned()),
        };
        let handle = handle.map_err(|error| while_doing("read", &name, error))?;
        let may_show_progress = io::stderr().is_terminal() && !handle.as_file().is_terminal();
        let started = Instant::now();
        Ok(Self { handle, name, bytes_read: 0, started, progress: None, may_show_progress })
    }

    /// Reads all of the input. A file that is larger than `limit` is refused without being read.
    pub fn read_all(self, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.file_len().is_some_and(|len| len > limit)
            || self.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
        {
            let cause = format!("expected at most {limit} bytes of input, found more");
            return Err(Error::new(ErrorCode::LimitExceeded, cause).into());
        }
        Ok(bytes)
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    /// Whether `other` is the regular file that is being read, under whatever name.
    pub fn is_same_file(&self, other: &Handle) -> bool {
        self.file_len().is_some() && self.handle == *other
    }

    /// Turns the progress bar off, so that it does not mix with output on the same terminal.
    pub fn hide_progress(&mut self) {
        self.may_show_progress = false;
    }

    fn file_len(&self) -> Option<u64> {
        let metadata = self.handle.as_file().metadata().ok()?;
        metadata.is_file().then_some(metadata.len())
    }

    fn new_progress_bar(&self) -> ProgressBar {
        let (bar, template) = match self.file_len() {
            Some(len) => (ProgressBar::new(len), "{wide_bar} {bytes}/{total_bytes}, {eta} left"),
            None => (ProgressBar::new_spinner(), "{spinner} {bytes}, {bytes_per_sec}"),
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        bar.with_style(style).with_finish(ProgressFinish::AndClear)
    }
}

impl Read for Input {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        closed_pipe::check_before_reading(|| {
            Some(self.file_len()?.saturating_sub(self.bytes_read))
        })?;
        let file = self.handle.as_file_mut();
        let len = file.read(out).map_err(|error| while_doing("read", &self.name, error))?;
        self.bytes_read += len as u64;
        if self.may_show_progress
            && self.progress.is_none()
            && self.started.elapsed() > PROGRESS_DELAY
        {
            self.progress = Some(self.new_progress_bar());
        }
        if len == 0 {
            (self.may_show_progress, self.progress) = (false, None);
        } else if let Some(progress) = &self.progress {
            progress.set_position(self.bytes_read);
        }
        Ok(len)
    }
}
