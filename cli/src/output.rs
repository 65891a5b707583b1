//! Standard output, or a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, is_separator};

use atomic_write_file::AtomicWriteFile;
use same_file::Handle;

use crate::failure::while_doing;
use crate::input::Input;
use crate::terminal;

/// Unbuffered. On a terminal, control characters are escaped.
pub struct Output {
    sink: Sink,
    name: String,
    bytes_written: u64,
}

enum Sink {
    Terminal(Handle),
    /// Standard output, a device or a pipe: none of them can be replaced by a rename.
    Direct(Handle),
    Atomic(AtomicWriteFile),
}

impl Output {
    /// No path, or `-`, means standard output. Refuses to write over `input`.
    pub fn create(path: Option<&Path>, input: &mut Input) -> io::Result<Self> {
        let (sink, name) = match path.filter(|&path| path != Path::new("-")) {
            Some(path) => (Sink::at(path, input), path.display().to_string()),
            None => {
                let sink = Handle::stdout().and_then(|stdout| Sink::direct(stdout, input));
                (sink, "standard output".to_owned())
            }
        };
        let sink = sink.map_err(|error| while_doing("write", &name, error))?;
        let output = Self { sink, name, bytes_written: 0 };
        if output.is_terminal() {
            input.hide_progress();
        }
        Ok(output)
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.sink, Sink::Terminal(_))
    }

    /// Puts the file in place and returns its size. Without this call no file appears.
    pub fn commit(self) -> io::Result<u64> {
        if let Sink::Atomic(file) = self.sink {
            file.commit().map_err(|error| while_doing("write", &self.name, error))?;
        }
        Ok(self.bytes_written)
    }
}

impl Sink {
    fn at(path: &Path, input: &Input) -> io::Result<Self> {
        match fs::metadata(path) {
            Ok(existing) if existing.is_file() => {
                // Opening it for writing also honours a read-only file, which a rename would not.
                let file = open_for_writing(path)?;
                refuse_input(&file, input)?;
                match Handle::stdout() {
                    // As with /dev/stdout. A rename would drop what else the shell sends there.
                    Ok(stdout) if stdout == file => Ok(Self::Direct(stdout)),
                    _ => AtomicWriteFile::open(fs::canonicalize(path)?).map(Self::Atomic),
                }
            }
            Ok(_) => Self::direct(open_for_writing(path)?, input),
            Err(error) if path.to_string_lossy().ends_with(is_separator) => Err(error),
            Err(_) => AtomicWriteFile::open(path).map(Self::Atomic),
        }
    }

    fn direct(handle: Handle, input: &Input) -> io::Result<Self> {
        refuse_input(&handle, input)?;
        Ok(if handle.as_file().is_terminal() {
            Self::Terminal(handle)
        } else {
            Self::Direct(handle)
        })
    }
}

fn open_for_writing(path: &Path) -> io::Result<Handle> {
    Handle::from_file(File::options().write(true).open(path)?)
}

fn refuse_input(output: &Handle, input: &Input) -> io::Result<()> {
    if input.is_same_file(output) { Err(io::Error::other("it is also the input")) } else { Ok(()) }
}

impl Write for Output {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        match &mut self.sink {
            Sink::Terminal(screen) => {
                screen.as_file_mut().write_all(terminal::escape(data).as_bytes())
            }
            Sink::Direct(handle) => handle.as_file_mut().write_all(data),
            Sink::Atomic(file) => file.write_all(data),
        }
        .map_err(|error| while_doing("write", &self.name, error))?;
        self.bytes_written += data.len() as u64;
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
