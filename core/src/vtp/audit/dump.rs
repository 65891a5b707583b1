//! An audit that is fed the output of `kcat -J`.

use alloc::format;

use super::report::{Problem, Report};
use super::{Audit, AuditOptions};
use crate::vtp::KcatReader;
use crate::{Error, ErrorCode, Result};

/// An [`Audit`] of the bytes that `kcat -J` prints, in chunks of any size.
///
/// Blank lines and kcat's status lines are skipped. A line that holds no record is counted, and so
/// is an error from which kcat did not recover.
pub struct DumpAudit {
    reader: KcatReader,
    audit: Audit,
}

impl DumpAudit {
    /// An audit that has seen nothing yet.
    ///
    /// # Errors
    ///
    /// As [`Audit::new`].
    pub fn new(options: &AuditOptions) -> Result<Self> {
        Ok(Self { reader: KcatReader::default(), audit: Audit::new(options)? })
    }

    /// Takes the next chunk.
    ///
    /// # Errors
    ///
    /// `CORRUPT` if the dump is compressed or in UTF-16.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        self.reader.feed(chunk, &mut |line| self.audit.push_line(&line))
    }

    /// The report.
    ///
    /// # Errors
    ///
    /// `CORRUPT` if the dump holds no record, unless kcat says in it that the topic is empty.
    pub fn finish(mut self) -> Result<Report> {
        let status = self.reader.finish(&mut |line| self.audit.push_line(&line));
        if let Some((line, error)) = status.final_error {
            let message = format_args!("kcat failed, so the dump may be incomplete: {error}");
            self.audit.add_bad_line(line, &Error::new(ErrorCode::Truncated, message));
        }
        let report = self.audit.finish();
        let cause = match (report.problems.bad_lines.listed.first(), status.first_error) {
            _ if report.records > 0 => return Ok(report),
            (_, Some(error)) => format!("kcat printed an error and no record: {error}"),
            (Some(Problem { line: Some(line), message, .. }), _) => {
                format!("no line holds a record of kcat -J. Line {line}: {message}")
            }
            _ if status.reached_end => return Ok(report),
            _ => "the dump holds no record: the topic is empty, or kcat failed and printed the \
                  cause on its standard error"
                .into(),
        };
        Err(Error::new(ErrorCode::Corrupt, cause))
    }
}
