//! Standard output, or a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, is_separator};

use atomic_write_file::AtomicWriteFile;
use same_file::Handle;

use crate::failure::while_doing;
use crate::input::Input;
use crate::{closed_pipe, terminal};

/// Where a command writes. It has no buffer. On a terminal, it escapes control characters.
pub struct Output {
    sink: Sink,
    name: String,
    bytes_written: u64,
}

enum Sink {
    Terminal(Handle),
    /// Standard output, whose reader may leave early without that being an error.
    Stdout(Handle),
    /// Standard output after its reader has left.
    Discard,
    /// A device or a named pipe, which a rename cannot replace.
    Special(Handle),
    /// A temporary file that is renamed into place on success.
    Atomic(AtomicWriteFile),
}

impl Output {
    /// Opens `path`, or standard output for no path or `-`. It refuses to write over `input`.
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
                // Opening it for writing fails on a read-only file, which a rename would replace.
                let file = open_for_writing(path)?;
                refuse_input(&file, input)?;
                match Handle::stdout() {
                    // With `-o /dev/stdout >>log`, a rename would drop the rest of the log.
                    Ok(stdout) if stdout == file => Ok(Self::Stdout(stdout)),
                    _ => AtomicWriteFile::open(fs::canonicalize(path)?).map(Self::Atomic),
                }
            }
            Ok(_) => Self::direct(open_for_writing(path)?, input),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            Err(error) => match fs::read_link(path) {
                // Create the target of a dangling link, as the shell's `>` does, and keep the link.
                // This ends, because a loop of links fails with another error than `NotFound`.
                Ok(target) => Self::at(&path.with_file_name("").join(target), input),
                Err(_) if path.to_string_lossy().ends_with(is_separator) => Err(error),
                Err(_) => AtomicWriteFile::open(path).map(Self::Atomic),
            },
        }
    }

    /// A sink that writes straight to `handle`.
    fn direct(handle: Handle, input: &Input) -> io::Result<Self> {
        refuse_input(&handle, input)?;
        Ok(if handle.as_file().is_terminal() {
            Self::Terminal(handle)
        } else if Handle::stdout().is_ok_and(|stdout| stdout == handle) {
            Self::Stdout(handle)
        } else {
            Self::Special(handle)
        })
    }

    fn write_all(&mut self, data: &[u8]) -> io::Result<()> {
        let written = match self {
            Self::Terminal(screen) => {
                screen.as_file_mut().write_all(terminal::escape(data).as_bytes())
            }
            Self::Stdout(handle) | Self::Special(handle) => handle.as_file_mut().write_all(data),
            Self::Discard => Ok(()),
            Self::Atomic(file) => file.write_all(data),
        };
        match written {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => self.lose_reader(),
            written => written,
        }
    }

    fn lose_reader(&mut self) -> io::Result<()> {
        if !matches!(self, Self::Stdout(_)) {
            return Err(io::Error::other("its reader left before the end"));
        }
        *self = Self::Discard;
        closed_pipe::record();
        Ok(())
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
        self.sink.write_all(data).map_err(|error| while_doing("write", &self.name, error))?;
        self.bytes_written += data.len() as u64;
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
